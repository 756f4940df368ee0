// Fetches a lecture's surveys, shows them in turn and sends the answers.
import { feed } from "../live/reader.js";
import { isRunning } from "../live/state.js";
import { _, byId, element, stored } from "../page.js";
import { post } from "../request.js";
import { beat } from "../study/visit.js";
import { runPoll, say } from "./poll.js";

const DAY = 86_400_000;
const panel = byId("poll");
const { course } = document.body.dataset;

await new Promise((onload) => document.head.append(element("link", { rel: "stylesheet", href: panel.dataset.styles, onload, onerror: onload })));

function pause(key, days) {
  // Until a midnight, so that the browser keeps no record of when somebody answered.
  stored.set("pollPauses", { ...stored.get("pollPauses"), [key]: Math.floor(Date.now() / DAY + days) * DAY });
}

let asking = Promise.resolve();

/** One at a time: a lecture may end while its poll is open. Resolves when the student is done. */
export function ask(lecture, kinds, wished = false) {
  const busy = !panel.hidden;
  const wanted = kinds.filter((kind) => !busy || kind !== "poll");
  return (asking = asking.then(() => askNow(lecture, wanted, wished)));
}

async function askNow(lecture, kinds, wished) {
  const visit = kinds.length && (await beat(lecture));
  const url = `/c/${course}/lectures/${lecture}/poll`;
  const nextLecture = new AbortController();
  const { signal } = nextLecture;
  feed.addEventListener("status", () => isRunning(feed.status) && feed.status.lecture !== lecture && nextLecture.abort(), { signal });
  let given = null;
  for (const kind of visit ? kinds : []) {
    const survey = (await post(url, { visit: visit.id })).surveys?.find((each) => each.kind === kind);
    if (!survey || signal.aborted) continue;
    panel.innerHTML = survey.html; // escaped by the server
    const send = (answers) => post(`${url}/${survey.id}`, { ...answers, visit: visit.id });
    given = await runPoll(panel, send, { known: given ? { level: given.level } : {}, signal, focus: wished });
    if (kind === "poll" && !signal.aborted) pause(...(given ? [course, 6] : ["all", 14]));
    if (!given) break;
  }
  nextLecture.abort();
  if (given) await say(panel, _("Thank you!"));
  else if (wished && panel.hidden) await say(panel, _("There is no poll at the moment."));
  panel.hidden = true;
}
