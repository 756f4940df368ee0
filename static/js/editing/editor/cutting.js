// Choosing and cutting a passage, and deciding on requests for a cut.
import { duration } from "../../live/time.js";
import { _, byId, element, setText } from "../../page.js";
import { get } from "../../request.js";
import { current } from "./cells.js";
import { base, button, list, rowById, rowOf, say, send } from "./sheet.js";

const dialog = byId("cut");
let requests = [];

const ticked = () => [...list.querySelectorAll(".when :checked")].map(rowOf);
const between = (first, last) => [...list.children].filter((row) => first <= Number(row.dataset.id) && Number(row.dataset.id) <= last);

/** A passage has no holes: ticking a second line takes all between, and unticking one ends it there. */
export function tick(row, wanted = !ticked().includes(row)) {
  if (!dialog) return;
  const id = Number(row.dataset.id);
  let ids = [...ticked().map((each) => Number(each.dataset.id)).filter((each) => each !== id), ...(wanted ? [id] : [])];
  if (!wanted && ids.some((each) => each < id)) ids = ids.filter((each) => each < id);
  choose(between(Math.min(...ids), Math.max(...ids)));
}

function choose(rows) {
  for (const row of ticked()) row.querySelector(".when input").checked = false;
  for (const row of rows) row.querySelector(".when input").checked = true;
  say(rows.length ? _("Lines chosen for a cut: %(count)s", { count: rows.length }) : "");
}

export function openCut() {
  if (!dialog) return;
  const rows = ticked().length ? ticked() : [current() && rowOf(current())].filter(Boolean);
  if (!rows.length) return say(_("Tick the first and the last line of the passage."), true);
  confirmCut({ first: rows[0].dataset.id, last: rows.at(-1).dataset.id });
}

async function confirmCut(passage) {
  const plan = await get(`${base}/cut`, passage);
  if (plan.error) return say(plan.error, true);
  const form = dialog.querySelector("form");
  setText(byId("cut-span"), `${duration(plan.start)}–${duration(Math.ceil(plan.end))}`);
  byId("cut-text").replaceChildren(...between(plan.first, plan.last).map((row) => element("p", { dir: "auto" }, row.querySelector(".cell").textContent)));
  byId("cut-requests").replaceChildren(
    ...requests.flatMap(({ id, line, asked, message }) => {
      // The server settles a request with its line. Only the lecturer can tell where one without a line belongs.
      const covered = line !== null && plan.first <= line && line <= plan.last;
      if (!covered && rowById(line)) return [];
      const label = element("span", {}, _("This settles the request of %(time)s", { time: asked }), element("small", { dir: "auto" }, message));
      return element("label", { className: "choice" }, element("input", { type: "checkbox", value: id, checked: covered, disabled: covered }), label);
    }),
  );
  setText(byId("cut-problem"), "");
  form.onsubmit = async (event) => {
    event.preventDefault();
    const settled = [...form.querySelectorAll(":checked:enabled")].map((box) => box.value);
    const { error } = await send("cut", { ...passage, requests: settled });
    if (error) return setText(byId("cut-problem"), error);
    dialog.close();
    choose([]);
    say(_("The passage is cut."));
  };
  dialog.showModal();
}

export function showRequests(open, hasCuts) {
  if (!dialog) return;
  const gone = requests.filter(({ id }) => !open.some((each) => each.id === id));
  for (const { id } of gone) byId(`request-${id}`).remove();
  byId("requests").querySelector("ul").append(...open.filter(({ id }) => !byId(`request-${id}`)).map(requestItem));
  for (const { id, line } of open) byId(`request-${id}`).querySelector(".cut-already").hidden = !hasCuts || Boolean(rowById(line));
  byId("requests").hidden = !open.length;
  requests = open;
}

function requestItem({ id, line, asked, message }) {
  const row = line === null ? null : rowById(line);
  const item = byId("request-template").content.firstElementChild.cloneNode(true);
  const [about, text] = item.querySelectorAll("p");
  item.id = `request-${id}`;
  about.append(asked, ...(row ? [" · ", element("a", { href: `#line-${line}` }, _("Line at %(time)s", { time: duration(row.dataset.start) }))] : []));
  text.textContent = message;
  const accept = () => {
    choose([rowById(line)].filter(Boolean));
    (rowById(line) ?? list.firstElementChild)?.querySelector(".cell").focus();
    say(_("Tick the first and the last line of the passage, then press Cut."));
  };
  async function decide(how, values) {
    const { error } = await send(`requests/${id}/${how}`, values);
    say(error ?? "", error);
  }
  item.querySelector(".row").prepend(button(_("Accept and choose the passage"), accept, "primary"), button(_("It is cut already"), () => decide("close"), "cut-already"));
  item.querySelector("form").onsubmit = (event) => {
    event.preventDefault();
    decide("decline", { reason: event.target.reason.value });
  };
  return item;
}

list.addEventListener("change", ({ target }) => target.matches(".when input") && tick(rowOf(target), target.checked));
dialog?.addEventListener("close", () => dialog.open || byId("cut-text").replaceChildren());
byId("cut-by-time")?.addEventListener("submit", (event) => {
  event.preventDefault();
  confirmCut(Object.fromEntries(new FormData(event.target)));
});
