// The page of all notes in this browser, each lecture's as a file to save.
import { campusTime, duration } from "../live/time.js";
import { _, byId, element } from "../page.js";
import { editsOf, lectureIds, notebook, requote, revise } from "./notes.js";

const list = byId("notebooks");
const archived = new Set();

const heading = ({ title, startedAt }) => `${title}, ${campusTime(startedAt, list.dataset.timezone, { day: "numeric", month: "long", year: "numeric" })}`;

function quotesOf({ quotes }) {
  const known = Object.entries(quotes);
  return known.length ? known : [[document.documentElement.lang, _("[This sentence was cut.]")]];
}

function asText(book) {
  const entries = Object.values(book.lines).map((line) => [
    `[${duration(line.start)}]${line.highlight ? " ★" : ""}`,
    ...quotesOf(line).map(([, text]) => text),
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

function entry(line) {
  const quotes = quotesOf(line).map(([lang, text]) => element("p", { lang, dir: "auto" }, text));
  const note = line.note ? [element("div", { className: "own-note", dir: "auto" }, line.note)] : [];
  return element("li", { className: line.highlight ? "highlighted" : "" }, element("small", { className: "number" }, duration(line.start)), ...quotes, ...note);
}

function card(id) {
  const book = notebook(id);
  const tools = [
    element("button", { className: "small primary", onclick: () => save(id) }, _("Save as a file")),
    ...(archived.has(id) ? [element("a", { className: "button small", href: `/c/${book.course}/lectures/${id}` }, _("Open the lecture"))] : []),
    element("button", { className: "small danger", onclick: () => remove(id) }, _("Delete")),
  ];
  return element(
    "section",
    { className: "card stack", id: `lecture-${id}` },
    element("div", { className: "row spread" }, element("h2", { dir: "auto" }, heading(book)), element("div", { className: "row screen-only" }, ...tools)),
    element("ol", { className: "plain divided" }, ...Object.values(book.lines).map(entry)),
  );
}

function draw() {
  const ids = lectureIds().sort((a, b) => b - a);
  list.replaceChildren(...ids.map(card));
  byId("no-notes").hidden = ids.length > 0;
}

addEventListener("storage", draw);
draw();
byId(location.hash.slice(1))?.scrollIntoView();
for (const id of lectureIds().sort((a, b) => b - a)) {
  const edits = await editsOf(notebook(id).course, id);
  if (edits.error) continue;
  requote(id, edits.captions, edits.cuts);
  if (edits.archived) archived.add(id);
  byId(`lecture-${id}`)?.replaceWith(card(id));
}
