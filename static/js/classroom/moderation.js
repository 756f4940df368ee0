// The chat for the course's team, on the console and on a page of its own.
import { byId, setText } from "../page.js";
import { post } from "../request.js";
import { Chat } from "./chat.js";

const [root, menu] = [byId("chat"), byId("chat-mode")];
const chat = new Chat(root, () => root.dataset.lang);

menu.onchange = async () => {
  const { error } = await post(menu.dataset.url, { mode: menu.value });
  setText(byId("chat-mode-problem"), error ?? "");
  if (error) menu.value = chat.listing.mode;
  chat.load();
};
root.addEventListener("listed", () => {
  const { mode } = chat.listing;
  if (document.activeElement !== menu) menu.value = mode;
  root.classList.toggle("unused", mode === "off" && !chat.messages.size);
  if (!byId("chat-figure")) return;
  byId("chat-figure").hidden = mode === "off";
  setText(byId("chat-count"), String(chat.waiting));
  byId("chat-count").classList.toggle("some", chat.waiting > 0);
});
chat.show(true);
