// What readers must know of the text in front of them: a machine wrote it, and how far to trust that.
import { _, element, languageName } from "../page.js";

/** `lang` is the translation on show, if any. */
export function automaticNote(lang, weak = []) {
  if (!lang) return _("Automatic transcript. It can contain errors.");
  if (!weak.includes(lang)) return _("Automatic transcript and translation. They can contain errors.");
  return _("Rough automatic translation: its meaning is often wrong. Check it against the transcript.");
}

export function languageOption(code, weak = []) {
  const name = languageName(code, code);
  const own = name[0].toUpperCase() + name.slice(1);
  return element("option", { value: code, lang: code }, weak.includes(code) ? _("%(language)s (rough)", { language: own }) : own);
}

/** Why the reader's translation does not come, if it does not. */
export function translationNotices(status, lang) {
  const language = lang && languageName(lang);
  const percent = status.awaited?.[lang];
  if (percent !== undefined) {
    const done = (percent / 100).toLocaleString(undefined, { style: "percent" });
    return [_("The server is fetching the translator for %(language)s: %(done)s. Until then you see the transcript.", { language, done })];
  }
  return status.failed?.includes(lang) ? [_("The translation into %(language)s has failed for now. The transcript goes on.", { language })] : [];
}

export const isMissing = (status, lang) => Boolean(status?.failed?.includes(lang)) || lang in (status?.awaited ?? {});
