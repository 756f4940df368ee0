// The download dialog. It waits until the server has the whole lecture in the chosen language.
import { _, byId, element, setText } from "../page.js";

const dialog = byId("download");
const form = byId("download-form");
const { format, lang, show, notes } = form.elements;
const status = byId("download-status");
let attempt = 0;

function adjust() {
  attempt++;
  setText(status, "");
  show.disabled = !lang.value || "oneLanguage" in format.selectedOptions[0].parentElement.dataset;
}

function save(blob, disposition) {
  const [, encoded] = disposition.match(/filename\*=UTF-8''([^;]+)/) ?? disposition.match(/filename="?([^";]+)/);
  const href = URL.createObjectURL(blob);
  element("a", { href, download: decodeURIComponent(encoded) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** The page to print has to be opened by the form, so for that this only asks whether it is ready. */
async function fetchFile(mine) {
  const body = new FormData(form);
  const printing = format.value === "html";
  const options = { method: "POST", body, headers: { Accept: "application/json" } };
  if (printing) body.set("only_check", "yes");
  const response = await fetch(form.action, options).catch(() => null);
  const answer = await (response?.ok ? response.blob() : response?.json())?.catch(() => null);
  if (mine !== attempt) return;
  if (!answer) return setText(status, _("The download failed. Try again in a moment."));
  if (response.ok) {
    if (printing) form.submit();
    else save(answer, response.headers.get("Content-Disposition"));
    return dialog.close();
  }
  const waits = response.status === 503;
  setText(status, waits ? `${answer.error} ${_("The download begins by itself.")}` : answer.error);
  if (waits) setTimeout(() => mine === attempt && fetchFile(mine), 1000 * (response.headers.get("Retry-After") ?? 5));
}

export function openDownload(lecture, shown) {
  const detail = { notes: [] };
  lecture.emit("download", detail);
  notes.value = JSON.stringify(detail.notes);
  byId("with-notes").hidden = !detail.notes.length;
  [lang.value, show.checked] = [lecture.lang ?? "", shown === "both"];
  adjust();
  dialog.showModal();
}

form.onchange = dialog.onclose = adjust;
form.onsubmit = (event) => {
  event.preventDefault();
  setText(status, _("Preparing…"));
  fetchFile(++attempt);
};
