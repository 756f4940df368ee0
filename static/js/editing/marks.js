// Draws highlights and notes on the lines, live and in the archive, and opens a line's menu.
import { _, byId, element, setText, stored } from "../page.js";
import { loadScript } from "../request.js";
import { requoteLines } from "./notes.js";

const STEPS = { ArrowUp: "previousElementSibling", ArrowDown: "nextElementSibling" };
const list = byId("lines");
const buttonOf = (row) => row?.querySelector(".line-button");

/** `source` has the `lines` and their event. `lecture()` gives `{ id, startedAt }`. */
export function markLines(source, lecture, tapOpens) {
  const marks = () => stored.get(`notes.${lecture().id}`)?.lines ?? {};
  const draw = (ids) => {
    const own = marks();
    for (const row of list.children) if (!ids || ids.has(Number(row.dataset.id)) || !buttonOf(row)) drawRow(row, own[row.dataset.id]);
  };
  new MutationObserver(() => {
    draw(new Set());
    // The menu quotes its line, and would store it again.
    if (!list.querySelector(".chosen") && byId("line-menu").matches(":popover-open")) byId("line-menu").hidePopover();
  }).observe(list, { childList: true });
  addEventListener("storage", () => draw());
  draw();
  source.addEventListener("lines", ({ detail }) => {
    const own = marks();
    const ids = [...detail.ids].filter((id) => own[id]);
    if (ids.length) requoteLines(lecture().id, source.lines, ids);
  });

  // A tap that closes a card or ends a selection is not meant for the line.
  let busy;
  const selects = () => !getSelection().isCollapsed;
  addEventListener("pointerdown", () => (busy = selects() || document.querySelector(":popover-open")), true);
  list.addEventListener("click", async ({ target }) => {
    const row = target.closest(".line");
    const tapped = tapOpens() && !busy && !selects() && !target.closest("a, button, .term");
    if (!row || !(tapped || target.closest(".line-button, .own-note"))) return;
    const menu = await loadScript("editing/menu.js");
    const line = source.lines.get(Number(row.dataset.id));
    if (row.isConnected) menu?.openMenu(lecture(), line, row, () => draw(new Set([line.id])));
  });

  // The buttons are one stop for Tab, at a line in view. Arrows lead to the others.
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (key === "Tab") {
      list.querySelector(".line-button[tabindex='0']")?.setAttribute("tabindex", -1);
      const row = target.closest(".line") ?? [...list.children].findLast((each) => each.getBoundingClientRect().top < innerHeight * 0.7);
      buttonOf(row)?.setAttribute("tabindex", 0);
    } else if (STEPS[key] && target.matches(".line-button")) {
      event.preventDefault();
      buttonOf(target.parentElement[STEPS[key]])?.focus();
    }
  });
}

function drawRow(row, { highlight = false, note } = {}) {
  const button = buttonOf(row) ?? row.appendChild(element("button", { className: "line-button", tabIndex: -1, ariaHasPopup: "dialog" }));
  const time = row.firstChild.textContent;
  button.ariaLabel = highlight ? _("Highlighted line at %(time)s", { time }) : _("Line at %(time)s", { time });
  row.classList.toggle("highlighted", highlight);
  const shown = row.querySelector(".own-note");
  if (note) setText(shown ?? row.appendChild(element("div", { className: "own-note", role: "note", dir: "auto" })), note);
  else shown?.remove();
}
