// Highlights the course's terms in the captions, and shows a tapped one in both languages.
import { feed, transcript, whenFollowed } from "../live/reader.js";
import { highlighters } from "../live/text.js";
import { _, byId, element, languageName, stored } from "../page.js";
import { findFacts, termFinder } from "./find.js";

// A hall full of pages does not ask for a changed glossary in the same instant.
const SPREAD_MS = 2000;

const card = byId("term-card");
const finders = new Map();
let glossary = { terms: [], endings: {} };
let loaded = "";

const redraw = () => transcript.refresh();

function setting(name, initial) {
  const input = document.querySelector(`#settings [name=${name}]`);
  input.checked = stored.get(name) ?? initial;
  input.oninput = () => {
    stored.set(name, input.checked);
    redraw();
  };
  return input;
}

const [showsTerms, showsFacts] = [setting("terms", true), setting("facts", false)];

function findTerms(text, lang) {
  if (!finders.has(lang)) finders.set(lang, termFinder(glossary.terms, lang, glossary.endings[lang]));
  return finders.get(lang)(text);
}

highlighters.push(
  ({ text, lang }) => (showsTerms.checked ? findTerms(text, lang) : []),
  ({ text, lang }) => (showsFacts.checked ? findFacts(text, lang) : []),
);

async function fetchText(path) {
  const response = await fetch(`${card.dataset.url}/${path}`).catch(() => null);
  return response?.ok ? response.text() : null;
}

async function load() {
  const text = await fetchText("spellings");
  if (!text || text === loaded) return;
  [loaded, glossary] = [text, JSON.parse(text)];
  finders.clear();
  redraw();
}

async function showTerm(tapped) {
  const term = glossary.terms[tapped.className.match(/term-(\d+)/)[1]];
  const line = feed.lines.get(Number(tapped.closest("[data-id]").dataset.id));
  const spoken = line.spoken?.lang ?? line.translated.source;
  const tappedIn = tapped.closest("[lang]").lang;
  const others = feed.lang && feed.lang !== spoken ? [feed.lang] : Object.keys(term).filter((lang) => lang !== "*");
  const rows = [...new Set([spoken, ...others])].map((lang) => ({
    lang,
    label: element("dt", {}, languageName(lang)),
    value: element("dd", { lang, dir: "auto" }, term[lang] ?? term["*"] ?? "…"),
  }));
  card.replaceChildren(element("dl", {}, ...rows.flatMap(({ label, value }) => [label, value])));
  if (!card.matches(":popover-open")) card.showPopover();
  place(tapped.getBoundingClientRect());
  for (const { lang, label, value } of rows.filter((row) => !(term[row.lang] ?? term["*"]))) {
    const answer = await fetchText(`suggestion?${new URLSearchParams({ text: term[tappedIn], from: tappedIn, to: lang })}`);
    value.textContent = JSON.parse(answer)?.text ?? "–";
    label.append(` · ${_("machine translation")}`);
  }
}

/** Above the term, where it hides only what has been read, unless there is no room. */
function place(near) {
  const top = near.top - card.offsetHeight - 8;
  card.style.top = `${top > 0 ? top : near.bottom + 8}px`;
  card.style.left = `${Math.max(8, Math.min(near.left, innerWidth - card.offsetWidth - 8))}px`;
}

byId("lines").addEventListener("click", ({ target }) => target.matches(".term") && showTerm(target));
feed.socket.on("glossary", () => setTimeout(load, Math.random() * SPREAD_MS));
whenFollowed(load);
