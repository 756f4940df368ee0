// The slides beside the text. They follow the lecture until the student pages on their own.
import { _, byId, element, languageName, setText, stored } from "../page.js";
import { get } from "../request.js";
import { loadStyles } from "../styles.js";

const ASK_AGAIN_MS = 1500;
// A hall full of pages does not fetch the next picture in the same instant.
const SPREAD_MS = 5000;

const pane = byId("slides");
const picture = byId("slide-picture");
const base = pane.dataset.url;
const isNarrow = matchMedia("(width < 56rem)").matches;
const openKey = isNarrow ? "slides-narrow" : "slides";

let lecturer = { deck: null };
/** The page that the student chose, or null while following. */
let ownPage = null;
let isOpen = stored.get(openKey) ?? !isNarrow;
let showsText = stored.get("slide-text") ?? false;
let lang = null;
let texts = null;
let asked = "";
let ahead = 0;
const translations = new Map();

await loadStyles("slides.css");

/** `state` has `deck`, `page` and `by_speech`. */
export async function show(state) {
  const isNew = state.deck?.id !== lecturer.deck?.id;
  lecturer = state;
  if (isNew) ownPage = texts = null;
  draw();
  if (!state.deck || texts) return;
  const answer = await get(`${base}/${state.deck.id}`);
  if (state.deck.id === lecturer.deck?.id) texts = answer.texts;
  draw();
}

export function readIn(language) {
  lang = language;
  draw();
}

function draw() {
  const { deck } = lecturer;
  pane.hidden = !deck;
  if (!deck) return;
  if (ownPage === lecturer.page) ownPage = null;
  const page = ownPage ?? lecturer.page;
  const name = _("Slide %(page)s of %(pages)s", { page, pages: deck.pages });
  const translates = lang && lang !== deck.lang;
  pane.classList.toggle("closed", !isOpen);
  byId("slides-toggle").ariaExpanded = isOpen;
  setText(byId("slide-name"), name);
  setText(byId("slide-title"), texts?.[page]?.split("\n")[0] ?? "");
  if (!isOpen) return;
  const address = `${base}/${deck.id}/${page}.webp`;
  if (picture.getAttribute("src") !== address) {
    picture.src = picture.parentElement.href = address;
    clearTimeout(ahead);
    if (page < deck.pages) ahead = setTimeout(() => (new Image().src = `${base}/${deck.id}/${page + 1}.webp`), Math.random() * SPREAD_MS);
  }
  Object.assign(picture, { alt: texts?.[page] || name, lang: texts?.[page] ? deck.lang : "" });
  picture.style.aspectRatio = deck.ratio;
  byId("slide-previous").ariaDisabled = page === 1;
  byId("slide-next").ariaDisabled = page === deck.pages;
  byId("slide-return").hidden = ownPage === null;
  setText(byId("slide-return"), _("Back to slide %(page)s", { page: lecturer.page }));
  byId("slide-guess").hidden = ownPage !== null || !lecturer.by_speech;
  setText(byId("slide-text-toggle"), translates ? _("Translate") : _("As text"));
  byId("slide-text-toggle").ariaPressed = showsText;
  byId("slide-text").hidden = !showsText;
  if (showsText && translates) showTranslation(`${base}/${deck.id}/${page}?lang=${lang}`);
  else if (showsText) showText(texts?.[page] ?? "", deck.lang);
}

function showText(text, language, note = "") {
  const box = byId("slide-text");
  const shown = text || note || _("This slide has no text.");
  asked = "";
  if (box.dataset.shown === shown) return;
  box.dataset.shown = shown;
  const lines = shown.split("\n").map((line) => element("p", text ? { lang: language, dir: "auto" } : { className: "muted" }, line));
  box.replaceChildren(...lines);
  box.scrollTop = 0;
}

async function showTranslation(address) {
  if (translations.has(address)) return showText(translations.get(address), lang);
  if (asked === address) return;
  showText("", lang, _("Translating into %(language)s…", { language: languageName(lang) }));
  asked = address;
  while (asked === address && isOpen && showsText) {
    const { text, error } = await get(address);
    if (asked !== address) return;
    if (error) return showText("", lang, error);
    if (text !== null) return showText(translations.set(address, text).get(address), lang);
    await new Promise((resolve) => setTimeout(resolve, ASK_AGAIN_MS));
  }
  if (asked === address) asked = "";
}

function leaf(by) {
  ownPage = Math.min(Math.max((ownPage ?? lecturer.page) + by, 1), lecturer.deck.pages);
  draw();
}

byId("slide-previous").onclick = () => leaf(-1);
byId("slide-next").onclick = () => leaf(1);
pane.onkeydown = ({ key, altKey }) => isOpen && !altKey && ["ArrowLeft", "ArrowRight"].includes(key) && leaf(key === "ArrowLeft" ? -1 : 1);
byId("slide-return").onclick = () => {
  leaf(lecturer.page - ownPage);
  byId("slide-next").focus();
};
byId("slides-toggle").onclick = () => {
  stored.set(openKey, (isOpen = !isOpen));
  draw();
};
byId("slide-text-toggle").onclick = () => {
  stored.set("slide-text", (showsText = !showsText));
  draw();
};
