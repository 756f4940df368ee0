// A kept lecture's page. Other features import `lecture` from here.
import { automaticNote } from "../live/honesty.js";
import { ownLanguages } from "../live/languages.js";
import { _, byId, languageOf, setText, stored } from "../page.js";
import { openDownload } from "./download.js";
import { KeptLecture } from "./kept.js";
import { Player } from "./player.js";
import { Rows } from "./rows.js";

export const lecture = new KeptLecture(Number(document.body.dataset.lecture), document.body.dataset.lines);

const rows = new Rows(lecture);
const player = new Player(lecture, rows);
Object.assign(lecture, { redraw: () => rows.redraw(), seek: (seconds) => player.seek(seconds), isPlaying: () => player.isPlaying });

const menu = byId("language");
const radios = [...document.querySelectorAll("footer [name=show]")];
const offered = [...menu.options].map((option) => option.value);
const linked = new URLSearchParams(location.search);
const linkedLine = () => Number(location.hash.match(/^#l(\d+)$/)?.[1] ?? NaN);

/** As the link says, or as this student last read. Nothing is translated for one who never chose. */
function firstChoice() {
  const lang = languageOf(linked.get("lang")) ?? stored.get("lang");
  const liked = [lang, ...ownLanguages, "de", ...offered];
  const views = offered.includes(lang) ? [linked.get("show"), !linked.has("lang") && stored.get("show"), "both"] : [];
  const show = views.find((name) => radios.some((radio) => radio.value === name)) ?? "transcript";
  return { lang: liked.find((code) => offered.includes(code)), show };
}

const wish = firstChoice();

function applyWish() {
  menu.value = wish.lang;
  radios.find((radio) => radio.value === wish.show).checked = true;
  rows.redraw(wish.show);
  lecture.choose(wish.show === "transcript" ? null : wish.lang);
  const note = automaticNote(wish.show === "transcript" ? null : wish.lang, menu.dataset.weak.split(" "));
  if (byId("automatic")) setText(byId("automatic"), note);
  // So that the address, and with it each sentence's link, opens the same view.
  const search = wish.show === "transcript" ? "" : `?${new URLSearchParams(wish)}`;
  history.replaceState(null, "", location.pathname + search + location.hash);
}

function choose(changes) {
  Object.assign(wish, { lang: menu.value }, changes);
  for (const [name, value] of Object.entries(wish)) stored.set(name, value);
  applyWish();
}

function showStatus() {
  const { error, missing, stuck, fetched } = lecture.status;
  const working = fetched === undefined ? _("Translating…") : _("The server is fetching the translator…");
  const waiting = stuck ? _("Translation is not available at the moment.") : working;
  setText(byId("progress"), error ?? (missing ? waiting : ""));
  byId("progress").dataset.count = !error && missing && !stuck ? ` ${fetched ?? Math.floor(100 - (100 * missing) / lecture.lines.size)}%` : "";
}

function goToLink() {
  const row = rows.from(linkedLine());
  if (!row) return;
  rows.list.querySelector(".linked")?.classList.remove("linked");
  row.classList.add("linked");
  row.tabIndex = -1;
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "center" });
  player.seek(Number(row.dataset.start));
}

rows.list.addEventListener("click", ({ target }) => {
  const row = target.closest(".line");
  if (!row || target.closest("a, button, input, textarea, .term, .own-note") || !getSelection().isCollapsed) return;
  player.seek(Number(row.dataset.start), true);
});
lecture.addEventListener("status", showStatus);
lecture.addEventListener("lines", goToLink, { once: true });
addEventListener("hashchange", goToLink);
menu.onchange = () => choose({ show: wish.show === "transcript" ? "both" : wish.show });
for (const radio of radios) radio.onchange = () => choose({ show: radio.value });
byId("open-download")?.addEventListener("click", () => openDownload(lecture, wish.show));
byId("open-manage")?.addEventListener("click", () => byId("manage").showModal());

if (linkedLine()) lecture.position = { id: linkedLine(), seconds: null };
applyWish();
