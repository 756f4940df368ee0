// What the console has asked for, from the press until the server has answered.
// Each is sent again on every new connection. Its payload lets the server tell a repeat or a late one.
import { _ } from "../page.js";
import { connection, socket } from "./connection.js";

/** These switch a microphone on, which nobody expects any more after a while. */
const LAPSING = ["start", "claim", "resume"];
const LAPSE_MS = 60_000;

export class Wishes {
  #pending = new Map();

  constructor(onAnswer) {
    this.onAnswer = onAnswer;
    // After the order, so the audio from before a pause goes first.
    connection.addEventListener("ready", () => this.#pending.forEach((wish) => this.#send(wish)));
    socket.on("state", ({ running, status }) => {
      const applies = { start: !running, resume: status.state === "paused" };
      for (const event of this.#pending.keys()) if (!(applies[event] ?? running)) this.drop(event);
    });
  }

  /** The payload of an event that is not answered yet. */
  pending(event) {
    return this.#pending.get(event)?.payload;
  }

  make(event, payload) {
    const wish = { event, payload, madeAt: Date.now() };
    this.#pending.set(event, wish);
    if (connection.ready) this.#send(wish);
  }

  drop(event) {
    this.#pending.delete(event);
  }

  #send(wish) {
    const settle = (answer) => {
      if (this.#pending.get(wish.event) !== wish) return;
      this.drop(wish.event);
      this.onAnswer(answer, wish);
    };
    if (LAPSING.includes(wish.event) && Date.now() - wish.madeAt > LAPSE_MS) {
      settle({ error: _("The connection was away too long to switch a microphone on now. Try again.") });
    } else {
      socket.emit(wish.event, wish.payload, settle);
    }
  }
}
