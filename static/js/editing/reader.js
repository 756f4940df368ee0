// Notes and flags on the live page.
import { feed } from "../live/reader.js";
import { markLines } from "./marks.js";

// Its lines stay on the page after the status has forgotten it.
let lecture = {};
const catchUp = async (edits) => (await import("./edits.js")).applyEdits(lecture.id, edits);

function followed() {
  if (feed.status?.lecture) lecture = { id: feed.status.lecture, startedAt: feed.status.started_at };
  else if (lecture.id) catchUp();
}

followed();
feed.addEventListener("followed", followed);
feed.socket.on("edited", (edits) => edits.lecture === lecture.id && catchUp(edits));
markLines(feed, () => lecture, () => true);
