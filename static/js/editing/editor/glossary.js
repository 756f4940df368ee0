// Turns what a correction changed into a glossary entry.
import { _, byId, languageName, setText } from "../../page.js";
import { save, storedIn } from "./cells.js";
import { rowOf, say, send } from "./sheet.js";

const dialog = byId("term");
const form = dialog.querySelector("form");

/** From the first to the last word that the machine did not write. */
function changedWords({ text, machine, lang }) {
  if (!machine) return "";
  const words = (sentence) => [...new Intl.Segmenter(lang, { granularity: "word" }).segment(sentence)].filter((part) => part.isWordLike);
  const [now, before] = [words(text), words(machine)];
  for (const end of [0, -1]) {
    while (now.length && now.at(end).segment === before.at(end)?.segment) for (const each of [now, before]) each.splice(end, 1);
  }
  return now.length ? text.slice(now[0].index, now.at(-1).index + now.at(-1).segment.length) : "";
}

export async function openTerm(cell) {
  if (!cell) return say(_("Put the caret in a line first."), true);
  const selected = cell.contains(getSelection().anchorNode) ? getSelection().toString().trim() : "";
  await save(cell);
  const [spoken, translated] = rowOf(cell).querySelectorAll(".cell");
  const offer = (each) => (each === cell && selected) || changedWords(storedIn(each));
  form.text.value = offer(spoken);
  form.translation.value = translated ? offer(translated) : "";
  form.translation.closest("label").hidden = !translated;
  setText(byId("term-line"), storedIn(spoken).text);
  setText(byId("term-lang"), languageName(spoken.lang));
  setText(byId("term-into"), translated ? languageName(translated.lang) : "");
  setText(byId("term-problem"), "");
  form.onsubmit = async (event) => {
    event.preventDefault();
    const { error, message } = await send("terms", { text: form.text.value, lang: spoken.lang, translation: form.translation.value, into: translated?.lang ?? "" });
    if (error) return setText(byId("term-problem"), error);
    dialog.close();
    say(message);
  };
  dialog.showModal();
}
