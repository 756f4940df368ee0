// The lecturer's console: what its controls do. Other features import `socket` from here.
import { byId, stored } from "../page.js";
import { stayAwake } from "./awake.js";
import { connection, socket } from "./connection.js";
import { drawConsole, pauseAction } from "./console_view.js";
import { HALL, listMicrophones, showLevel } from "./inputs.js";
import { Microphone } from "./microphone.js";
import { ignoreRepeatedPresses } from "./presses.js";
import { Sender } from "./sender.js";
import { setServerTime } from "./time.js";
import { Wishes } from "./wishes.js";

export { socket };

const REFUSAL_SHOWN_MS = 5000;

const sender = new Sender(socket);
const microphone = new Microphone(onAudio, releaseMicrophone);
const wishes = new Wishes(onAnswer);
const model = {
  microphone,
  wishes,
  /** The server's last `state`. */
  state: null,
  /** `{lecture, archived}` of the lecture that this page saw end. `archived` is missing while that is unknown. */
  ended: null,
  /** `{text, takeOver}` */
  problem: null,
  audioRefusal: null,
  /** The browser is opening a microphone, and may be asking for it. */
  opening: false,
};
const blockPresses = ignoreRepeatedPresses(byId("console"), (button) => button.id === "pause" && pauseAction(model) === "pause");
let couldResume = false;

function update(changes) {
  Object.assign(model, changes);
  const canResume = model.state && pauseAction(model) === "resume";
  if (canResume && !couldResume) blockPresses(); // it may have changed under a finger that means "Pause"
  couldResume = canResume;
  sender.held = Boolean(wishes.pending("pause") || wishes.pending("stop"));
  stayAwake(model.state?.running?.source === "here" && !connection.refusal);
  drawConsole(model);
}

function ask(event, payload) {
  wishes.make(event, { lecture: model.state.status.lecture, ...payload });
  update({ problem: null });
}

function onAnswer({ error, can_take_over }, { event, payload }) {
  const takeOver = can_take_over && (() => ask(event, { ...payload, take_over: true }));
  update(error ? { problem: { text: error, takeOver } } : {});
}

function onAudio(samples) {
  showLevel(samples.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 0) / 32768);
  sender.push(samples);
}

function releaseMicrophone() {
  microphone.close();
  sender.markGap();
  update();
}

async function refreshMicrophones() {
  await listMicrophones(model.state?.hall_microphone || model.state?.running?.source === HALL, microphone.deviceId);
  update();
}

/** Gets the chosen microphone ready. Returns its kind, or nothing if it cannot be had. */
async function prepareSource() {
  const chosen = byId("microphone").value;
  if (chosen === HALL) return HALL;
  if (model.opening) return;
  update({ opening: true, problem: null });
  await microphone.open(chosen).catch((error) => update({ problem: { text: error.message } }));
  model.opening = false;
  if (connection.refusal) microphone.close();
  refreshMicrophones();
  if (microphone.deviceId === chosen) return "browser";
}

async function claim() {
  const { lecture } = model.state.status;
  const source = await prepareSource();
  if (source) ask("claim", { source, lecture });
}

function followState(state) {
  const before = model.state;
  const { running, status } = state;
  const focusLost = byId(running ? "start" : "controls").contains(document.activeElement) || byId("ending").open;
  const hasEnded = before?.running && !(running && status.lecture === before.status.lecture);
  let ended = running ? null : hasEnded ? { lecture: before.status.lecture } : model.ended;
  if (ended && ended.lecture === status.lecture) ended = { ...ended, archived: Boolean(status.keep_text || status.keep_audio) };
  setServerTime(state.now);
  update({ state, ended, ...(running && !before?.running && { problem: null }) });
  if (hasEnded) {
    byId("ending").close();
    releaseMicrophone();
  }
  if (focusLost && !byId("ending").open) (running ? byId("pause") : byId("start").querySelector("button")).focus();
  refreshMicrophones();
}

connection.addEventListener("change", () => (connection.refusal ? releaseMicrophone() : update()));
socket.on("state", followState);
socket.on("level", showLevel);
let wasSender = false;
socket.on("order", ({ lecture }) => {
  if (wasSender && !lecture) releaseMicrophone();
  wasSender = Boolean(lecture);
});
let refusalTimer;
socket.on("refused", ({ event, error }) => {
  if (event !== "audio" || !sender.order.capture) return;
  clearTimeout(refusalTimer);
  refusalTimer = setTimeout(() => update({ audioRefusal: null }), REFUSAL_SHOWN_MS);
  update({ audioRefusal: error });
});

byId("start").onsubmit = async (event) => {
  event.preventDefault();
  const { keep_text, keep_audio } = event.target.elements;
  const source = !wishes.pending("start") && (await prepareSource());
  if (source) ask("start", { source, lang: byId("language").value, keep_text: keep_text.checked, keep_audio: keep_audio.checked });
};
byId("pause").onclick = () => {
  const action = pauseAction(model);
  if (!action) return;
  wishes.drop(action === "pause" ? "resume" : "pause");
  if (action === "pause") ask("pause");
  else if (model.state.status.state === "paused") ask("resume", { take: model.state.running.take });
  else update();
};
byId("stop").onclick = () => byId("ending").showModal();
byId("confirm-stop").onclick = () => {
  ask("stop");
  releaseMicrophone();
};
byId("extend").onclick = () => ask("extend", { stops_at: model.state.running.stops_at });
byId("take-over").onclick = () => model.problem.takeOver();
byId("claim").onclick = claim;
byId("test").onclick = prepareSource;
byId("language").onchange = ({ target }) => model.state?.running && ask("language", { lang: target.value });
byId("add-language").onclick = () => ask("add_language", { lang: model.state.running.unexpected });
byId("microphone").onchange = ({ target }) => {
  if (target.value !== HALL) stored.set("microphone", target.value);
  if (model.state?.running) claim();
  else if (target.value === HALL) releaseMicrophone();
  else if (microphone.isOpen) prepareSource();
  else update();
};
navigator.mediaDevices?.addEventListener("devicechange", refreshMicrophones);
addEventListener("beforeunload", (event) => (sender.order.lecture || sender.held) && event.preventDefault());
