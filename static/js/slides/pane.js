// The slides beside the text. They follow the lecture until the student pages on their own.
import { _, byId, element, languageName, locale, setText, stored } from "../page.js";
import { get } from "../request.js";
import { loadStyles } from "../styles.js";

const ASK_AGAIN_MS = 1500;
const RETRY_MS = 15_000;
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
let ahead = 0;
/** By address, the server's answer: `{ text }`, `{ error }`, or `{}` while it is awaited. */
const texts = new Map();

await loadStyles("slides.css");

const textAddress = (page, language) => `${base}/${lecturer.deck.id}/${page}?lang=${language}`;

/** `state` has `deck`, `page`, `by_speech` and perhaps the page's `text`. */
export function show(state) {
  if (state.deck?.id !== lecturer.deck?.id) ownPage = null;
  lecturer = state;
  if ("text" in state) texts.set(textAddress(state.page, state.deck.lang), { text: state.text });
  draw();
}

/** What is known now. The pane is drawn again when that changes. */
function textOf(page, language) {
  const address = textAddress(page, language);
  if (!texts.has(address)) {
    texts.set(address, {});
    fetchText(address);
  }
  return texts.get(address);
}

async function fetchText(address) {
  const answer = await get(address);
  texts.set(address, answer);
  if (answer.error || answer.text === null) {
    setTimeout(() => texts.get(address) === answer && texts.delete(address) && draw(), answer.error ? RETRY_MS : ASK_AGAIN_MS);
  }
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
  const { text } = textOf(page, deck.lang);
  setText(byId("slide-title"), text?.split("\n")[0] ?? "");
  if (!isOpen) return;
  const address = `${base}/${deck.id}/${page}.webp`;
  if (picture.getAttribute("src") !== address) {
    picture.src = picture.parentElement.href = address;
    clearTimeout(ahead);
    if (page < deck.pages) ahead = setTimeout(() => (new Image().src = `${base}/${deck.id}/${page + 1}.webp`), Math.random() * SPREAD_MS);
  }
  Object.assign(picture, { alt: text || name, lang: text ? deck.lang : locale });
  picture.style.aspectRatio = deck.ratio;
  byId("slide-previous").ariaDisabled = page === 1;
  byId("slide-next").ariaDisabled = page === deck.pages;
  byId("slide-return").hidden = ownPage === null;
  setText(byId("slide-return"), _("Back to slide %(page)s", { page: lecturer.page }));
  byId("slide-guess").hidden = ownPage !== null || !lecturer.by_speech;
  setText(byId("slide-text-toggle"), translates ? _("Translate") : _("As text"));
  byId("slide-text-toggle").ariaPressed = showsText;
  byId("slide-text").hidden = !showsText;
  if (showsText) showText(page, translates ? lang : deck.lang);
}

function showText(page, language) {
  const box = byId("slide-text");
  const { text, error } = textOf(page, language);
  const awaited = language === lecturer.deck.lang ? "…" : _("Translating into %(language)s…", { language: languageName(language) });
  const shown = text || error || (text === "" ? _("This slide has no text.") : awaited);
  if (box.dataset.shown === shown) return;
  box.dataset.shown = shown;
  const lines = shown.split("\n").map((line) => element("p", text ? { lang: language, dir: "auto" } : { className: "muted" }, line));
  box.replaceChildren(...lines);
  box.scrollTop = 0;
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
