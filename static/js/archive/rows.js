// The lecture's lines on the page, in the same markup as the live ones.
import { _, byId, element } from "../page.js";
import { paragraph } from "../live/text.js";
import { duration } from "../live/time.js";

/** The last of `items`, which are in order, that `isBefore` holds for; or else the first. */
function lastWhere(items, isBefore) {
  let [low, high] = [0, items.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (isBefore(items[middle])) low = middle;
    else high = middle - 1;
  }
  return items[low];
}

export class Rows {
  list = byId("lines");
  #rows = new Map();
  #drawn = new WeakMap();
  #show = "transcript";
  #lecture;

  constructor(lecture) {
    this.#lecture = lecture;
    lecture.addEventListener("lines", ({ detail }) => this.#update(detail.ids));
  }

  redraw(show = this.#show) {
    this.#drawn = new WeakMap();
    this.#update(this.#lecture.lines.keys(), show);
  }

  /** The row of a line or, if that was cut, the next one. */
  from(id) {
    return [...this.list.children].find((row) => Number(row.dataset.id) >= id);
  }

  at(seconds) {
    return lastWhere(this.list.children, (row) => row.dataset.start <= seconds + 0.05);
  }

  /** Where the eye is likely to be: a third of the way down what the slides leave free. */
  beingRead() {
    const side = byId("side").getBoundingClientRect();
    const covered = side.right > this.list.getBoundingClientRect().right ? 0 : Math.max(side.bottom, 0);
    const y = covered + (innerHeight - covered) / 3;
    return scrollY ? lastWhere(this.list.children, (row) => row.getBoundingClientRect().top <= y) : this.list.children[0];
  }

  #update(ids, show = this.#show) {
    const anchor = scrollY && (this.list.querySelector(".linked:focus") ?? this.beingRead());
    const top = anchor && anchor.getBoundingClientRect().top;
    this.#show = show;
    this.list.classList.toggle("both", show === "both");
    for (const id of ids) this.#draw(id);
    // Translations arrive above, too. The row being read stays where it is.
    if (anchor?.isConnected) scrollBy({ top: anchor.getBoundingClientRect().top - top, behavior: "instant" });
  }

  #draw(id) {
    const line = this.#lecture.lines.get(id);
    if (!line) {
      this.#rows.get(id)?.remove();
      return this.#rows.delete(id);
    }
    const { spoken, translated } = line;
    const row = this.#rows.get(id) ?? this.#insert(id);
    const [time, first, second] = row.children;
    Object.assign(row.dataset, { start: spoken.start, end: spoken.end });
    time.firstChild.text = duration(spoken.start);
    // Until its translation has come, a line stands as it was spoken.
    this.#fill(first, this.#show === "translation" && translated ? null : spoken, "spoken");
    this.#fill(second, this.#show === "transcript" ? null : translated, "translated");
  }

  /** Leaves unchanged text alone, which the reader may have selected. */
  #fill(cell, caption, side) {
    const content = JSON.stringify(caption ?? null);
    if (this.#drawn.get(cell) === content) return;
    const fresh = paragraph(caption, side);
    this.#drawn.set(fresh, content);
    cell.replaceWith(fresh);
  }

  #insert(id) {
    const link = element("a", { href: `#l${id}`, title: _("Link to this sentence") });
    const row = element("li", { className: "line" }, element("time", {}, link), element("p"), element("p"));
    row.dataset.id = id;
    this.#rows.set(id, this.list.insertBefore(row, this.list.lastElementChild?.dataset.id > id ? this.from(id) : null));
    return row;
  }
}
