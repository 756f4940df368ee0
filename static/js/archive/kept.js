// A kept lecture's lines in one language, held current by asking for what has changed.
import { _ } from "../page.js";

const [CALM_MS, TRANSLATING_MS] = [5000, 1000];
const LINES_ABOVE = 6;

/**
 * Events: `lines`, with the `ids` that changed; `status`, after each answer; `language`, with `lang`.
 * The page adds `position` and `download`.
 */
export class KeptLecture extends EventTarget {
  /** By id: `{ id, spoken, translated }`, the latter two being captions. */
  lines = new Map();
  lang = null;
  /** The line being played or read, as `{ id, seconds }`. Translation begins there. */
  position = null;
  /** The last answer: `audio`, `missing` and `stuck`, or `error`. */
  status = {};
  isPlaying = () => false;
  #url;
  #version = null;
  #asked = 0;
  #timer;

  constructor(id, url) {
    super();
    [this.id, this.#url] = [id, url];
    document.addEventListener("visibilitychange", () => document.hidden || this.refresh());
  }

  choose(lang) {
    if (lang === this.lang && this.#asked) return;
    [this.lang, this.#version] = [lang, null];
    this.emit("language", { lang });
    this.refresh();
  }

  async refresh() {
    clearTimeout(this.#timer);
    const asked = ++this.#asked;
    const near = (this.position?.id ?? 0) - LINES_ABOVE;
    const wish = { lang: this.lang, since: this.#version, waiting: this.status.missing, near };
    const query = new URLSearchParams(Object.entries(wish).filter(([, value]) => (value ?? null) !== null));
    const options = { headers: { Accept: "application/json" }, redirect: "manual" };
    const response = await fetch(`${this.#url}?${query}`, options).catch(() => null);
    // The lecture was deleted, or this reader may no longer see it. The page itself says what to do.
    if ([403, 404].includes(response?.status) || response?.type === "opaqueredirect") return location.reload();
    const answer = (await response?.json().catch(() => null)) ?? { error: _("No connection. Trying again…") };
    if (asked !== this.#asked) return;
    this.status = answer.error ? { ...this.status, error: answer.error } : answer;
    if (!answer.error) this.#merge(answer);
    this.emit("status");
    // A hidden page asks only while it is being listened to, since a cut may have changed the audio.
    const again = () => (document.hidden && !this.isPlaying() ? null : this.refresh());
    this.#timer = setTimeout(again, answer.missing && !answer.stuck ? TRANSLATING_MS : CALM_MS);
  }

  emit(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }

  #merge({ version, whole, captions }) {
    this.#version = version;
    const ids = new Set(whole ? this.lines.keys() : []);
    if (whole) this.lines.clear();
    // A changed line comes whole, the spoken words first.
    for (const caption of captions) {
      ids.add(caption.id);
      if (caption.source) this.lines.get(caption.id).translated = caption;
      else if (caption.text || caption.mark) this.lines.set(caption.id, { id: caption.id, spoken: caption });
      else this.lines.delete(caption.id);
    }
    if (ids.size) this.emit("lines", { ids });
  }
}
