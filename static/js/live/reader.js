// The student's page. Other features import `feed`, `transcript` and `view` from here.
// `feed` gets the event `view` when that changes.
import { _, byId, setText, showMessages, stored } from "../page.js";
import { canStayAwake, stayAwake } from "./awake.js";
import { Feed } from "./feed.js";
import { canFloat, drawFloating, toggleFloating } from "./floating.js";
import { automaticNote, isMissing, languageOption, translationNotices } from "./honesty.js";
import { ownLanguages } from "./languages.js";
import { markLeftOff } from "./left_off.js";
import { isRunning, outageNotices, showState } from "./state.js";
import { paragraph, translationOf } from "./text.js";
import { campusTime, duration, seconds, serverNow, startedAgo } from "./time.js";
import { Transcript } from "./transcript.js";
import { silence, speak, voiceFor } from "./voice.js";

export const feed = new Feed(Number(document.body.dataset.course), { holdsKept: true });
export const transcript = new Transcript(feed);

const COUNTDOWN_S = 12 * 3600;
const SETTLE_MS = 300;
const VIEWS = ["transcript", "both", "translation"];
const field = (name) => document.querySelector(`#settings [name=${name}]`);
const linked = new URLSearchParams(location.search);
const wish = {
  lang: linked.get("lang") ?? stored.get("lang"),
  show: [linked.get("show"), stored.get("show")].find((name) => VIEWS.includes(name)),
};
let show = wish.show ?? "transcript";
let reading = null;
let drawnFor = "";

/** The student's choice if it can be had, else the first of their browser's languages that can. */
function readingLanguage({ lang, languages: working, failed = [] }) {
  const languages = [...working, ...failed];
  if (wish.lang === lang || languages.includes(wish.lang)) return wish.lang;
  const liked = [...ownLanguages, "de", ...languages];
  return liked.find((code) => languages.includes(code)) ?? lang;
}

/** Nothing is translated for one who has not chosen, and whose best language on offer is the spoken one. */
function needsNoTranslation({ lang, languages, failed = [] }) {
  const best = ownLanguages.find((code) => [lang, ...languages, ...failed].includes(code));
  return !wish.lang && (wish.show ?? "transcript") === "transcript" && (best ?? lang) === lang;
}

/** `show` is the view; `lang` is the student's language, also while they read the transcript alone. */
export const view = () => ({ show, lang: reading });

/** Calls `load` whenever pushes may have been missed. A page follows twice as it starts, which counts once. */
export function whenFollowed(load) {
  let timer = feed.online ? setTimeout(load, SETTLE_MS) : 0;
  feed.addEventListener("followed", () => {
    clearTimeout(timer);
    timer = setTimeout(load, SETTLE_MS);
  });
}

function applyWish() {
  const { status } = feed;
  const [lang, asSpoken] = [readingLanguage(status), needsNoTranslation(status)];
  const wanted = wish.show ?? (asSpoken ? "transcript" : "both");
  [show, reading] = [wanted, asSpoken ? status.lang : lang];
  // When the lecturer switches to the student's language, earlier lines keep their translation.
  if (lang === status.lang && show === "both") show = "transcript";
  feed.choose(wanted === "transcript" ? null : lang, wanted !== "translation" || isMissing(status, lang));
  const layout = JSON.stringify([show, lang, status.lang, status.languages, status.weak, isMissing(status, lang)]);
  if (layout === drawnFor) return;
  drawnFor = layout;
  const options = [...new Set([...status.languages, lang])].map((code) => languageOption(code, status.weak));
  byId("language").replaceChildren(...options.sort((a, b) => a.text.localeCompare(b.text)));
  byId("language").value = lang;
  setText(byId("automatic"), automaticNote(show === "transcript" || lang === status.lang ? null : lang, status.weak));
  document.querySelector(`[name=show][value=${wanted}]`).checked = true;
  document.querySelector("[data-display]").search = new URLSearchParams({ lang, show });
  transcript.redraw(show);
  drawFloating(feed, show);
  offerVoice();
  feed.dispatchEvent(new Event("view"));
}

function choose(changes) {
  Object.assign(wish, changes);
  for (const [name, value] of Object.entries(changes)) stored.set(name, value);
  history.replaceState(null, "", location.pathname); // or a reload would bring the link's choice back
  silence();
  drawnFor = "";
  if (feed.status) applyWish();
}

const isOver = (status) => Boolean(status) && !isRunning(status) && (feed.erased || !transcript.isEmpty);

