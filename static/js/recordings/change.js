// The dialog that changes an uploaded recording's date and language.
import { byId, languageName, setText } from "../page.js";
import { post } from "../request.js";

const [dialog, form, note] = ["change", "change-form", "change-note"].map(byId);
const { held_at, lang } = form.elements;
const button = form.querySelector("button");

function showProblem(error) {
  Object.assign(byId("change-problem"), { textContent: error ?? "", hidden: !error });
}

export function openChange(url, upload, onSaved) {
  setText(byId("change-title"), upload.title);
  setText(note, upload.obstacle ?? note.dataset.usual);
  if (![...lang.options].some(({ value }) => value === upload.lang)) lang.add(new Option(languageName(upload.lang), upload.lang));
  [held_at.value, lang.value, lang.disabled] = [upload.held_at, upload.lang, Boolean(upload.obstacle)];
  showProblem(null);
  form.onsubmit = async (event) => {
    event.preventDefault();
    const changes = Object.fromEntries([...new FormData(form)].filter(([name, value]) => value !== upload[name]));
    button.disabled = true;
    let answer = await post(url, changes);
    while (answer.question && confirm(answer.question)) answer = await post(url, { ...changes, discard: answer.discard });
    button.disabled = false;
    showProblem(answer.error);
    if (answer.error || answer.question) return;
    await onSaved();
    dialog.close();
  };
  dialog.showModal();
}
