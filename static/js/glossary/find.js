// Where terms, names, numbers and dates stand in a caption. Spans count code points.

// Words of scripts that have spaces must not be found inside other words.
const LETTER = String.raw`(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{N}])`;
const EDGE = `(?:(?<!${LETTER})|(?!${LETTER}))`;
const SHORTEST_INFLECTED = 4;

const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
const keyOf = (text) => text.toLowerCase().replace(/[\s-]+/g, " ");

function span(text, match, className) {
  const start = [...text.slice(0, match.index)].length;
  return [start, start + [...match[0]].length, className];
}

/** A function from text in `lang` to spans of the class `term term-N`, N being the place in `terms`. */
export function termFinder(terms, lang, endings = []) {
  const spelt = terms.map((term, place) => ({ place, text: term[lang] ?? term["*"] })).filter(({ text }) => text);
  if (!spelt.length) return () => [];
  const byKey = new Map(spelt.toReversed().map((each) => [keyOf(each.text), each]));
  const ordered = [...byKey.keys()].sort((a, b) => b.length - a.length);
  const words = ordered.map((key) => escaped(key).replaceAll(" ", String.raw`[\s\-]`));
  const pattern = new RegExp(`${EDGE}(${words.join("|")})(${["", ...endings].join("|")})${EDGE}`, "giu");
  return (text) =>
    [...text.matchAll(pattern)].flatMap((match) => {
      const [, said, ending] = match;
      const term = byKey.get(keyOf(said));
      const fits = term && (said.length >= SHORTEST_INFLECTED || ["", "s"].includes(ending)) && sameCase(term.text, said, lang);
      return fits ? [span(text, match, `term term-${term.place}`)] : [];
    });
}

/** An abbreviation (IT) and a German noun (Folge) need their capitals. */
function sameCase(written, said, lang) {
  if (/^\P{Ll}{2,}$/u.test(written)) return keyOf(said) !== said || said === written;
  return !(lang === "de" && /^\p{Lu}/u.test(written) && /^\p{Ll}/u.test(said));
}

const factPatterns = new Map();

function factPattern(lang) {
  const format = new Intl.DateTimeFormat([lang, "en"], { month: "long", timeZone: "UTC" });
  const month = `(?:${Array.from({ length: 12 }, (_, number) => escaped(format.format(Date.UTC(2000, number)))).join("|")})`;
  const day = String.raw`\d{1,2}(?:\.|st|nd|rd|th)?`;
  const date = String.raw`(?:${day} (?:of |de )?${month}|${month} ${day}(?!\d))(?:,? (?:de )?\d{4})?|${month} \d{4}`;
  const number = String.raw`\p{Nd}+(?:[.,:\/\-]\p{Nd}+)*(?:\s?%|[年月日]|st|nd|rd|th)?`;
  const capitalised = String.raw`\p{Lu}[\p{L}\p{M}\-]+`;
  // Every German noun has a capital, so there a name needs a title, or a second capital after a word without one.
  const german = String.raw`(?<=(?:Herrn?|Frau|Prof\.|Dr\.|Professor(?:in)?) )${capitalised}|(?<=\p{Ll} )${capitalised}(?: ${capitalised})+`;
  const name = lang === "de" ? german : String.raw`(?<=[\p{L},] )${capitalised}(?: ${capitalised})*`;
  return new RegExp(`${EDGE}(?:${date}|${number}|${name}|\\p{Lu}{2,}\\d*)${EDGE}`, "gu");
}

export function findFacts(text, lang) {
  if (!factPatterns.has(lang)) factPatterns.set(lang, factPattern(lang));
  return [...text.matchAll(factPatterns.get(lang))].map((match) => span(text, match, "fact"));
}
