// The footer's "I'm lost", and the button that opens the chat.
import { feed, view, whenFollowed } from "../live/reader.js";
import { isRunning } from "../live/state.js";
import { _, byId, locale, setText } from "../page.js";
import { get, loadScript, post } from "../request.js";

const NOTE_MS = 4000;
const [lost, opener, panel] = ["lost", "open-chat", "chat"].map(byId);
let noteTimer = 0;
let againTimer = 0;

lost.onclick = async () => {
  const { again_in, error } = await post(lost.dataset.url);
  setText(byId("lost-note"), error ?? _("Counted. The lecturer sees how many are lost, never who."));
  clearTimeout(noteTimer);
  noteTimer = setTimeout(() => setText(byId("lost-note"), ""), NOTE_MS);
  if (error) return;
  lost.classList.add("counted");
  clearTimeout(againTimer);
  againTimer = setTimeout(() => lost.classList.remove("counted"), 1000 * again_in);
};

let chat = null;
let unread = 0;

function showUnread(count) {
  unread = count;
  setText(byId("unread"), count ? String(count) : "");
}

async function openChat(open) {
  if (open) chat ??= loadScript("classroom/chat.js").then((script) => script && new script.Chat(panel, () => view().lang ?? locale));
  const loading = chat;
  const opened = await loading;
  if (!opened && chat === loading) chat = null;
  opener.ariaExpanded = open && Boolean(opened);
  opened?.show(open);
  showUnread(0);
}

function offerChat({ mode }) {
  if (!mode) return;
  opener.hidden = mode === "off";
  if (opener.hidden || !panel.hidden) openChat(!opener.hidden);
}

function hear(news) {
  offerChat(news);
  chat?.then((opened) => opened?.hear(news));
  if (panel.hidden) showUnread(unread + (news.new ?? 0));
}

function closeChat() {
  openChat(false);
  opener.focus();
}

const load = () => get(`${panel.dataset.url}/mode`).then(offerChat);
const offerLost = () => (lost.hidden = !feed.status || !isRunning(feed.status));

opener.onclick = () => openChat(panel.hidden).then(() => panel.hidden || panel.focus());
byId("close-chat").onclick = closeChat;
panel.addEventListener("keydown", ({ key }) => key === "Escape" && closeChat());
feed.socket.on("chat", hear);
feed.addEventListener("status", offerLost);
offerLost();
whenFollowed(load);
