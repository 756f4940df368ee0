// Notes and flags on the live page.
import { feed } from "../live/reader.js";
import { _, byId, element, stored } from "../page.js";
import { markLines } from "./marks.js";

const HINT_MS = 45_000;

// Its lines stay on the page after the status has forgotten it.
let lecture = {};
const catchUp = async (edits) => (await import("./edits.js")).applyEdits(lecture.id, edits);

function followed() {
  if (feed.status?.lecture) lecture = { id: feed.status.lecture, startedAt: feed.status.started_at };
  else if (lecture.id) catchUp();
}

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
followed();
feed.addEventListener("followed", followed);
feed.socket.on("edited", (edits) => edits.lecture === lecture.id && catchUp(edits));
markLines(feed, () => lecture, () => true);
