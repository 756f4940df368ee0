// The upload form, and the list that shows how far each recording has come.
import { _, byId, element, setText } from "../page.js";
import { get, post } from "../request.js";
import { openChange } from "./change.js";
import { Sending } from "./sending.js";

const POLL_MS = 1000;
const [form, input, title] = ["upload", "file", "title"].map(byId);
const base = form.getAttribute("action");
const sendings = new Map();
const rows = new Map();
let uploads = [];
let queue = Promise.resolve();
let suggestedTitle = "";

input.onchange = async () => {
  resume(null);
  const [file] = input.files;
  if (title.value === suggestedTitle) title.value = suggestedTitle = file?.name.replace(/\.\w+$/, "").slice(0, 200) ?? "";
  const isBegun = ({ name, file: begun }) => name === file?.name && begun?.size === file.size && begun.modified === String(file.lastModified);
  if (!uploads.some(isBegun)) await refresh(); // another tab may have begun it
  if (input.files[0] === file) resume(uploads.find(isBegun));
};

/** Without `resumes` the server holds to an unfinished upload's choices, whatever the form says. */
function resume(upload) {
  const { resumes, held_at, lang, keep_audio } = form.elements;
  resumes.value = upload?.id ?? "";
  byId("resuming").hidden = !upload;
  if (!upload) return;
  title.value = suggestedTitle = upload.title;
  [held_at.value, lang.value, keep_audio.checked] = [upload.held_at, upload.lang, upload.keep_audio];
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const [file] = input.files;
  const button = form.querySelector("button");
  button.disabled = true;
  const described = Object.fromEntries(new FormData(form));
  const begun = await post(base, { ...described, name: file.name, size: file.size, modified: file.lastModified });
  button.disabled = false;
  showProblem(begun.error);
  if (begun.error) return;
  input.value = title.value = suggestedTitle = "";
  resume(null);
  if (!sendings.get(begun.id)?.active) {
    const sending = new Sending(`${base}/${begun.id}`, file, begun);
    sendings.set(begun.id, sending);
    queue = queue.then(() => sending.run()).then(refresh);
  }
  await refresh();
  rows.get(begun.id)?.item.scrollIntoView({ block: "nearest" });
};

addEventListener("beforeunload", (event) => {
  if ([...sendings.values()].some((sending) => sending.active)) event.preventDefault();
});

function showProblem(error) {
  Object.assign(byId("problem"), { textContent: error ?? "", hidden: !error });
}

async function remove(id) {
  const upload = byLecture(id);
  if (isUnderWay(upload) && !confirm(_("Cancel “%(title)s” and delete the whole recording?", upload))) return;
  sendings.get(id)?.stop();
  showProblem((await post(`${base}/${id}/remove`)).error);
  await refresh();
}

const byLecture = (id) => uploads.find((upload) => upload.id === id);
const isUnderWay = (upload) => !["done", "failed"].includes(upload.state);

/** The server cannot tell whether this page is still sending. */
function statusOf(upload) {
  const sending = sendings.get(upload.id);
  if (upload.state !== "receiving") return { text: upload.text, bad: upload.state === "failed" };
  if (sending?.error) return { text: sending.error, bad: true };
  if (!sending || sending.state === "refused") {
    return { text: _("Not complete. Choose %(name)s again to go on where it stopped.", upload), bad: true };
  }
  if (sending.state === "retrying") return { text: _("The connection is lost. The upload goes on when it is back.") };
  return { text: sending.state === "queued" ? _("Waiting for the upload before it.") : upload.text };
}

function createRow(id) {
  const row = {
    link: element("a", { dir: "auto" }),
    button: element("button", { className: "small", onclick: () => remove(id) }),
    change: element("button", { className: "small", onclick: () => openChange(`${base}/${id}/change`, byLecture(id), refresh) }, _("Change date or language")),
    about: element("small"),
    bar: element("progress"),
    status: element("p"),
  };
  const buttons = element("div", { className: "row" }, row.change, row.button);
  row.item = element("li", {}, element("h3", { id: `upload-${id}` }, row.link), row.about, row.bar, row.status, buttons);
  row.bar.setAttribute("aria-labelledby", `upload-${id}`);
  for (const button of buttons.children) button.setAttribute("aria-describedby", `upload-${id}`);
  rows.set(id, row);
  byId("list").prepend(row.item);
  return row;
}

function draw() {
  for (const [id, row] of rows) {
    if (uploads.some((upload) => upload.id === id)) continue;
    row.item.remove();
    rows.delete(id);
  }
  for (const upload of uploads) {
    const row = rows.get(upload.id) ?? createRow(upload.id);
    const { text, bad } = statusOf(upload);
    setText(row.link, upload.title);
    setText(row.about, upload.about);
    setText(row.status, text);
    setText(row.button, isUnderWay(upload) ? _("Cancel") : _("Hide"));
    row.status.className = bad ? "message error" : "muted";
    row.button.hidden = upload.state === "done";
    row.change.hidden = upload.state === "failed";
    row.bar.hidden = !isUnderWay(upload);
    if (upload.url) row.link.href = upload.url;
    else row.link.removeAttribute("href");
    if (upload.share === null) row.bar.removeAttribute("value");
    else row.bar.value = upload.share;
    if (row.state && row.state !== upload.state) setText(byId("news"), `${upload.title}: ${text}`);
    row.state = upload.state;
  }
  byId("uploads").hidden = !uploads.length;
}

async function refresh() {
  uploads = (await get(`${base}/progress`)).uploads ?? uploads;
  draw();
}

addEventListener("focus", refresh); // consent may have been withdrawn in another tab
await refresh();
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  if (!document.hidden && uploads.some(isUnderWay)) await refresh();
}
