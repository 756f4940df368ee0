// The scrolling list of lines. It follows the newest one until the reader scrolls up, then holds still.
import { _, byId, element, setText } from "../page.js";
import { isBlank, paragraph, translationOf } from "./text.js";
import { duration } from "./time.js";

// Lines beyond this many leave the page while it follows, and come back on scrolling up.
const MOST_LINES = 300;
const calm = matchMedia("(prefers-reduced-motion: reduce)");

export class Transcript {
  following = true;
  #show = "both";
  #rows = new Map();
  #leftOff = null;
  #top = 0;
  #loading = false;
  #captions = new WeakMap();
  #scroller = byId("scroller");
  #list = byId("lines");

  constructor(feed) {
    this.feed = feed;
    feed.addEventListener("lines", ({ detail }) => this.#update(detail.ids, Boolean(detail.caption)));
    feed.addEventListener("reset", () => {
      this.#rows.clear();
      this.#list.replaceChildren();
      this.#list.style.minHeight = "";
      this.follow();
    });
    this.#scroller.addEventListener("scroll", () => this.#scrolled(), { passive: true });
    new ResizeObserver(() => this.redraw(this.#show, [])).observe(this.#scroller);
    byId("earlier").onclick = () => {
      this.hold();
      feed.loadEarlier();
    };
    byId("to-live").onclick = () => {
      this.follow();
      this.#scroller.focus();
    };
  }

  /** Stops scrolling, as when the reader scrolls up. */
  hold() {
    this.#setFollowing(false);
  }

  follow() {
    this.#setFollowing(true);
    this.#update([], false);
  }

  get isEmpty() {
    return !this.#rows.size;
  }

  /** After a change of what is shown, or of its size, which `change` makes. */
  redraw(show, ids = [...this.feed.lines.keys()], change = () => {}) {
    this.#update(ids, false, () => {
      change();
      this.#show = show;
      this.#list.classList.toggle("both", show === "both");
      this.#list.style.minHeight = "";
    });
  }

  /** Draws every line anew, after a highlighter has changed its mind. */
  refresh() {
    this.#captions = new WeakMap();
    this.redraw(this.#show);
  }

  /** The last line that the reader can see now. */
  lastInView() {
    return this.following ? this.feed.newest : Number(this.#rowAt(this.#scroller.clientHeight)?.dataset.id ?? -1);
  }

  markLeftOff(id) {
    const changed = [this.#leftOff, (this.#leftOff = id)];
    this.#update(changed, false);
  }

  isAboveView(id) {
    const row = this.#rows.get(id);
    return row ? row.offsetTop < this.#scroller.scrollTop : id < this.feed.first;
  }

  async scrollTo(id) {
    this.#setFollowing(false);
    while (id < this.feed.first && (await this.feed.loadEarlier()));
    [...this.#list.children].find((row) => row.dataset.id >= id)?.scrollIntoView({ block: "center" });
    this.#scroller.focus();
  }

  #update(ids, smoothly, change) {
    const scroller = this.#scroller;
    const anchor = this.#rowAt(scroller.clientHeight / 3);
    const anchorTop = anchor && anchor.offsetTop - scroller.scrollTop;
    change?.();
    for (const id of ids) this.#draw(id);
    if (this.following && this.#rows.size > MOST_LINES + 50) this.#trim();
    this.#list.querySelector(".newest")?.classList.remove("newest");
    this.#list.lastElementChild?.classList.add("newest");
    byId("earlier").hidden = !this.feed.first || !this.feed.status?.lecture;
    // Whatever changed above, the row that the reader is likely looking at stays where it is.
    const shift = anchor?.isConnected ? anchor.offsetTop - scroller.scrollTop - anchorTop : 0;
    if (Math.abs(shift) >= 1) scroller.scrollTop += shift;
    if (this.following) {
      // The list never gets shorter, or tentative words that come and go would rock the page.
      this.#list.style.minHeight = `${this.#list.offsetHeight}px`;
      const near = scroller.scrollHeight - scroller.scrollTop < 2 * scroller.clientHeight;
      const glide = smoothly && near && !calm.matches && !document.hidden;
      scroller.scrollTo({ top: scroller.scrollHeight, behavior: glide ? "smooth" : "instant" });
    }
    if (this.following || shift) this.#top = scroller.scrollTop;
  }

  #draw(id) {
    const line = this.feed.lines.get(id);
    if (!line || isBlank(line) || (this.#show === "transcript" && !line.spoken)) return this.#remove(id);
    const row = this.#rows.get(id) ?? this.#insert(id);
    const [time, spoken, translated] = row.children;
    setText(time, duration((line.spoken ?? line.translated).start));
    this.#fill(spoken, this.#show === "translation" ? null : line.spoken, "spoken");
    this.#fill(translated, { both: line.translated, translation: translationOf(line, this.feed) }[this.#show], "translated");
    if (row.classList.toggle("left-off", id === this.#leftOff)) row.dataset.note = _("You last looked here");
  }

  /** Leaves unchanged text alone, which the reader may have selected. */
  #fill(cell, caption, side) {
    if (this.#captions.has(cell) && this.#captions.get(cell) === caption) return;
    const fresh = paragraph(caption, side);
    this.#captions.set(fresh, caption);
    cell.replaceWith(fresh);
  }

  #insert(id) {
    const row = element("li", { className: "line" }, element("time"), element("p"), element("p"));
    row.dataset.id = id;
    const last = this.#list.lastElementChild;
    const next = last?.dataset.id > id ? [...this.#list.children].find((other) => other.dataset.id > id) : null;
    this.#rows.set(id, this.#list.insertBefore(row, next));
    return row;
  }

  #remove(id) {
    this.#rows.get(id)?.remove();
    this.#rows.delete(id);
  }

  #trim() {
    while (this.#rows.size > MOST_LINES) this.#remove(Number(this.#list.firstElementChild.dataset.id));
    this.feed.forgetBefore(Number(this.#list.firstElementChild.dataset.id));
    this.#list.style.minHeight = "";
  }

  /** The first row that reaches below `y` pixels from the top of the view, or else the last. */
  #rowAt(y) {
    const rows = this.#list.children;
    let [low, high] = [0, rows.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (rows[middle].offsetTop + rows[middle].offsetHeight > this.#scroller.scrollTop + y) high = middle;
      else low = middle + 1;
    }
    return rows[low];
  }

  #scrolled() {
    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    if (scrollHeight - scrollTop - clientHeight < 4) this.#setFollowing(true);
    else if (scrollTop < this.#top) this.#setFollowing(false);
    this.#top = scrollTop;
    if (!this.following && scrollTop < clientHeight) this.#loadEarlier();
  }

  async #loadEarlier() {
    if (this.#loading) return;
    this.#loading = true;
    await this.feed.loadEarlier();
    this.#loading = false;
  }

  #setFollowing(following) {
    this.following = following;
    byId("to-live").hidden = following;
  }
}
