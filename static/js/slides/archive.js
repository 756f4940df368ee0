// A kept lecture's slides follow its playback, or the line that is being read.
import { lecture } from "../archive/lecture.js";
import { byId } from "../page.js";
import { get, loadScript } from "../request.js";

const ASK_AGAIN_MS = 10_000;
// Times of lines are rounded on their way here.
const SLACK_S = 0.05;

let timeline = null;
let pane = null;

function follow() {
  if (!pane) return;
  const seconds = lecture.position?.seconds ?? 0;
  const [, id, page, by_speech] = timeline.steps.findLast(([at]) => at <= seconds + SLACK_S) ?? timeline.steps[0];
  pane.readIn(byId("language").value);
  pane.show({ deck: timeline.decks[id], page, by_speech });
}

async function load() {
  const answer = await get(`${byId("slides").dataset.url}/of/${lecture.id}`);
  if (!answer.steps?.length) return;
  timeline = answer;
  pane = await loadScript("slides/pane.js");
  follow();
  if (!answer.complete || !pane) setTimeout(load, ASK_AGAIN_MS);
}

lecture.addEventListener("position", follow);
lecture.addEventListener("language", follow);
load();
