// A student's highlights and notes. They stay in this browser, by lecture and line id.
import { stored } from "../page.js";
import { get } from "../request.js";

const KEY = /^audimax\.notes\.(\d+)$/;

/**
 * `{ course, title, startedAt, lines }`. By line id, `lines` holds `{ highlight, note, start, quotes }`,
 * `quotes` being the sentence by language: a lecture that is not kept has no other copy of it.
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

export const isCut = (cuts, id) => cuts.some(([first, last]) => first <= id && id <= last);

/** Keeps the quotes in step with corrections and with `cuts`, which are ranges of ids. The student's own words stay. */
export function requote(lectureId, captions, cuts = []) {
  const { lines } = notebook(lectureId);
  if (!captions.some(({ id }) => lines[id]) && !Object.keys(lines).some((id) => isCut(cuts, id))) return;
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
