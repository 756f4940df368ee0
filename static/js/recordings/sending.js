// Sends a file in small parts, and goes on where it stopped when the network or the server comes back.

const RETRY_MS = 3000;
const NOT_THERE = [502, 503, 504];

export class Sending {
  /** "queued", "sending", "retrying" or "refused". */
  state = "queued";
  error = null;
  #stopped = new AbortController();

  /** `begun` is the server's answer when it was told of this file. */
  constructor(url, file, begun) {
    Object.assign(this, { url, file, received: begun.received, part: begun.part });
  }

  get active() {
    return this.state !== "refused" && !this.#stopped.signal.aborted;
  }

  stop() {
    this.#stopped.abort();
  }

  async run() {
    this.state = "sending";
    // At least one part, even an empty one: the server may have stopped just before it noted the last.
    let taken = false;
    while (this.active && !(taken && this.received >= this.file.size)) {
      const answer = await this.#sendPart();
      taken = answer?.received !== undefined;
      if (taken) Object.assign(this, { state: "sending", received: answer.received });
      else if (answer) Object.assign(this, { state: "refused", error: answer.error ?? null });
      else {
        this.state = "retrying";
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
    if (this.state !== "refused") this.stop();
  }

  /** Null if the server was not reached. */
  async #sendPart() {
    const body = await this.file.slice(this.received, this.received + this.part).arrayBuffer().catch(() => null);
    if (!body) return {}; // the file was moved or changed
    const response = await fetch(`${this.url}/${this.received}`, {
      method: "POST",
      headers: { Accept: "application/json", "X-CSRFToken": document.querySelector("[data-csrf]").dataset.csrf },
      body,
      signal: AbortSignal.any([this.#stopped.signal, AbortSignal.timeout(300_000)]),
    }).catch(() => null);
    if (!response || NOT_THERE.includes(response.status)) return null;
    return response.json().catch(() => ({}));
  }
}
