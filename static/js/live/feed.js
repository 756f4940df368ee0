// A course's captions as one reader follows them: every line once, whatever the connection does.
import { connect } from "../socket.js";
import { setServerTime } from "./time.js";

const RETRY_MS = 3000;
const SPREAD_MS = 2000;
const REFUSED_RETRY_MS = 10_000;

/**
 * Events: `status`; `reset`, when all lines are gone; `lines`, with the `ids` that changed and, if
 * one has just arrived, its `caption`; `followed`, when whatever else the server pushes may have been
 * missed and should be fetched again; `refused`, when this browser may not read the course.
 */
export class Feed extends EventTarget {
  /** By id: `{ id, spoken, translated }`, the latter two being captions. */
  lines = new Map();
  first = 0;
  newest = -1;
  status = null;
  /** The last status that named the lecture whose lines these are. */
  lecture = null;
  /** Whether lines have left the page because their lecture's text is gone. */
  erased = false;
  online = false;
  refused = false;
  lang = null;
  /** Seconds, for `spoken` and `translated`. */
  delays = {};
  #transcript = true;
  #holdsKept;
  #seq = 0;
  #asked = 0;
  #following = false;

  /** Lines go when their lecture leaves the live log. A page that `holdsKept` ones must ask what becomes of them. */
  constructor(course, { holdsKept = false } = {}) {
    super();
    this.#holdsKept = holdsKept;
    const auth = { course, pass: document.body.dataset.pass };
    this.socket = connect("/read", auth, () => this.#refuse());
    this.socket.on("connect", () => this.#follow());
    this.socket.on("disconnect", () => {
      this.online = this.#following = false;
      this.#emit("status");
    });
    this.socket.on("status", (status) => this.#setStatus(status));
    this.socket.on("erased", ({ lecture }) => this.erase(lecture));
    this.socket.on("missed", () => this.#followIn(Math.random() * SPREAD_MS));
    this.socket.on("caption", (caption) => {
      // Until the answer to `follow` has come, a caption is part of that answer.
      if (!this.#following || caption.lecture !== this.#lectureId) return;
      this.#take([caption], caption);
    });
  }

  choose(lang, transcript) {
    if (lang === this.lang && transcript === this.#transcript) return;
    if (lang !== this.lang) {
      for (const line of this.lines.values()) line.translated = null;
      delete this.delays.translated;
    }
    [this.lang, this.#transcript, this.#seq] = [lang, transcript, 0];
    this.#follow();
  }

  loadEarlier() {
    const [asked, before] = [this.#asked, this.first];
    return new Promise((resolve) => {
      if (!this.#following || !before) return resolve(false);
      this.socket.timeout(10000).emit("history", { before }, (failure, answer) => {
        if (failure || answer.error || asked !== this.#asked || before !== this.first) return resolve(false);
        this.first = answer.first;
        this.#emit("lines", { ids: this.#merge(answer.captions) });
        resolve(true);
      });
    });
  }

  forgetBefore(id) {
    for (; this.first < id; this.first++) this.lines.delete(this.first);
  }

  erase(lectureId) {
    if (lectureId === this.#lectureId) this.#reset(null, 0, this.lines.size > 0);
  }

  get #lectureId() {
    return this.lecture?.lecture ?? null;
  }

  /** The code was renewed, or the course is gone. The browser may yet get the right in another tab. */
  #refuse() {
    this.refused = true;
    this.#reset(null, 0);
    this.#emit("refused");
    setTimeout(() => this.socket.connect(), REFUSED_RETRY_MS);
  }

  #follow() {
    const asked = ++this.#asked;
    this.#following = false;
    if (!this.socket.connected) return;
    const wish = { lang: this.lang, transcript: this.#transcript, lecture: this.#lectureId, first: this.first, after: this.#seq };
    this.socket.emit("follow", wish, (answer) => {
      if (asked !== this.#asked) return;
      if (answer.error) return this.#followIn(RETRY_MS);
      setServerTime(answer.now);
      const { lecture } = answer.status;
      if (lecture && (lecture !== this.#lectureId || answer.first !== wish.first)) this.#reset(answer.status, answer.first);
      this.online = this.#following = true;
      this.refused = false;
      this.#take(answer.captions);
      this.#setStatus(answer.status);
      this.#emit("followed");
    });
  }

  #followIn(ms) {
    const asked = ++this.#asked;
    this.#following = false;
    setTimeout(() => asked === this.#asked && this.#follow(), ms);
  }

  /** Not for `history`, whose `seq` can be ahead of captions that are still on their way. */
  #take(captions, caption) {
    for (const { seq } of captions) this.#seq = Math.max(this.#seq, seq);
    this.#emit("lines", { ids: this.#merge(captions), caption });
  }

  #reset(lecture, first, erased = false) {
    this.lines.clear();
    [this.lecture, this.first, this.erased, this.newest, this.#seq, this.delays] = [lecture, first, erased, -1, 0, {}];
    this.#emit("reset");
  }

  #setStatus(status) {
    this.status = status;
    if (status.lecture === this.#lectureId) this.lecture = status;
    else if (status.lecture) this.#follow();
    else if (this.lecture && !(this.#holdsKept && this.lecture.keep_text)) this.erase(this.#lectureId);
    this.#emit("status");
  }

  #merge(captions) {
    const ids = new Set();
    for (const caption of captions) {
      if (caption.id < this.first) continue;
      const line = this.lines.get(caption.id) ?? { id: caption.id };
      const side = caption.source ? "translated" : "spoken";
      if (line[side]?.seq >= caption.seq) continue;
      this.lines.set(caption.id, Object.assign(line, { [side]: caption }));
      this.newest = Math.max(this.newest, caption.id);
      this.delays[side] = caption.delay ?? this.delays[side];
      ids.add(caption.id);
    }
    return ids;
  }

  #emit(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}
