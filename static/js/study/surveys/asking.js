// Fetches a lecture's surveys, shows them in turn and sends the answers.
import { feed } from "../../live/reader.js";
import { isRunning } from "../../live/state.js";
import { _, byId, element, stored } from "../../page.js";
import { post } from "../../request.js";
import { OPEN_AFTER_END, beat } from "../../study/visit.js";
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
export function ask(lecture, kinds, { visit, wished } = {}) {
  const busy = !panel.hidden;
  const wanted = kinds.filter((kind) => !busy || kind !== "poll");
  return (asking = asking.then(() => askNow(lecture, wanted, visit, wished)));
}

async function askNow(lecture, kinds, counted, wished) {
  const visit = counted ?? (await beat(lecture));
  const url = `/c/${course}/lectures/${lecture}/poll`;
  const tooLate = new AbortController();
  const { signal } = tooLate;
  let endedAt = null;
  const timer = setInterval(() => {
    const running = isRunning(feed.status);
    if (!running) endedAt ??= Date.now();
    if (running ? feed.status.lecture !== lecture : Date.now() - endedAt > OPEN_AFTER_END) tooLate.abort();
  }, 1000);
  let given = null;
  const fetchSurveys = async () => (visit && (await post(url, { visit: visit.id })).surveys) || [];
  for (let survey of await fetchSurveys()) {
    const { kind, id } = survey;
    if (!kinds.includes(kind)) continue;
    if (given) survey = (await fetchSurveys()).find((each) => each.id === id) ?? survey; // by now, with its translation
    if (signal.aborted) break;
    panel.innerHTML = survey.html; // escaped by the server
    const send = (answers) => post(`${url}/${id}`, { ...answers, visit: visit.id });
    given = await runPoll(panel, send, { known: given ? { level: given.level } : {}, signal, focus: wished });
    if (kind === "poll" && !signal.aborted) pause(...(given ? [course, 6] : ["all", 14]));
    if (!given) break;
  }
  clearInterval(timer);
  if (given) await say(panel, _("Thank you!"));
  else if (wished && panel.hidden) await say(panel, _("There is no poll at the moment."));
  panel.hidden = true;
}
