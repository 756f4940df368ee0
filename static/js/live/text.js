// One caption as elements. Its text only ever becomes text nodes.
import { _, element, languageName, locale, RIGHT_TO_LEFT } from "../page.js";
import { isMissing } from "./honesty.js";

/** Functions from a caption to `[start, end, className]` spans, counted in code points. */
export const highlighters = [
  (caption) => [[caption.stable, Infinity, "tentative"]],
  (caption) => (caption.doubtful ?? []).map(([start, end]) => [start, end, "doubtful"]),
];

/** What stands for a line that has a mark and no text. */
export function remark(mark, lang) {
  if (mark === "language") return _("[speech in %(language)s]", { language: languageName(lang) });
  return mark === "lost" ? _("[audio lost]") : _("[speech that could not be made out]");
}

export function paragraph(caption, className = "") {
  if (caption?.mark) return element("p", { className: "note", lang: locale }, remark(caption.mark, caption.lang));
  if (!caption) return element("p", { className });
  const dir = RIGHT_TO_LEFT.has(caption.lang) ? "rtl" : "ltr";
  const shown = element("p", { className, lang: caption.lang, dir }, ...pieces(caption));
  if (caption.final) shown.classList.add("final");
  else shown.ariaHidden = "true";
  return shown;
}

/** What a reader of the translation alone sees: the spoken line where there will be no translation. */
export function translationOf(line, feed) {
  const { spoken, translated } = line;
  const untranslated = spoken?.mark || spoken?.lang === feed.lang || isMissing(feed.status, feed.lang);
  return untranslated && !translated?.final ? spoken : translated;
}

/** A line is left empty when the engine takes back words that never became stable. */
export const isBlank = ({ spoken, translated }) => !spoken?.mark && !(spoken?.final ? spoken.text : spoken?.text || translated?.text);

function pieces(caption) {
  const characters = [...caption.text];
  const hidden = (caption.hidden ?? []).map(([start, end]) => [start, end, "hidden"]);
  const spans = [...hidden, ...highlighters.flatMap((find) => find(caption))];
  const edges = spans.flatMap(([start, end]) => [start, end]).filter((edge) => edge < characters.length);
  const cuts = [...new Set([0, ...edges, characters.length])].sort((a, b) => a - b);
  return cuts.slice(1).flatMap((end, index) => {
    const start = cuts[index];
    const classes = spans.filter(([from, to]) => from <= start && end <= to).map((span) => span[2]);
    if (classes.includes("hidden")) return [];
    const text = characters.slice(start, end).join("");
    return classes.length ? element("span", { className: classes.join(" ") }, text) : text;
  });
}
