// What a student can do with one line. It is loaded when first opened, and the captions go on behind it.
import { _, byId, element, setText } from "../page.js";
import { post } from "../request.js";
import { notebook, revise } from "./notes.js";

const MARGIN = 8;
const LONGEST_NOTE = 5000;
const menu = byId("line-menu");
const { course, title, longest, editor } = menu.dataset;

const button = (label, onclick, properties = {}) => element("button", { type: "button", className: "small", onclick, ...properties }, label);

/** In a new tab, so that the reader keeps their place. */
const link = (label, href) => element("a", { href, target: "_blank" }, label);

await new Promise((resolve) => {
  document.head.append(element("link", { rel: "stylesheet", href: new URL("../../css/editing.css", import.meta.url), onload: resolve, onerror: resolve }));
});
menu.addEventListener("toggle", () => {
  if (menu.matches(":popover-open")) return;
  document.querySelector(".line.chosen")?.classList.remove("chosen");
  menu.replaceChildren();
});
// A double click, or a long press that begins with a tap, selects words.
document.addEventListener("selectionchange", () => {
  if (!getSelection().isCollapsed && byId("lines").contains(getSelection().anchorNode)) menu.togglePopover(false);
});

export function openMenu(lecture, line, row, redraw) {
  const { id } = line;
  const captions = () => [line.spoken, line.translated].filter((caption) => caption?.text);
  const shown = captions().filter(({ lang }) => row.querySelector(`:scope > p[lang="${lang}"]`));
  const read = shown.at(-1);
  if (!read || (!getSelection().isCollapsed && !row.matches(":focus-within"))) return;
  const own = () => notebook(lecture.id).lines[id] ?? {};
  const status = element("p", { role: "status" });
  const panel = element("div", { className: "stack panel" });

  function say(text, failed) {
    status.className = text ? `message ${failed ? "error" : ""}` : "";
    setText(status, text);
    place();
  }

  function show(...parts) {
    panel.replaceChildren(...parts);
    say("");
    panel.querySelector("textarea").focus();
  }

  function save(changes) {
    const saved = revise(lecture.id, (book) => {
      const quotes = { ...book.lines[id]?.quotes, ...Object.fromEntries(captions().map(({ lang, text }) => [lang, text])) };
      Object.assign(book, { course: Number(course), title, startedAt: lecture.startedAt });
      book.lines[id] = { ...book.lines[id], ...changes, start: read.start, quotes };
    });
    say(saved ? "" : _("Not saved: this browser’s storage is full or switched off."), true);
    redraw();
    return saved;
  }

  async function flag(caption, more) {
    const { error } = await post(`/c/${course}/lectures/${lecture.id}/lines/${id}/flag`, { lang: caption.lang, ...more });
    say(error ?? _("Thank you. The lecturer will see it, and not who sent it."), error);
    return !error;
  }

  function writeNote() {
    const field = element("textarea", { value: own().note ?? "", rows: 3, dir: "auto", maxLength: LONGEST_NOTE });
    field.oninput = () => save({ note: field.value.trim() });
    const hint = element("small", {}, _("Saved as you type, in this browser only."));
    show(element("label", {}, _("Your note"), field), element("div", { className: "row spread" }, hint, button(_("Done"), () => menu.hidePopover())));
  }

  function suggest() {
    const field = element("textarea", { value: read.text, rows: 3, lang: read.lang, dir: "auto", maxLength: longest });
    const send = async () => {
      if (!(await flag(read, { suggestion: field.value }))) return;
      close.focus();
      panel.replaceChildren();
      place();
    };
    show(element("label", {}, _("Your wording"), field), element("div", { className: "row" }, button(_("Send"), send, { className: "small primary" })));
  }

  const flagButton = (caption) =>
    button(caption.source ? _("Wrong translation") : _("Wrong transcript"), async ({ target }) => {
      if (!target.ariaDisabled && (await flag(caption))) target.ariaDisabled = "true";
    });
  const highlight = button(own().highlight ? _("Remove the highlight") : _("Highlight"), () => save({ highlight: !own().highlight }) && menu.hidePopover());
  const close = button("×", () => menu.hidePopover(), { ariaLabel: _("Close"), className: "close" });

  menu.replaceChildren(
    element("p", { className: "quoted muted", lang: read.lang, dir: "auto" }, read.text),
    element("div", { className: "row" }, highlight, button(own().note ? _("Edit the note") : _("Add a note"), writeNote)),
    element("div", { className: "row" }, ...shown.map(flagButton), button(read.source ? _("Suggest a better translation") : _("Suggest a correction"), suggest)),
    panel,
    status,
    element(
      "p",
      { className: "row links" },
      link(_("My notes"), `/notes#lecture-${lecture.id}`),
      editor ? link(_("Correct or cut"), `${editor}/${lecture.id}#line-${id}`) : link(_("Ask for a cut"), `/cut-requests/new/${lecture.id}?line=${id}`),
    ),
    close,
  );
  document.querySelector(".line.chosen")?.classList.remove("chosen");
  row.classList.add("chosen");
  if (!menu.matches(":popover-open")) menu.showPopover();
  place(row);
  highlight.focus({ preventScroll: true });
}

let anchor, isAbove;

/** Above the line if it fits, where it hides only what has been read. It stays when the line moves on. */
function place(row) {
  if (row) {
    anchor = row.getBoundingClientRect();
    isAbove = anchor.top > menu.offsetHeight + MARGIN;
  }
  const top = isAbove ? anchor.top - menu.offsetHeight - MARGIN : Math.min(anchor.bottom + MARGIN, innerHeight - menu.offsetHeight - MARGIN);
  menu.style.top = `${Math.max(MARGIN, top)}px`;
  menu.style.left = `${Math.max(MARGIN, Math.min(anchor.right, innerWidth - MARGIN) - menu.offsetWidth)}px`;
}