function showStatus() {
  const { status } = feed;
  showState(byId("state"), isOver(status) ? { state: "ended" } : status, feed.online);
  if (!status) return;
  byId("recorded").hidden = !(isRunning(status) && status.keep_audio);
  setText(byId("to-live").lastElementChild, isRunning(status) ? _("Back to live") : _("To the end"));
  showMessages(byId("notices"), [...outageNotices(status), ...translationNotices(status, feed.lang)]);
  setText(byId("started"), isRunning(status) ? startedAgo(status.started_at) : "");
  const delay = show === "translation" ? (feed.delays.translated ?? feed.delays.spoken) : feed.delays.spoken;
  setText(byId("delay"), feed.online && status.state === "live" && delay ? _("%(time)s delay", { time: seconds(delay) }) : "");
  stayAwake(field("awake").checked && isRunning(status));
  showWaiting(status);
}

function showEnded(status) {
  const { lecture, keep_text, keep_audio } = feed.lecture ?? {};
  byId("not-kept").hidden = Boolean(keep_text);
  const link = byId("to-archive");
  link.hidden = !(keep_text || keep_audio);
  link.href = `${link.dataset.lectures}/${lecture}`;
  if (byId("ended").hidden === isOver(status)) transcript.redraw(show, [], () => (byId("ended").hidden = !isOver(status)));
}

function showWaiting(status) {
  showEnded(status);
  const { next } = status;
  const left = next ? next.starts_at - serverNow() : 0;
  let text = _("No lecture is on. This page starts by itself when one begins.");
  if (isRunning(status)) text = _("Words appear here as they are spoken.");
  else if (left > 0) {
    const time = campusTime(next.starts_at, document.body.dataset.timezone, { weekday: "long", day: "numeric", month: "long" });
    text = _("Next lecture: %(time)s, %(hall)s", { time, hall: next.hall });
  } else if (next) text = _("Waiting for the lecturer");
  byId("waiting").hidden = !transcript.isEmpty && (isRunning(status) || !next);
  setText(byId("waiting-text"), text);
  setText(byId("countdown"), left > 0 && left < COUNTDOWN_S ? duration(left) : "");
}

let announced = -1;

/** Screen readers and the voice get each line once, when it is final, and no history. */
function announce(caption) {
  const line = feed.lines.get(caption.id);
  const read = line && (show === "transcript" ? line.spoken : translationOf(line, feed));
  if (read !== caption || !caption.final || caption.id <= announced || caption.id < feed.newest - 2) return;
  announced = caption.id;
  const said = paragraph(caption);
  byId("announcements").append(said);
  if (byId("announcements").childElementCount > 5) byId("announcements").firstElementChild.remove();
  if (field("aloud").checked && caption.source) speak(said.textContent, caption.lang);
}

/** What has been cut or erased is not read out any more. */
export function dropAnnouncements() {
  byId("announcements").replaceChildren();
  silence();
}

function offerVoice() {
  field("aloud").disabled = !voiceFor(feed.lang);
  byId("no-voice").hidden = !feed.lang || !field("aloud").disabled;
}

function bindSetting(name, initial, apply) {
  const input = field(name);
  const property = input.type === "checkbox" ? "checked" : "value";
  apply((input[property] = stored.get(name) ?? initial));
  input.oninput = () => {
    stored.set(name, input[property]);
    apply(input[property]);
  };
}

feed.addEventListener("status", () => {
  if (feed.status) applyWish();
  showStatus();
});
feed.addEventListener("reset", () => {
  announced = -1;
  dropAnnouncements();
  drawFloating(feed, show);
});
// The server's page says what to do: it asks for the new code, or says that the course is gone.
feed.addEventListener("refused", () => setTimeout(() => location.reload(), 1000));
feed.addEventListener("lines", ({ detail }) => {
  if (detail.caption) announce(detail.caption);
  if (feed.status) showWaiting(feed.status);
  drawFloating(feed, show);
});
setInterval(showStatus, 1000);
markLeftOff(feed, transcript);

byId("language").onchange = ({ target }) => choose({ lang: target.value, show: wish.show === "translation" ? wish.show : "both" });
for (const radio of document.getElementsByName("show")) radio.onchange = () => choose({ show: radio.value });
byId("open-settings").onclick = () => byId("settings").showModal();
byId("float").hidden = !canFloat;
byId("float").onclick = () => toggleFloating().then(() => drawFloating(feed, show));

bindSetting("size", parseFloat(getComputedStyle(document.body).getPropertyValue("--size")), (size) =>
  transcript.redraw(show, [], () => document.body.style.setProperty("--size", `${size}rem`)),
);
bindSetting("theme", "auto", (theme) => (document.documentElement.dataset.theme = theme));
bindSetting("doubt", false, (doubt) => byId("lines").classList.toggle("shows-doubt", doubt));
bindSetting("awake", canStayAwake, showStatus);
field("awake").disabled = !canStayAwake;
byId("no-wake-lock").hidden = canStayAwake;
// Not remembered: a phone must not start talking in the next lecture. iOS lets only a tap begin speech.
field("aloud").oninput = ({ target }) => (target.checked ? speak("", feed.lang) : silence());
globalThis.speechSynthesis?.addEventListener("voiceschanged", offerVoice);
