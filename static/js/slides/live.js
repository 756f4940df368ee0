// Brings the slides to the live page, once a lecture has any.
import { feed, view, whenFollowed } from "../live/reader.js";
import { byId } from "../page.js";
import { get, loadScript } from "../request.js";

let pane = null;
let latest = null;

async function show(state) {
  latest = state;
  if (!state.deck && !pane) return;
  pane = await loadScript("slides/pane.js");
  pane?.readIn(view().lang);
  pane?.show(latest);
}

async function load() {
  const before = latest;
  const state = await get(byId("slides").dataset.url);
  if (!state.error && latest === before) show(state); // a push is newer
}

feed.socket.on("slide", show);
feed.addEventListener("view", () => pane?.readIn(view().lang));
let hadLecture = false;
feed.addEventListener("status", () => {
  if (hadLecture && !feed.status.lecture) show({ deck: null });
  hadLecture = Boolean(feed.status?.lecture);
});
whenFollowed(load);
