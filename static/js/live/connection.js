// The console's socket, and whether what came over it can still be believed.
import { byId } from "../page.js";
import { connect } from "../socket.js";
import { poll } from "./poll.js";

// The server sends `state` each second. Socket.IO's own pings take 25 s to notice dropped packets.
const STALE_MS = 3000;
const RECONNECT_MS = 6000;
const CONNECT_TIMEOUT_MS = 5000;

const page = byId("console").dataset;
const name = crypto.getRandomValues(new Uint32Array(3)).join("-");
let timers = [];

/** Sends "change", and "ready" on each new connection. */
export const connection = Object.assign(new EventTarget(), {
  /** The order and the state have come over the present connection. */
  ready: false,
  /** The last state is recent. */
  inTouch: false,
  /** Why the server does not let this page in, if so. */
  refusal: null,
});

function change(values) {
  Object.assign(connection, values).dispatchEvent(new Event("change"));
}

const shutOut = (refusal) => change({ refusal, inTouch: false });

// WebSocket only: long polling cannot carry the burst of audio after an outage.
const options = { transports: ["websocket"], timeout: CONNECT_TIMEOUT_MS };
export const socket = connect("/console", (give) => give({ course: Number(page.course), csrf: page.csrf, name }), shutOut, options);

function expectState() {
  timers.forEach(clearTimeout);
  timers = [setTimeout(() => change({ inTouch: false }), STALE_MS), setTimeout(() => socket.disconnect().connect(), RECONNECT_MS)];
}

socket.io.on("open", expectState);
socket.io.on("close", () => timers.forEach(clearTimeout));
socket.on("state", () => {
  expectState();
  Object.assign(connection, { inTouch: true, refusal: null }); // whoever shows the state draws anyway
});
socket.on("connect", () =>
  socket.emit("ready", {}, () => {
    connection.ready = true;
    connection.dispatchEvent(new Event("ready"));
  }),
);
socket.on("disconnect", () => {
  socket.sendBuffer = []; // it would go out on the next connection, whatever has happened meanwhile
  change({ ready: false, inTouch: false });
});
socket.on("dismissed", ({ reason }) => shutOut(reason));

// A sign-in in another tab makes this page's token void. A reload would discard the audio that it holds.
poll(
  () => !socket.active && location.pathname,
  (fresh) => {
    if (!fresh || socket.active) return;
    for (const field of document.getElementsByName("csrf_token")) field.value = fresh.csrf;
    for (const holder of document.querySelectorAll("[data-csrf]")) holder.dataset.csrf = fresh.csrf;
    socket.connect();
  },
);
