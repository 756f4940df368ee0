// Draws the console. It shows as a fact only what the server has lately said.
import { _, byId, languageName, setText, showMessages } from "../page.js";
import { connection } from "./connection.js";
import { clearLevel, HALL } from "./inputs.js";
import { Microphone } from "./microphone.js";
import { outageNotices, showState } from "./state.js";
import { campusTime, seconds, serverNow, startedAgo } from "./time.js";

const WARN_OF_END_S = 5 * 60;
const { timezone, standing } = byId("console").dataset;

/** What the one button for pausing and resuming does now: "pause", "resume", or nothing. */
export function pauseAction({ state, wishes }) {
  if (wishes.pending("stop")) return null;
  // A sender with no connection has paused by itself, and so can go on by itself.
  if (wishes.pending("pause")) return state.running?.source === "here" && !connection.inTouch ? "resume" : null;
  return state.status.state === "paused" && !wishes.pending("resume") ? "resume" : "pause";
}

export function drawConsole(model) {
  const { state, problem, microphone, wishes } = model;
  drawBadge(model);
  const text = connection.refusal ?? problem?.text ?? "";
  byId("problem").hidden = !text;
  setText(byId("problem").firstElementChild, text);
  byId("take-over").hidden = Boolean(connection.refusal) || !problem?.takeOver;
  if (!state) return;
  const { running, status } = state;
  showMessages(byId("warnings"), warnings(model));
  byId("start").hidden = Boolean(running || connection.refusal) || standing === "assistant";
  byId("controls").hidden = byId("running").hidden = !running || Boolean(connection.refusal);
  byId("test").hidden = Boolean(running || connection.refusal) || microphone.isOpen || byId("microphone").value === HALL;
  byId("microphone").disabled = Boolean(connection.refusal) || (running ? !running.own : standing === "assistant");
  byId("language").disabled = Boolean(connection.refusal);
  if (!microphone.isOpen && !(connection.inTouch && status.state === "live")) clearLevel();
  drawEnded(model);
  if (running) drawRunning(model);
}

function drawBadge({ state, ended, wishes }) {
  const badge = byId("state");
  const labels = { stop: _("Ending…"), pause: _("Pausing…"), resume: _("Resuming…"), start: _("Starting…") };
  const waiting = Object.keys(labels).find((event) => wishes.pending(event));
  if (!waiting && !connection.refusal) return showState(badge, ended ? { state: "ended" } : state?.status, connection.inTouch);
  setText(badge, connection.refusal ? _("Not connected") : labels[waiting]);
  badge.className = `badge ${connection.refusal ? "error" : "warning"}`;
}

function warnings(model) {
  const { state, wishes, microphone, audioRefusal } = model;
  const { running, status } = state;
  const here = running?.source === "here";
  const stopping = wishes.pending("pause") || wishes.pending("stop");
  const offline = !connection.inTouch && !connection.refusal;
  const keepsAudio = here && microphone.isOpen && !stopping && status.state !== "paused";
  const known = connection.inTouch;
  const sending = known && running && !stopping && status.state !== "paused";
  const obstacle = !running && byId("microphone").value !== HALL && standing !== "assistant" && Microphone.obstacle();
  const rules = [
    [stopping && !here, _("The microphone may still be on. The server has not confirmed this yet.")],
    [stopping && here, _("This device has stopped sending. The server has not confirmed this yet.")],
    [!known && !stopping && running && !here, _("The microphone may be on.")],
    [offline && keepsAudio, _("The connection is lost. This page keeps the last ten minutes of audio and sends them when it is back.")],
    [offline && !keepsAudio, _("There is no connection to the server. What you press is sent when it is back.")],
    [wishes.pending("language") || wishes.pending("add_language"), _("Changing the language…")],
    [wishes.pending("claim"), _("Changing the microphone…")],
    [known && !running && !state.engine_ready, _("The speech engine is starting.")],
    [
      known && state.engine_full && status.state !== "unavailable" && (!running || status.state === "paused"),
      _("Other lectures take all of the speech engine just now. You can begin, but your captions will wait until there is room."),
    ],
    ...outageNotices(status).map((text) => [known && (running || state.engine_ready), text]),
    [here && !microphone.isOpen && !connection.refusal && !wishes.pending("stop"), _("This device’s microphone is off or unplugged.")],
    [sending && !running.connected, _("The device that sends the audio is not connected.")],
    [sending && running.warning === "silence", _("Nothing can be heard. Is the microphone muted?")],
    [sending && running.warning === "clipping", _("Too loud: the sound is distorted. Turn the microphone down or move it away.")],
    [sending && audioRefusal, _("The server refused some audio: %(cause)s", { cause: audioRefusal })],
    [running?.stops_at && running.stops_at - serverNow() < WARN_OF_END_S, _("The hall’s microphone will go off soon.")],
    [obstacle, obstacle],
  ];
  return rules.filter(([applies]) => applies).map(([, text]) => text);
}

function drawRunning(model) {
  const { state, wishes, microphone, problem } = model;
  const { running, status } = state;
  const action = pauseAction(model);
  setText(byId("pause"), action === "resume" ? _("Resume") : wishes.pending("pause") ? _("Pausing…") : _("Pause"));
  byId("extend").hidden = !running.stops_at;
  byId("claim").hidden = !running.own || running.source === HALL || (running.source === "here" && microphone.isOpen) || Boolean(wishes.pending("stop"));
  byId("running").classList.toggle("stale", !connection.inTouch);
  setText(byId("started"), startedAgo(status.started_at));
  const stops = running.stops_at ? _("stops at %(time)s", { time: campusTime(running.stops_at, timezone) }) : "";
  setText(byId("stops"), wishes.pending("extend") ? _("Extending…") : stops);
  setText(byId("readers"), String(state.readers));
  setText(byId("by-language"), Object.entries(state.by_language).map(([code, count]) => `${languageName(code)} ${count}`).join(" · "));
  setText(byId("delay"), running.delay ? seconds(running.delay) : "–");
  setText(byId("heard"), running.text);
  byId("heard").lang = status.lang;
  const text = running.keep_text ? _("The text is kept.") : _("The text is not kept.");
  setText(byId("keeps"), `${text} ${running.keep_audio ? _("The audio is kept.") : _("The audio is not kept.")}`);
  drawUnexpected(running.unexpected);
  choose(byId("language"), wishes.pending("language")?.lang ?? status.lang);
  if (model.opening || wishes.pending("claim") || problem?.takeOver) return;
  if (running.source === HALL) choose(byId("microphone"), HALL);
  else if (microphone.isOpen || byId("microphone").value === HALL) choose(byId("microphone"), microphone.deviceId ?? "");
}

function drawUnexpected(lang) {
  byId("unexpected").hidden = !lang;
  if (!lang) return;
  const language = languageName(lang);
  setText(byId("unexpected").firstElementChild, _("Some speech seems to be in %(language)s, and has no captions.", { language }));
  setText(byId("add-language"), _("Add %(language)s", { language }));
}

/** Leaves an equal value alone, since the menu may be open. */
function choose(menu, value) {
  if (menu.value !== value) menu.value = value;
}

function drawEnded({ ended }) {
  byId("ended").hidden = !ended;
  if (!ended) return;
  const [link, nothing] = byId("ended").children;
  link.href = `${link.dataset.lectures}/${ended.lecture}`;
  link.hidden = ended.archived !== true;
  nothing.hidden = ended.archived !== false;
}
