// The course's chat, for students and for the team that moderates it.
import { _, byId, element, languageName, setText, stored } from "../page.js";
import { get, post } from "../request.js";
import { loadStyles } from "../styles.js";
import { drawMessage } from "./message.js";

// Students get changes pushed, and ask again only in case one was missed.
const STUDENTS_MS = 120_000;
const TEAM_MS = 3000;
const [SOONEST_MS, LATEST_MS] = [400, 10_000];
const MOST_ASKED = 100;
const MOST_REMEMBERED = 200;

const isOpen = ({ question, answered, state }) => question && !answered && state === "shown";

await loadStyles("chat.css");

export class Chat {
  messages = new Map();
  /** Ids of the messages whose original the reader asked for. */
  originals = new Set();
  /** The server's last answer. */
  listing = { mode: "open", sources: [], translating: true };
  #root;
  #usualLanguage;
  #rows = new Map();
  #first = 0;
  #parent = null;
  #timer = 0;
  #asked = 0;
  #translationTimer = 0;
  #patience = SOONEST_MS;
  /** What was pushed while the listing was under way, and may be newer than it. */
  #meanwhile = null;

  constructor(root, usualLanguage) {
    [this.#root, this.#usualLanguage] = [root, usualLanguage];
    this.url = root.dataset.url;
    this.isTeam = "team" in root.dataset;
    this.form = byId("chat-form");
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.#send();
    };
    const { text, question } = this.form.elements;
    text.onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      this.form.requestSubmit();
    };
    if (question) {
      text.oninput = () => question.dataset.chosen || (question.checked = /[?？؟]/.test(text.value));
      question.onchange = () => (question.dataset.chosen = "yes");
    }
    byId("chat-language").onchange = ({ target }) => {
      stored.set("chat-lang", target.value);
      this.load();
    };
    byId("chat-order").onchange = () => this.draw(true);
    byId("chat-earlier").onclick = () => this.#loadEarlier();
    byId("chat-cancel").onclick = () => this.replyTo(null);
  }

  get lang() {
    return stored.get("chat-lang") ?? (byId("chat-language").value || this.#usualLanguage());
  }

  /** What this browser has `written` and `voted` for. The server does not know. */
  remembered(what) {
    return stored.get(`chat-${what}`) ?? [];
  }

  remember(what, id, kept = true) {
    const others = this.remembered(what).filter((other) => other !== id);
    stored.set(`chat-${what}`, [...others, ...(kept ? [id] : [])].slice(-MOST_REMEMBERED));
  }

  /** This browser's messages that await approval. The server hands them to no student. */
  get #ownWaiting() {
    return stored.get(`chat-waiting${this.url}`) ?? [];
  }

  set #ownWaiting(messages) {
    stored.set(`chat-waiting${this.url}`, messages.slice(-MOST_REMEMBERED));
  }

  awaitsTranslation({ lang, translations, state }) {
    const isRead = state === "shown" || (this.isTeam && state === "waiting");
    return isRead && !translations[this.listing.lang] && this.listing.sources.includes(lang);
  }

  show(open) {
    if (open && this.#root.hidden) byId("chat-language").replaceChildren();
    this.#root.hidden = !open;
    clearTimeout(this.#timer);
    if (open) this.load();
  }

  async load() {
    const [asked, lang, sent] = [++this.#asked, this.lang, this.isTeam ? [] : this.#ownWaiting];
    clearTimeout(this.#timer);
    this.#meanwhile = [];
    const answer = await get(this.url, { lang });
    if (asked !== this.#asked) return;
    const missed = this.#meanwhile;
    this.#meanwhile = null;
    if (!this.#root.hidden) this.#timer = setTimeout(() => this.load(), this.isTeam || answer.error ? TEAM_MS : STUDENTS_MS);
    if (answer.error || this.#root.dataset.failed) this.#complain(answer.error);
    this.#root.dataset.failed = answer.error ?? "";
    if (answer.error) return;
    const isNewLanguage = lang !== this.listing.lang;
    const keepsEarlier = !isNewLanguage && answer.first && this.#first < answer.first;
    for (const [id, { parent_id }] of this.messages) {
      const isEarlier = keepsEarlier && (parent_id ?? id) < answer.first;
      if (!isEarlier && !answer.waiting.includes(id)) this.messages.delete(id);
    }
    const decided = sent.map(({ id }) => id).filter((id) => !answer.waiting.includes(id));
    if (decided.length) this.#ownWaiting = this.#ownWaiting.filter(({ id }) => !decided.includes(id));
    this.#take({ messages: sent.filter(({ id }) => !decided.includes(id)) });
    if (!keepsEarlier || !this.listing.first) this.#first = answer.first;
    this.listing = { ...answer, lang };
    this.#offerLanguages();
    for (const news of [answer, ...missed]) this.#take(news);
    this.draw(isNewLanguage);
    this.#root.dispatchEvent(new Event("listed"));
  }

  hear(news) {
    this.#meanwhile?.push(news);
    if (news.mode) this.messages.clear();
    this.#take(news);
    this.draw();
  }

  /** Posts to `path`, and shows the answer. Returns it, unless it is a refusal. */
  async act(path, values) {
    const answer = await post(this.url + path, values);
    this.#complain(answer.error);
    if (answer.error) return null;
    if (this.isTeam) this.load();
    else this.hear(answer);
    return answer;
  }

  replyTo(message) {
    this.#parent = message;
    byId("chat-reply").hidden = !message;
    setText(byId("chat-reply").querySelector("bdi"), message ? (message.translations[this.listing.lang] ?? message.text) : "");
    this.form.elements.text.focus();
  }

  draw(anew = false) {
    const scroller = byId("chat-scroller");
    const byVotes = byId("chat-order").value === "questions";
    const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
    const rows = this.#ordered(byVotes).map((message) => drawMessage(this, message, this.#rows.get(message.id)));
    const [list, focused] = [byId("chat-list"), document.activeElement];
    this.#rows = new Map(rows.map((row) => [Number(row.dataset.id), row]));
    for (const row of [...list.children]) if (!this.#rows.has(Number(row.dataset.id))) row.remove();
    rows.forEach((row, place) => list.children[place] === row || list.insertBefore(row, list.children[place] ?? null));
    if (focused !== document.activeElement) focused.focus({ preventScroll: true });
    byId("chat-earlier").hidden = byVotes || !this.#first;
    setText(byId("chat-empty"), rows.length ? "" : byVotes ? _("No open questions.") : _("No messages yet."));
    if (anew || (atEnd && !byVotes)) scroller.scrollTop = byVotes ? 0 : scroller.scrollHeight;
    this.#translationTimer ||= setTimeout(() => this.#fetchTranslations(), this.#patience);
  }

  /** Open questions and messages to approve, among those that are loaded. */
  get waiting() {
    return [...this.messages.values()].filter((message) => isOpen(message) || message.state === "waiting").length;
  }

  /** Each thread's message, then its replies. */
  #ordered(byVotes) {
    const all = [...this.messages.values()].sort((a, b) => a.id - b.id);
    const threads = new Map(all.filter(({ parent_id }) => !parent_id).map((message) => [message.id, [message]]));
    for (const message of all) threads.get(message.parent_id)?.push(message);
    if (!byVotes) return [...threads.values()].filter(([{ id }]) => id >= this.#first).flat();
    const waits = (thread) => thread.some(({ state }) => state === "waiting");
    const pressing = [...threads.values()].filter((thread) => waits(thread) || isOpen(thread[0]));
    return pressing.sort((a, b) => waits(b) - waits(a) || b[0].votes - a[0].votes).flat();
  }

  #take({ messages = [], votes = [], gone = [] }) {
    for (const message of messages) {
      const translations = { ...this.messages.get(message.id)?.translations, ...message.translations };
      this.messages.set(message.id, { ...message, translations });
    }
    for (const [id, count] of votes) if (this.messages.has(id)) this.messages.get(id).votes = count;
    for (const id of gone) this.messages.delete(id);
  }

  /** They are not pushed, or everybody would learn which languages the others read in. */
  async #fetchTranslations() {
    const due = [...this.messages.values()].filter((message) => this.awaitsTranslation(message));
    const ids = this.#root.hidden ? [] : due.sort((a, b) => b.id - a.id).slice(0, MOST_ASKED).map(({ id }) => ["id", id]);
    const answer = ids.length ? await get(this.url, [["lang", this.listing.lang], ...ids]) : {};
    const translated = answer.messages?.filter(({ translations }) => translations[this.listing.lang]) ?? [];
    for (const { id, translations } of translated) Object.assign(this.messages.get(id)?.translations ?? {}, translations);
    this.listing.translating = answer.translating ?? this.listing.translating;
    this.#patience = ids.length && !translated.length ? Math.min(1.5 * this.#patience, LATEST_MS) : SOONEST_MS;
    this.#translationTimer = 0;
    if (ids.length) this.draw();
  }

  #offerLanguages() {
    const { languages, lang, mode } = this.listing;
    const menu = byId("chat-language");
    if (menu.options.length !== languages.length || menu.value !== lang) {
      const options = languages.map((code) => element("option", { value: code, lang: code }, languageName(code, code)));
      menu.replaceChildren(...options.sort((a, b) => a.text.localeCompare(b.text)));
      menu.value = lang;
    }
    this.form.elements.text.placeholder = _("Write in %(language)s", { language: languageName(lang) });
    if (!this.isTeam) byId("chat-approval").hidden = mode !== "approve";
  }

  async #loadEarlier() {
    const answer = await get(this.url, { lang: this.lang, before: this.#first });
    if (answer.error) return this.#complain(answer.error);
    const top = byId("chat-list").firstElementChild;
    this.#first = answer.first;
    this.#take(answer);
    this.draw();
    top?.scrollIntoView({ block: "center" });
  }

  /** What was typed stays until the server has it. */
  async #send() {
    const { text, question } = this.form.elements;
    if (text.readOnly) return;
    text.readOnly = true;
    const answer = await this.act("", { text: text.value, parent: this.#parent?.id ?? "", question: Boolean(question?.checked) });
    text.readOnly = false;
    if (!answer) return;
    const [{ id, state }] = answer.messages;
    this.form.reset();
    delete question?.dataset.chosen;
    this.replyTo(null);
    if (this.isTeam) return;
    this.remember("written", id);
    if (state === "waiting") this.#ownWaiting = [...this.#ownWaiting, ...answer.messages];
    byId("chat-order").value = "all";
    this.draw();
    this.#rows.get(id)?.scrollIntoView({ block: "nearest" });
  }

  #complain(error) {
    setText(byId("chat-problem"), error ?? "");
  }
}
