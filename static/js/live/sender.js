// Sends audio as the server orders, and keeps it until final lines cover it.
// docs/live-protocol.md describes the exchange.
import { RATE } from "./resampler.js";

const MOST_KEPT = 10 * 60 * RATE;

export class Sender {
  order = { lecture: null, capture: false };
  /** Set by a pause on this device, which holds even while the server cannot be told. */
  held = false;
  #chunks = [];
  #next = 0;
  #inTouch = false;
  #gapSince = null;

  constructor(socket) {
    this.socket = socket;
    socket.on("order", (order) => this.#obey(order));
    socket.on("disconnect", () => (this.#inTouch = false));
    socket.on("settled", ({ lecture, offset }) => lecture === this.order.lecture && this.#forgetBefore(offset));
  }

  /** The microphone has gone. The time until its next chunk is skipped, so that readers see a gap. */
  markGap() {
    this.#gapSince ??= performance.now();
  }

  push(samples) {
    if (this.#gapSince && this.order.capture) this.#next += Math.round(((performance.now() - this.#gapSince) / 1000) * RATE);
    this.#gapSince = null;
    if (!this.order.capture || this.held) return;
    const chunk = { offset: this.#next, end: (this.#next += samples.length), pcm: samples.buffer };
    this.#chunks.push(chunk);
    this.#forgetBefore(this.#next - MOST_KEPT);
    if (this.#inTouch) this.#send(chunk);
  }

  #obey(order) {
    if (order.lecture !== this.order.lecture) {
      [this.#chunks, this.#next, this.#gapSince] = [[], order.next, null];
    } else if (order.take !== this.order.take) {
      // Paused from another device while this one was out of touch: what is unsent may be private.
      if (this.order.capture) this.#chunks = this.#chunks.filter((chunk) => chunk.end <= order.offset);
      [this.#next, this.#gapSince] = [order.next, null];
    }
    [this.order, this.#inTouch] = [order, true];
    if (order.capture) for (const chunk of this.#chunks) if (chunk.end > order.offset) this.#send(chunk);
  }

  #send({ offset, pcm }) {
    // Socket.IO would queue it and send it on reconnecting, before the next order is known.
    if (this.socket.connected) this.socket.emit("audio", { run: this.order.run, offset, pcm });
  }

  #forgetBefore(offset) {
    while (this.#chunks[0]?.end <= offset) this.#chunks.shift();
  }
}
