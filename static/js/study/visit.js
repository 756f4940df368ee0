// Counts this browser's visit to a lecture. /counted tells students what is sent.
import { feed, view } from "../live/reader.js";
import { isRunning } from "../live/state.js";
import { byId, stored } from "../page.js";

const MINUTE = 60_000;
/** As long as the server knows a visit. */
export const OPEN_AFTER_END = 30 * MINUTE;
const url = `/c/${document.body.dataset.course}/visit`;

/** By lecture. Tabs share it through storage, so that two of them are one visit. */
let visits = {};
let lecture = null;
let seen = { at: Date.now() };
let clock = { roundTrip: Infinity };
let delays = [];
let interval = MINUTE;

const signalled = navigator.globalPrivacyControl || byId("privacy-control");
export const mayCount = () => !signalled && !/(^|; )uncounted=/.test(document.cookie);
const inSight = () => !document.hidden || Boolean(globalThis.documentPictureInPicture?.window);

/** Drops the ids that have had their time. */
export function withVisits(change = () => {}) {
  const kept = Object.entries(stored.get("visits") ?? visits).filter(([, visit]) => mayCount() && visit.until > Date.now());
  const result = change((visits = Object.fromEntries(kept)));
  stored.set("visits", visits);
  return result;
}

function newVisit() {
  const id = Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
  return { id, open: 0, visible: 0, openAt: 0, visibleAt: 0, choices: {}, delay: 0, delays: 0 };
}

/** Books the time since the last call. A longer gap than timers explain means that the device slept. */
function account() {
  const [now, before] = [Date.now(), seen];
  const { show, lang } = view();
  seen = { at: now, visible: inSight(), choice: `${show === "transcript" ? feed.status?.lang : lang} ${show}` };
  withVisits((all) => {
    if (!lecture || !mayCount()) return;
    const visit = (all[lecture] ??= newVisit());
    const book = (name, longest) => {
      const seconds = Math.max(now - Math.max(before.at, visit[`${name}At`], now - longest), 0) / 1000;
      visit[name] += seconds;
      visit[`${name}At`] = now;
      return seconds;
    };
    book("open", 2 * MINUTE);
    if (before.visible) visit.choices[before.choice] = (visit.choices[before.choice] ?? 0) + book("visible", 2 * MINUTE);
    visit.choices[seen.choice] ??= 0;
    visit.until = now + 180 * MINUTE;
    for (const [atServer, onTheWay] of "ahead" in clock ? delays.splice(0) : []) {
      visit.delay += atServer + Math.max(onTheWay + clock.ahead, 0) / 1000;
      visit.delays++;
    }
  });
}

function report(of) {
  account();
  const visit = visits[of];
  if (!visit) return null;
  const [lang, shown] = Object.entries(visit.choices).sort((a, b) => b[1] - a[1])[0][0].split(" ");
  const delay = visit.delays ? Math.min(visit.delay / visit.delays, 600) : null;
  return JSON.stringify({ id: visit.id, lecture: of, open: visit.open, visible: visit.visible, lang, view: shown, delay });
}

/** Resolves to the visit if the server has counted it. */
export async function beat(of = lecture) {
  const [body, sentAt] = [report(of), Date.now()];
  const answer = body && (await fetch(url, { method: "POST", body }).then((response) => response.json()).catch(() => null));
  if (!answer?.counted) return null;
  interval = answer.next * 1000;
  // The quickest exchange tells best how far the server's clock is ahead.
  const roundTrip = Date.now() - sentAt;
  if (roundTrip < clock.roundTrip) clock = { roundTrip, ahead: answer.now * 1000 - sentAt - roundTrip / 2 };
  return visits[of];
}

function beatIn(ms) {
  setTimeout(() => {
    beat();
    beatIn(interval * (0.75 + Math.random() / 2));
  }, ms);
}

function lastWord() {
  const body = report(lecture);
  if (body) navigator.sendBeacon(url, body);
}

function follow() {
  const running = isRunning(feed.status) ? feed.status.lecture : null;
  if (running === lecture) return;
  account();
  const ended = lecture;
  [lecture, delays] = [running, []];
  account();
  if (!ended) return;
  withVisits((all) => all[ended] && (all[ended].until = Date.now() + OPEN_AFTER_END));
  // Not the whole hall in the same instant.
  setTimeout(async () => {
    const visit = await beat(ended);
    if (visit) feed.dispatchEvent(new CustomEvent("visited", { detail: { lecture: ended, visit } }));
  }, 1500 + 3000 * Math.random());
}

feed.addEventListener("status", follow);
feed.addEventListener("view", account);
feed.addEventListener("lines", ({ detail: { caption } }) => {
  const isRead = caption?.sent && Boolean(caption.source) === (view().show !== "transcript");
  if (isRead && lecture && inSight() && delays.length < 1000) delays.push([caption.delay, Date.now() - caption.sent * 1000]);
});
document.addEventListener("visibilitychange", () => (document.hidden ? lastWord() : account()));
addEventListener("pagehide", () => document.hidden || lastWord());
setInterval(account, 5000);
beatIn(3000 + 12_000 * Math.random());
if (feed.status) follow();
