// The lecturer's console. Other features import `socket` from here.
import { _, byId, element, languageName, setText, showMessages, stored } from "../page.js";
import { connect } from "../socket.js";
import { stayAwake } from "./awake.js";
import { Microphone } from "./microphone.js";
import { Sender } from "./sender.js";
import { outageNotices, showState } from "./state.js";
import { campusTime, seconds, serverNow, setServerTime, startedAgo } from "./time.js";

const HALL = "hall";
const WARN_OF_END_S = 5 * 60;
const { course, csrf, timezone, standing } = byId("console").dataset;
const name = crypto.getRandomValues(new Uint32Array(3)).join("-");

// WebSocket only: long polling cannot carry the burst of audio after an outage.
export const socket = connect("/console", { course: Number(course), csrf, name }, shutOut, { transports: ["websocket"] });
const sender = new Sender(socket);
const microphone = new Microphone(hear, draw);

let state = null;
/** "pause" or "stop", from the tap until the server has confirmed it. */
let intent = null;
let offered = "";
let loudness = 0;

function hear(samples) {
  showLevel(samples.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 0) / 32768);
  sender.push(samples);
}

function showLevel(peak) {
  loudness = Math.max(peak, 0.7 * loudness);
  byId("level").value = 20 * Math.log10(loudness + 1e-6);
}

function showProblem(text, takeOver) {
  byId("problem").hidden = !text;
  byId("problem").firstElementChild.textContent = text ?? "";
  byId("take-over").hidden = !takeOver;
  byId("take-over").onclick = takeOver;
}

function shutOut(reason) {
  microphone.close();
  showProblem(reason);
}

async function ask(event, wish = {}) {
  showProblem(null);
  if (!socket.connected) return showProblem(_("There is no connection to the server. Try again in a moment."));
  const answer = await socket.emitWithAck(event, wish).catch(() => ({}));
  if (answer.error) showProblem(answer.error, answer.can_take_over && (() => ask(event, { ...wish, take_over: true })));
}

/** Gets the chosen microphone ready. Returns its kind, or nothing if it cannot be had. */
async function prepareSource() {
  const chosen = byId("microphone").value;
  if (chosen === HALL) return HALL;
  try {
    await microphone.open(chosen);
    showProblem(null);
    await listMicrophones();
    return "browser";
  } catch (error) {
    showProblem(error.message);
  } finally {
    draw();
  }
}

async function claim() {
  const source = await prepareSource();
  if (source) await ask("claim", { source });
}

async function listMicrophones() {
  const devices = (await Microphone.devices()).map((device) => [device.deviceId, device.label]);
  const hall = state?.hall_microphone || state?.running?.source === HALL;
  const choices = [...(hall ? [[HALL, _("The hall’s microphone")]] : []), ["", _("This device’s default")], ...devices];
  if (JSON.stringify(choices) === offered) return;
  const select = byId("microphone");
  const inUse = state?.running?.source === HALL ? HALL : microphone.isOpen ? select.value : null;
  const liked = [inUse, HALL, stored.get("microphone"), ""];
  offered = JSON.stringify(choices);
  select.replaceChildren(...choices.map(([value, label]) => element("option", { value }, label)));
  select.value = liked.find((value) => choices.some(([id]) => id === value));
  draw();
}

function intend(wanted) {
  intent = wanted;
  sender.held = Boolean(wanted);
  sendIntent();
  draw();
}

function sendIntent() {
  if (!intent || !socket.connected) return;
  const sent = intent;
  socket.emit(sent, {}, () => sent === intent && intend(null));
}

const isPaused = () => intent === "pause" || state.status.state === "paused";

function warnings() {
  const { running, status } = state;
  if (!running) return state.engine_ready ? outageNotices(status) : [_("The speech engine is starting.")];
  const here = running.source === "here";
  const sending = !isPaused() && socket.connected;
  const rules = [
    [!socket.connected && here, _("The connection is lost. This page keeps the last ten minutes of audio and sends them when it is back.")],
    [!socket.connected && !here && intent, _("There is no connection, so the microphone is still on.")],
    [here && !microphone.isOpen, _("The microphone was unplugged.")],
    [sending && !running.connected, _("The device that sends the audio is not connected.")],
    [sending && running.warning === "silence", _("Nothing can be heard. Is the microphone muted?")],
    [sending && running.warning === "clipping", _("Too loud: the sound is distorted. Turn the microphone down or move it away.")],
    [running.stops_at && running.stops_at - serverNow() < WARN_OF_END_S, _("The hall’s microphone will go off soon.")],
  ];
  return [...outageNotices(status), ...rules.filter(([applies]) => applies).map(([, text]) => text)];
}

