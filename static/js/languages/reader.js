// Tells a student whose language is not on offer, once, and lets anybody ask for a language.
import { feed } from "../live/reader.js";
import { _, byId, element, languageName, languageOf, setText, stored } from "../page.js";
import { get, post } from "../request.js";

const dialog = byId("language-request");
const form = byId("language-request-form");
const linked = new URLSearchParams(location.search).get("lang");
const own = languageOf(linked ?? stored.get("lang") ?? navigator.language);
const notice = element("p", { id: "not-offered", className: "message row centred", role: "status", hidden: true });

const isOffered = (code) => [feed.status.lang, ...feed.status.languages, ...(feed.status.failed ?? [])].includes(code);

function button(label, onclick) {
  return element("button", { type: "button", className: "small", onclick }, label);
}

let asking = Promise.resolve();

/** One after the other: the server knows a repeated request by the cookie of its last answer. */
const ask = (lang) => (asking = asking.then(() => post(dialog.dataset.url, { lang })));

function dismiss() {
  stored.set("not-offered", own);
  notice.hidden = true;
}

async function askForOwn() {
  const { error, message } = await ask(own);
  setText(notice.firstElementChild, error ?? message);
  if (error) return;
  stored.set("not-offered", own);
  notice.children[1].hidden = true;
}

function tell() {
  // With no language at all the engine is still starting, and nothing is known yet.
  if (!feed.status?.languages.length || !/^[a-z]{2,3}$/.test(own) || stored.get("not-offered") === own) return;
  notice.hidden = isOffered(own);
  if (notice.hidden || notice.childElementCount) return;
  const text = element("span", {}, _("There is no translation into %(language)s here.", { language: languageName(own) }));
  notice.append(text, button(_("Ask for it"), askForOwn), button(_("Close"), dismiss));
}

byId("other-language").onclick = async () => {
  byId("settings").close();
  dialog.showModal();
  const { error, languages = [] } = await get(dialog.dataset.list);
  const missing = languages.filter(([code]) => !(feed.status && isOffered(code))).sort((a, b) => a[1].localeCompare(b[1]));
  form.wanted.replaceChildren(element("option"), ...missing.map(([code, name]) => element("option", { value: code, lang: code }, name)));
  setText(form.lastElementChild, error ?? "");
};
form.onsubmit = async (event) => {
  event.preventDefault();
  const { error, message } = await ask(form.wanted.value);
  setText(form.lastElementChild, error ?? message);
};
byId("notices").after(notice);
feed.addEventListener("status", tell);
tell();
