// A student's highlights and notes. They stay in this browser, by lecture and line id.
import { erasedAmong, isCut } from "../archive/erased.js";
import { stored } from "../page.js";
import { get } from "../request.js";

const KEY = /^audimax\.notes\.(\d+)$/;

/**
 * `{ course, title, startedAt, erased, lines }`. By line id, `lines` holds `{ highlight, note, start, quotes }`,
 * `quotes` being the sentence by language. They last as long as the server has the text.
 */
export const notebook = (lectureId) => stored.get(`notes.${lectureId}`) ?? { lines: {} };

export const notesOf = (lectureId) =>
  Object.entries(notebook(lectureId).lines).map(([id, { highlight = false, note = "" }]) => ({ id: Number(id), highlight, note }));

export function lectureIds() {
  try {
    return Object.keys(localStorage).flatMap((key) => key.match(KEY)?.[1] ?? []).map(Number);
  } catch {
    return []; // storage is blocked, so nothing was ever saved
  }
}

/** Reads anew before it writes, since another tab may have written. False if the browser did not save it. */
export function revise(lectureId, change) {
  const book = notebook(lectureId);
  change(book);
  for (const [id, { highlight, note }] of Object.entries(book.lines)) if (!highlight && !note) delete book.lines[id];
  try {
    if (Object.keys(book.lines).length) localStorage.setItem(`audimax.notes.${lectureId}`, JSON.stringify(book));
    else localStorage.removeItem(`audimax.notes.${lectureId}`);
    return true;
  } catch {
    return false;
  }
}

const isQuoted = (line) => Object.keys(line.quotes).length > 0;

export const eraseQuotes = (lectureId) =>
  revise(lectureId, (book) => {
    book.erased = true;
    for (const line of Object.values(book.lines)) line.quotes = {};
  });

/** Of all lectures. Only the server's answer drops a quote, never its silence. */
export async function dropErasedQuotes() {
  const quoted = lectureIds().map((id) => ({ id, ...notebook(id) })).filter(({ lines }) => Object.values(lines).some(isQuoted));
  for (const [id, { gone, cuts }] of Object.entries(await erasedAmong(quoted))) {
    if (gone) eraseQuotes(id);
    else requote(id, [], cuts);
  }
}

/** Keeps the quotes in step with corrections and with `cuts`, which are ranges of ids. The student's own words stay. */
export function requote(lectureId, captions, cuts = []) {
  const { lines } = notebook(lectureId);
  if (!captions.some(({ id }) => lines[id]) && !Object.entries(lines).some(([id, line]) => isQuoted(line) && isCut(cuts, id))) return;
  revise(lectureId, (book) => {
    for (const { id, lang, text } of captions) {
      const quotes = book.lines[id]?.quotes;
      if (quotes && text && lang in quotes) quotes[lang] = text;
    }
    for (const [id, line] of Object.entries(book.lines)) if (isCut(cuts, id)) line.quotes = {};
  });
}

/** The same for the lines with these `ids` among a page's `lines`. */
export function requoteLines(lectureId, lines, ids) {
  const captions = ids.flatMap((id) => [lines.get(id)?.spoken, lines.get(id)?.translated]).filter(Boolean);
  const cut = ids.filter((id) => !lines.has(id) || (lines.get(id).spoken?.revision && !lines.get(id).spoken.text));
  requote(lectureId, captions, cut.map((id) => [id, id]));
}

/** A whole lecture's corrections and cuts, so that the server never learns which lines are marked. */
export const editsOf = (courseId, lectureId) => get(`/c/${courseId}/lectures/${lectureId}/edits`);
