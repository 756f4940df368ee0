// The page of all notes in this browser, each lecture's as a file to save.
import { keepChecking } from "../archive/erased.js";
import { campusTime, duration } from "../live/time.js";
import { _, byId, element } from "../page.js";
import { dropErasedQuotes, editsOf, lectureIds, notebook, requote, revise } from "./notes.js";

const FIRST_ANSWER_MS = 2000;
const list = byId("notebooks");
const archived = new Set();
const drawn = new Map();

const heading = ({ title, startedAt }) => `${title}, ${campusTime(startedAt, list.dataset.timezone, { day: "numeric", month: "long", year: "numeric" })}`;

function quotesOf(book, { quotes }) {
  const known = Object.entries(quotes);
  const missing = book.erased ? _("[The lecture’s text has been deleted.]") : _("[This sentence was cut.]");
  return known.length ? known : [[document.documentElement.lang, missing]];
}

function asText(book) {
  const entries = Object.values(book.lines).map((line) => [
    `[${duration(line.start)}]${line.highlight ? " ★" : ""}`,
    ...quotesOf(book, line).map(([, text]) => text),
    ...(line.note ? [_("Note: %(text)s", { text: line.note })] : []),
  ]);
  return [[heading(book)], ...entries].map((lines) => `${lines.join("\n")}\n`).join("\n");
}

function save(id) {
  const book = notebook(id);
  const href = URL.createObjectURL(new Blob([asText(book)], { type: "text/plain;charset=utf-8" }));
  element("a", { href, download: `${heading(book).replace(/[^\p{L}\p{N}]+/gu, " ")}.txt` }).click();
}

function remove(id) {
  if (!confirm(_("Delete your notes on this lecture? There is no other copy."))) return;
  revise(id, (book) => (book.lines = {}));
  draw();
}

function entry(book, line) {
  const quotes = quotesOf(book, line).map(([lang, text]) => element("p", { lang, dir: "auto" }, text));
  const note = line.note ? [element("div", { className: "own-note", dir: "auto" }, line.note)] : [];
  return element("li", { className: line.highlight ? "highlighted" : "" }, element("small", { className: "number" }, duration(line.start)), ...quotes, ...note);
}

function card(id) {
  const book = notebook(id);
  const tools = [
    element("button", { className: "small primary", onclick: () => save(id) }, _("Save as a file")),
    ...(archived.has(id) && !book.erased ? [element("a", { className: "button small", href: `/c/${book.course}/lectures/${id}` }, _("Open the lecture"))] : []),
    element("button", { className: "small danger", onclick: () => remove(id) }, _("Delete")),
  ];
  return element(
    "section",
    { className: "card stack", id: `lecture-${id}` },
    element("div", { className: "row spread" }, element("h2", { dir: "auto" }, heading(book)), element("div", { className: "row screen-only" }, ...tools)),
    element("ol", { className: "plain divided" }, ...Object.values(book.lines).map((line) => entry(book, line))),
  );
}

/** Leaves an unchanged card alone, in which the reader may have selected text. */
function draw() {
  const ids = lectureIds().sort((a, b) => b - a);
  if (String(ids) !== String([...drawn.keys()])) {
    drawn.clear();
    list.replaceChildren();
  }
  for (const id of ids) {
    const content = JSON.stringify([notebook(id), archived.has(id)]);
    if (!drawn.has(id)) list.append(card(id));
    else if (drawn.get(id) !== content) byId(`lecture-${id}`).replaceWith(card(id));
    drawn.set(id, content);
  }
  byId("no-notes").hidden = ids.length > 0;
}

const check = () => dropErasedQuotes().then(draw);

// What has been erased does not show even once, unless the server is out of reach.
await Promise.race([check(), new Promise((resolve) => setTimeout(resolve, FIRST_ANSWER_MS))]);
addEventListener("storage", draw);
draw();
byId(location.hash.slice(1))?.scrollIntoView();
keepChecking(check);
for (const id of [...drawn.keys()].filter((id) => !notebook(id).erased)) {
  const edits = await editsOf(notebook(id).course, id);
  if (edits.error) continue;
  requote(id, edits.captions, edits.cuts);
  if (edits.archived) archived.add(id);
  draw();
}