function draw() {
  showState(byId("state"), state && (intent ? { state: "paused" } : state.status), socket.connected && state);
  if (!state) return;
  const { running, status } = state;
  const wantsHall = byId("microphone").value === HALL;
  const obstacle = !running && !wantsHall && standing !== "assistant" && Microphone.obstacle();
  showMessages(byId("warnings"), [...warnings(), ...(obstacle ? [obstacle] : [])]);
  byId("start").hidden = Boolean(running) || standing === "assistant";
  byId("controls").hidden = byId("running").hidden = !running;
  if (running) byId("ended").hidden = true;
  byId("test").hidden = Boolean(running) || microphone.isOpen || wantsHall;
  byId("microphone").disabled = running ? !running.own : standing === "assistant";
  setText(byId("started"), running ? startedAgo(status.started_at) : "");
  setText(byId("stops"), running?.stops_at ? _("stops at %(time)s", { time: campusTime(running.stops_at, timezone) }) : "");
  stayAwake(running?.source === "here");
  if (!microphone.isOpen && status.state !== "live") showLevel((loudness = 0));
  if (running) drawRunning(running, status);
}

function drawRunning(running, status) {
  setText(byId("pause"), isPaused() ? _("Resume") : _("Pause"));
  byId("extend").hidden = !running.stops_at;
  byId("claim").hidden = !running.own || running.source === HALL || (running.source === "here" && microphone.isOpen);
  setText(byId("readers"), String(state.readers));
  setText(byId("by-language"), Object.entries(state.by_language).map(([code, count]) => `${languageName(code)} ${count}`).join(" · "));
  setText(byId("delay"), running.delay ? seconds(running.delay) : "–");
  setText(byId("heard"), running.text);
  byId("heard").lang = status.lang;
  const text = running.keep_text ? _("The text is kept.") : _("The text is not kept.");
  setText(byId("keeps"), `${text} ${running.keep_audio ? _("The audio is kept.") : _("The audio is not kept.")}`);
  if (document.activeElement !== byId("language")) byId("language").value = status.lang;
}

/** Says where the lecture went, given its last state. */
function showEnded({ running, status }) {
  const [link, nothing] = byId("ended").children;
  link.href = `${link.dataset.lectures}/${status.lecture}`;
  nothing.hidden = running.keep_text || running.keep_audio;
  link.hidden = !nothing.hidden;
  byId("ended").hidden = false;
}

socket.on("connect", () => socket.emit("ready"));
socket.on("disconnect", draw);
socket.on("level", showLevel);
socket.on("refused", ({ event, error }) => event === "audio" && sender.order.capture && showProblem(error));
let hadLecture = false;
socket.on("order", (order) => {
  sendIntent(); // after the sender's own listener, so what was said before the tap goes first
  if (hadLecture && !order.lecture) microphone.close();
  hadLecture = Boolean(order.lecture);
});
socket.on("state", (fresh) => {
  const focusLost = byId(fresh.running ? "start" : "controls").contains(document.activeElement);
  if (state?.running && !fresh.running) showEnded(state);
  state = fresh;
  setServerTime(state.now);
  draw();
  if (focusLost) (state.running ? byId("pause") : byId("start").querySelector("button")).focus();
  listMicrophones();
});

byId("start").onsubmit = async (event) => {
  event.preventDefault();
  const { keep_text, keep_audio } = event.target.elements;
  const source = await prepareSource();
  if (source) await ask("start", { source, lang: byId("language").value, keep_text: keep_text.checked, keep_audio: keep_audio.checked });
};
byId("pause").onclick = () => {
  if (!isPaused()) return intend("pause");
  intend(null);
  if (socket.connected || state.status.state === "paused") ask("resume");
};
byId("stop").onclick = () => intend("stop");
byId("extend").onclick = () => ask("extend");
byId("claim").onclick = claim;
byId("test").onclick = prepareSource;
byId("language").onchange = ({ target }) => state?.running && ask("language", { lang: target.value });
byId("microphone").onchange = ({ target }) => {
  if (target.value !== HALL) stored.set("microphone", target.value);
  if (state?.running) claim();
  else if (target.value === HALL) microphone.close();
  else if (microphone.isOpen) prepareSource();
  draw();
};
navigator.mediaDevices?.addEventListener("devicechange", listMicrophones);
addEventListener("beforeunload", (event) => sender.order.lecture && event.preventDefault());
