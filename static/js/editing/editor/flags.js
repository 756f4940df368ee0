// Readers' flags and suggestions, below their line.
import { _, byId, element, languageName, setText } from "../../page.js";
import { current } from "./cells.js";
import { showRenewed } from "./renewed.js";
import { button, list, rowById, rowOf, say, send } from "./sheet.js";

const drawn = new WeakMap();

export function showFlags(flags) {
  const byRow = new Map([...list.querySelectorAll(".flagged")].map((row) => [row, []]));
  for (const flag of flags) {
    const row = rowById(flag.line_id);
    if (row) byRow.set(row, [...(byRow.get(row) ?? []), flag]);
  }
  for (const [row, own] of byRow) {
    row.classList.toggle("flagged", own.length > 0);
    if (drawn.get(row) !== JSON.stringify(own)) row.querySelector(".flags").replaceChildren(...own.map(block));
    drawn.set(row, JSON.stringify(own));
  }
  setText(byId("flag-count"), String(list.querySelectorAll(".flagged").length));
}

export function nextFlagged() {
  const flagged = [...list.querySelectorAll(".flagged")];
  const after = Number(current() ? rowOf(current()).dataset.id : -1);
  const row = flagged.find((each) => each.dataset.id > after) ?? flagged[0];
  if (!row) return say(_("No line is flagged."));
  row.scrollIntoView({ block: "center" });
  (row.querySelector(`.cell[lang="${row.querySelector(".flag").dataset.lang}"]`) ?? row.querySelector(".cell")).focus();
}

export function acceptFirst(cell) {
  const row = cell && rowOf(cell);
  (row?.querySelector(`.flag[data-lang="${cell.lang}"] .primary`) ?? row?.querySelector(".flag .primary"))?.click();
}

function block({ line_id, lang, source, count, text, suggestions }) {
  async function decide(path, values) {
    const row = rowById(line_id);
    if (row.querySelector(".flags").contains(document.activeElement)) row.querySelector(".cell").focus({ preventScroll: true });
    const { error, renewed } = await send(`lines/${line_id}${path}`, { lang, ...values });
    showRenewed(line_id, renewed);
    say(error ?? _("Saved."), error);
  }
  const language = languageName(lang);
  const title = source ? _("Flags on the translation (%(language)s): %(count)s", { language, count }) : _("Flags on the transcript: %(count)s", { count });
  const offers = suggestions.map((each) =>
    element(
      "div",
      { className: "offer" },
      element("span", { lang, dir: "auto" }, each.text, ...(each.count > 1 ? [element("small", {}, ` ×${each.count}`)] : [])),
      button(_("Accept"), () => decide("", { text: each.text, seen: text }), "primary"),
    ),
  );
  const made = element(
    "div",
    { className: "flag" },
    element("div", { className: "offer" }, element("strong", {}, title), button(_("Dismiss"), () => decide("/dismiss"))),
    ...(source ? [element("p", { className: "muted", lang, dir: "auto" }, text)] : []),
    ...offers,
  );
  made.dataset.lang = lang;
  return made;
}
