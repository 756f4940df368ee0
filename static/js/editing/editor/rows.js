// The editor's lines: each with its time, the words as spoken, and one translation.
import { remark } from "../../live/text.js";
import { duration } from "../../live/time.js";
import { _, element, languageName, setText } from "../../page.js";
import { newCell, show } from "./cells.js";
import { list, rowById } from "./sheet.js";

export function drawRows(rows, lang) {
  list.classList.toggle("both", Boolean(lang));
  for (const line of rows) {
    if (line.cut) {
      rowById(line.id)?.remove();
      continue;
    }
    const row = rowById(line.id) ?? insert(line.id);
    const time = duration(line.start);
    Object.assign(row.dataset, { start: line.start, end: line.end });
    setText(row.querySelector("time"), time);
    row.querySelector("[type=checkbox]")?.setAttribute("aria-label", _("Choose the line at %(time)s for a cut", { time }));
    fill(row.querySelector(".spoken"), line.spoken, time, line.mark ? remark(line.mark, line.spoken.lang) : "");
    const translatable = lang && lang !== line.spoken.lang && !line.mark;
    fill(row.querySelector(".translated"), translatable && (line.translated ?? { lang, text: "", machine: null }), time, _("Not translated yet"));
  }
}

function fill(side, version, time, placeholder) {
  if (!version) return side.replaceChildren();
  if (side.firstChild?.lang !== version.lang) side.replaceChildren(...newCell(version.lang));
  Object.assign(side.firstChild, { ariaLabel: `${time}, ${languageName(version.lang)}`, ariaPlaceholder: placeholder });
  show(side.firstChild, version);
}

function insert(id) {
  const box = "mayCut" in list.dataset ? [element("input", { type: "checkbox", tabIndex: -1 })] : [];
  const sides = ["spoken", "translated"].map((className) => element("div", { className }));
  const row = element("li", { id: `line-${id}` }, element("div", { className: "when" }, ...box, element("time")), ...sides, element("div", { className: "flags" }));
  row.dataset.id = id;
  return list.insertBefore(row, list.lastElementChild?.dataset.id > id ? [...list.children].find((other) => other.dataset.id > id) : null);
}
