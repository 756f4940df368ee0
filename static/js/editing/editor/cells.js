// One line in one language, typed over in place. Leaving it saves it.
import { _, element } from "../../page.js";
import { showRenewed } from "./renewed.js";
import { button, list, rowOf, say, send } from "./sheet.js";

/** By cell: the `stored` version that its text started from, the `newest` one, and the save under way. */
const states = new WeakMap();
let last = null;

const typed = (cell) => cell.innerText.replace(/\s+/g, " ").trim();

export const cells = () => [...list.querySelectorAll(".cell")];
export const storedIn = (cell) => states.get(cell).stored;
export const unsaved = (cell) => states.get(cell).touched && typed(cell) !== storedIn(cell).text;

/** The cell that has the caret, or had it last. */
export const current = () => (last?.isConnected ? last : null);

/** The cell, and below it the place for the machine's version or for what went wrong. */
export function newCell(lang) {
  const cell = element("div", { className: "cell", contentEditable: "plaintext-only", role: "textbox", lang, dir: "auto", spellcheck: false });
  states.set(cell, {});
  return [cell, element("div", { className: "about" })];
}

/** What somebody has typed stays, with the version that they started from, so that saving finds the conflict. */
export function show(cell, version) {
  const state = states.get(cell);
  state.newest = version;
  if (state.saving || unsaved(cell)) return;
  state.stored = version;
  if (cell.textContent !== version.text) cell.textContent = version.text;
  state.touched = false;
  cell.classList.remove("failed");
  const machine = version.machine ? [`${_("Machine:")} `, element("span", { lang: version.lang, dir: "auto" }, version.machine)] : [];
  cell.nextSibling.replaceChildren(...machine);
}

export async function save(cell) {
  const state = states.get(cell);
  while (state.saving) await state.saving;
  if (!unsaved(cell)) return;
  const [text, id] = [typed(cell), rowOf(cell).dataset.id];
  if (!text) return fail(cell, _("A line cannot be empty. Esc brings its text back."));
  const answer = await (state.saving = send(`lines/${id}`, { lang: cell.lang, text, seen: state.stored.text }));
  state.saving = null;
  if (answer.current !== undefined) return conflict(cell, answer);
  if (answer.error) return fail(cell, answer.error, button(_("Try again"), () => save(cell)));
  state.stored = answer;
  state.touched = typed(cell) !== text;
  show(cell, answer);
  showRenewed(id, answer.renewed);
  say(_("Saved."));
}

export function revert(cell) {
  states.get(cell).touched = false;
  show(cell, states.get(cell).newest);
  caretToEnd(cell);
}

export function restore(cell) {
  if (!cell || !storedIn(cell).machine) return say(_("There is no machine version to go back to."), true);
  cell.textContent = storedIn(cell).machine;
  states.get(cell).touched = true;
  save(cell);
}

/** The cell of the same column in the next or the previous row that is shown. */
export function cellAt(cell, step) {
  const side = `.${cell.parentElement.className} .cell`;
  let row = rowOf(cell);
  do row = step > 0 ? row.nextElementSibling : row.previousElementSibling;
  while (row && !(row.offsetParent && row.querySelector(side)));
  return row?.querySelector(side);
}

function fail(cell, text, ...more) {
  cell.classList.add("failed");
  cell.nextSibling.replaceChildren(element("div", { className: "message error row", role: "alert" }, element("span", {}, text), ...more));
  say(_("A line is not saved yet."), true);
}

function conflict(cell, { error, current: text }) {
  const state = states.get(cell);
  state.newest = { ...state.newest, text };
  const theirs = state.newest;
  const keepMine = () => {
    state.stored = theirs;
    save(cell);
  };
  fail(cell, error, element("q", { lang: cell.lang, dir: "auto" }, text), button(_("Save mine"), keepMine), button(_("Keep this one"), () => revert(cell)));
}

function caretToEnd(cell) {
  if (cell === document.activeElement) getSelection().collapse(cell, cell.childNodes.length);
}

list.addEventListener("input", ({ target }) => target.matches(".cell") && (states.get(target).touched = true));
list.addEventListener("focusin", ({ target }) => {
  if (!target.matches(".cell")) return;
  last = target;
  if (!list.matches(":active")) target.scrollIntoView({ block: "nearest" });
});
// A line that failed waits for its buttons, which a second save would take from under the pointer.
list.addEventListener("focusout", ({ target, relatedTarget }) => target.matches(".cell") && !target.nextSibling.contains(relatedTarget) && document.hasFocus() && save(target));
