// One chat message as a row. Its text only ever becomes a text node.
import { campusTime } from "../live/time.js";
import { _, element, languageName } from "../page.js";

const DAY_S = 24 * 3600;
const timezone = document.querySelector("[data-timezone]").dataset.timezone;

/** Fills `row` anew if anything about it has changed, and keeps the focus on the same button. */
export function drawMessage(chat, message, row = element("li")) {
  const { id } = message;
  const own = { written: chat.remembered("written").includes(id), voted: chat.remembered("voted").includes(id) };
  const { text, lang, note } = wording(chat, message);
  const drawn = JSON.stringify([message, own, text, note]);
  if (row.drawn === drawn) return row;
  const focused = row.contains(document.activeElement) && document.activeElement.name;
  Object.assign(row, { drawn, className: `${message.state} ${message.author} ${message.parent_id ? "reply" : ""}` });
  row.dataset.id = id;
  row.replaceChildren(
    element("p", { className: "about" }, ...about(message, own)),
    element("p", { className: "said", lang, dir: "auto" }, text),
    ...(note ? [element("small", {}, note)] : []),
    element("p", { className: "actions" }, ...actions(chat, message, own), ...(chat.isTeam ? moderation(chat, message) : [])),
  );
  if (focused) row.querySelector(`[name=${focused}]`)?.focus({ preventScroll: true });
  return row;
}

function wording({ listing, originals }, { id, text, lang, translations, state }) {
  const translated = translations[listing.lang];
  if (translated && !originals.has(id)) return { text: translated, lang: listing.lang };
  if (translated || lang === listing.lang || state !== "shown") return { text, lang };
  if (!listing.translating) return { text, lang, note: _("The translation is not available at the moment.") };
  if (listing.sources.includes(lang)) return { text, lang, note: _("Translating…") };
  const names = { source: languageName(lang), target: languageName(listing.lang) };
  return { text, lang, note: _("This server cannot translate from %(source)s into %(target)s.", names) };
}

function about({ author, sent_at, state, question, answered }, own) {
  const name = { lecturer: _("Lecturer"), assistant: _("Assistant"), student: own.written ? _("You") : _("Student") }[author];
  const day = Date.now() / 1000 - sent_at > DAY_S / 2 ? { day: "numeric", month: "short" } : {};
  const badges = [
    [question && !answered, "", _("Question")],
    [answered, "good", _("Answered")],
    [state === "waiting", "warning", _("Awaiting approval")],
    [state === "hidden", "error", _("Hidden")],
  ];
  return [
    element("b", {}, name),
    element("time", {}, campusTime(sent_at, timezone, day)),
    ...badges.filter(([applies]) => applies).map(([, kind, label]) => element("span", { className: `badge ${kind}` }, label)),
  ];
}

const button = (name, label, onclick, more = {}) => element("button", { className: "link", name, onclick, ...more }, label);

function actions(chat, message, own) {
  const { id, votes, state, lang } = message;
  const count = { ariaLabel: _("Votes: %(count)s", { count: votes }), className: "vote number" };
  const found = [];
  async function vote() {
    if (await chat.act(`/${id}/vote`, { up: !own.voted })) chat.remember("voted", id, !own.voted);
    chat.draw();
  }
  function flip() {
    if (!chat.originals.delete(id)) chat.originals.add(id);
    chat.draw();
  }
  if (chat.isTeam && votes) found.push(element("span", { ...count, role: "img" }, `▲ ${votes}`));
  if (!chat.isTeam && state === "shown") found.push(button("vote", `▲ ${votes}`, vote, { ...count, ariaPressed: own.voted }));
  if (state === "shown" || (chat.isTeam && state === "waiting")) found.push(button("reply", _("Reply"), () => chat.replyTo(message)));
  if (message.translations[chat.listing.lang]) {
    const label = chat.originals.has(id) ? _("Show the translation") : _("Original (%(language)s)", { language: languageName(lang) });
    found.push(button("original", label, flip));
  }
  return found;
}

function moderation(chat, { id, state, question, answered }) {
  const offered = [
    [state === "waiting", "show", _("Approve")],
    [state === "hidden", "show", _("Show again")],
    [question && state === "shown" && !answered, "answered", _("Mark as answered")],
    [answered && state === "shown", "reopen", _("Mark as open")],
    [state !== "hidden", "hide", _("Hide")],
    [state === "hidden", "delete", _("Delete")],
  ];
  return offered.filter(([applies]) => applies).map(([, action, label]) => button(action, label, () => chat.act(`/${id}`, { action })));
}
