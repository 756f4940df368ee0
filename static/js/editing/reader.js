// Notes and flags on the live page.
import { feed, whenFollowed } from "../live/reader.js";
import { _, byId, element, stored } from "../page.js";
import { applyEdits, catchUp } from "./edits.js";
import { markLines } from "./marks.js";
import { dropErasedQuotes, eraseQuotes } from "./notes.js";

const HINT_MS = 45_000;

const lecture = () => ({ id: feed.lecture?.lecture, startedAt: feed.lecture?.started_at });

/** Nothing shows that a line can be tapped, so each browser is told once. */
function hint() {
  if (!feed.lines.size) return;
  feed.removeEventListener("lines", hint);
  const shown = byId("scroller").appendChild(element("small", { id: "tap-hint" }, _("Tap a line to highlight it, add a note or report a mistake.")));
  setTimeout(() => {
    shown.remove();
    stored.set("hinted", true);
  }, HINT_MS);
}

if (!stored.get("hinted")) feed.addEventListener("lines", hint);
whenFollowed(() => {
  dropErasedQuotes();
  if (feed.lecture && !feed.status.lecture) catchUp(lecture());
});
feed.socket.on("edited", applyEdits);
feed.socket.on("erased", (erased) => eraseQuotes(erased.lecture));
markLines(feed, lecture, () => true);
