// The editor's page: it keeps the rows current, and turns keys and buttons into actions.
import { duration } from "../live/time.js";
import { _, byId, element, setText } from "../page.js";
import { cellAt, cells, current, restore, revert, save, unsaved } from "./editor/cells.js";
import { openCut, showRequests, tick } from "./editor/cutting.js";
import { acceptFirst, nextFlagged, showFlags } from "./editor/flags.js";
import { openTerm } from "./editor/glossary.js";
import { drawRows } from "./editor/rows.js";
import { base, list, rowById, rowOf, say, sheet } from "./editor/sheet.js";

const EVERY_MS = 1500;
const menu = byId("language");
const player = byId("player");
let [cursor, stamp, asked, timer] = ["", "", 0];
let wanted = new URLSearchParams(location.search).get("lang") ?? "";
let heardCuts = 0;

async function refresh() {
  clearTimeout(timer);
  const turn = ++asked;
  const options = { headers: { Accept: "application/json" }, redirect: "manual" };
  const response = await fetch(`${base}/lines?${new URLSearchParams({ lang: wanted, cursor, stamp })}`, options).catch(() => null);
  const answer = (await response?.json().catch(() => null)) ?? { error: _("There is no connection to the server. Try again in a moment.") };
  if (turn !== asked) return; // it left before a save, and would bring the old text back
  timer = setTimeout(() => document.hidden || refresh(), EVERY_MS);
  byId("offline").hidden = !answer.error;
  if (response?.type === "opaqueredirect") return shutOut(_("You are signed out. Copy what is not saved, then reload the page."), true);
  if ([403, 404].includes(response?.status)) return shutOut(_("This lecture has been deleted, or you may no longer edit it."));
  if (answer.error) return setText(byId("offline"), answer.error);
  const follows = answer.running && !list.contains(document.activeElement) && scrollY + innerHeight > document.body.scrollHeight - 40;
  const first = !list.childElementCount;
  ({ cursor, stamp } = answer);
  if (answer.whole) keepOnly(answer.rows.map(({ id }) => rowById(id)));
  drawRows(answer.rows, wanted);
  if (answer.flags) showFlags(answer.flags);
  showRequests(answer.requests, answer.cuts.length > 0);
  showLanguages(answer.languages);
  showAudio(answer);
  byId("running").hidden = !answer.running;
  byId("no-lines").hidden = list.childElementCount > 0;
  if (first && location.hash) goToLink();
  else if (follows && answer.rows.length) scrollTo(0, document.body.scrollHeight);
}

/** The dialogs quote lines too. */
function keepOnly(rows) {
  const staying = new Set(rows);
  const gone = [...list.children].filter((row) => !staying.has(row));
  if (!gone.length) return;
  for (const row of gone) row.remove();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  byId("term-line").replaceChildren();
}

/** A page that is refused cannot learn what has been erased, so it shows nothing. */
function shutOut(cause, keepsUnsaved = false) {
  [cursor, stamp] = ["", ""];
  keepOnly(keepsUnsaved ? cells().filter(unsaved).map(rowOf) : []);
  showFlags([]);
  showRequests([], false);
  showAudio({ playable: false, cuts: [] });
  byId("running").hidden = true;
  say("");
  setText(byId("offline"), cause);
}

function showLanguages(languages) {
  const missing = languages.filter(([code]) => ![...menu.options].some(({ value }) => value === code));
  menu.append(...missing.map(([value, name]) => element("option", { value }, name)));
  menu.value = wanted;
}

function showAudio({ playable, cuts }) {
  setText(byId("cuts-made"), cuts.length ? _("Cut so far: %(spans)s", { spans: cuts.map((span) => span.map(duration).join("–")).join(", ") }) : "");
  if (!player) return;
  player.hidden = byId("play").hidden = !playable;
  if (!playable) player.pause();
  else if (!player.src || heardCuts !== cuts.length) player.src = `${player.dataset.url}?cuts=${(heardCuts = cuts.length)}`;
}

function play() {
  const row = current() && rowOf(current());
  if (!player || player.hidden || !row) return;
  if (!player.paused) return player.pause();
  player.currentTime = row.dataset.start;
  player.ontimeupdate = () => player.currentTime > row.dataset.end && player.pause();
  player.onpause = () => (player.ontimeupdate = null);
  player.play();
}

function goToLink() {
  const row = byId(location.hash.slice(1));
  row?.scrollIntoView({ block: "center" });
  row?.querySelector(".cell")?.focus();
}

function move(cell, step) {
  const next = cellAt(cell, step);
  if (next) next.focus();
  else save(cell);
}

const ACTIONS = {
  KeyN: nextFlagged,
  KeyA: () => acceptFirst(current()),
  KeyR: () => restore(current()),
  KeyG: () => openTerm(current()),
  KeyP: play,
  KeyX: () => current() && tick(rowOf(current())),
  KeyC: openCut,
};

addEventListener("keydown", (event) => {
  if (event.isComposing || document.querySelector("dialog[open]")) return;
  const cell = event.target.closest(".cell");
  const alt = event.altKey && !event.ctrlKey && !event.metaKey;
  if (alt && ACTIONS[event.code]) ACTIONS[event.code]();
  else if (cell && event.key === "Enter") move(cell, event.shiftKey ? -1 : 1);
  else if (cell && alt && ["ArrowUp", "ArrowDown"].includes(event.key)) move(cell, event.key === "ArrowUp" ? -1 : 1);
  else if (cell && event.key === "Escape") revert(cell);
  else return;
  event.preventDefault();
});

for (const button of document.querySelectorAll("[data-key]")) {
  button.onmousedown = (event) => event.preventDefault(); // the caret and the selection stay in the line
  button.onclick = () => ACTIONS[button.dataset.key]();
}
for (const button of document.querySelectorAll("dialog [data-close]")) button.onclick = () => button.closest("dialog").close();

menu.onchange = async () => {
  const chosen = menu.value;
  await Promise.all(cells().filter(unsaved).map(save));
  if (cells().some(unsaved)) {
    menu.value = wanted;
    return say(_("A line is not saved yet."), true);
  }
  [wanted, cursor] = [chosen, ""];
  history.replaceState(null, "", `${location.pathname}?${new URLSearchParams({ lang: wanted })}`);
  refresh();
};
byId("only-flagged").onchange = ({ target }) => list.classList.toggle("only-flagged", target.checked);
sheet.addEventListener("edited", () => {
  stamp = "";
  refresh();
});
addEventListener("hashchange", goToLink);
addEventListener("beforeunload", (event) => cells().some(unsaved) && event.preventDefault());
document.addEventListener("visibilitychange", () => document.hidden || refresh());
refresh();
