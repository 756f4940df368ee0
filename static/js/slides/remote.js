// Turns the pages that students see, for the console and the presenter view.
import { get, post } from "../request.js";
import { connect } from "../socket.js";

/** Event: `change`. `state` has `running`, `lecture`, `deck`, `page`, `by_speech` and `decks`. */
export class Remote extends EventTarget {
  state = { deck: null, decks: [] };
  error = null;
  #url;
  #waiting = [];
  #busy = false;

  constructor(course) {
    super();
    this.#url = `/teach/${course}/slides`;
    this.picture = (deck, page) => `/c/${course}/slides/${deck}/${page}.webp`;
    // It follows no captions, and so is not counted as a reader.
    const socket = connect("/read", { course }, () => {});
    for (const event of ["connect", "missed", "slide"]) socket.on(event, () => this.refresh());
    addEventListener("focus", () => this.refresh());
  }

  refresh() {
    if (!this.#waiting.length) this.#ask(() => get(`${this.#url}/state`));
  }

  turn(deck, page, by_speech = false) {
    this.#ask(() => this.send(deck, page, by_speech));
  }

  /** At once, for a page that is closing. */
  send(deck, page, by_speech) {
    return post(`${this.#url}/${deck}/turn`, { page, by_speech });
  }

  choose(deck) {
    this.#ask(() => post(`${this.#url}/${deck}/show`, { for: "now" }));
  }

  /** One request at a time and only the newest after it, so that quick turns arrive in order. */
  async #ask(request) {
    this.#waiting = [request];
    if (this.#busy) return;
    this.#busy = true;
    let answer, error;
    while (this.#waiting.length) {
      answer = await this.#waiting.pop()();
      error ??= answer.error; // a lost turn must not pass unnoticed because a later request worked
    }
    this.#busy = false;
    this.error = error;
    if (!answer.error) this.state = answer;
    this.dispatchEvent(new Event("change"));
  }
}
