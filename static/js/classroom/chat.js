// The course's chat, for students and for the team that moderates it.
import { _, byId, element, languageName, setText, stored } from "../page.js";
import { get, post } from "../request.js";
import { loadStyles } from "../styles.js";
import { drawMessage } from "./message.js";

// Students get changes pushed. They ask again only so that their language stays one that is read.
const STUDENTS_MS = 120_000;
const TEAM_MS = 3000;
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

  show(open) {
    if (open && this.#root.hidden) byId("chat-language").replaceChildren();
    this.#root.hidden = !open;
    clearTimeout(this.#timer);
    if (open) this.load();
  }

  async load() {
    const [asked, lang] = [++this.#asked, this.lang];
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
    // Earlier threads stay, and so does the student's own message that awaits approval.
    const keepsEarlier = !isNewLanguage && answer.first && this.#first < answer.first;
    for (const [id, { parent_id, state }] of this.messages) {
      const isEarlier = keepsEarlier && (parent_id ?? id) < answer.first;
      if (!isEarlier && (this.isTeam || state !== "waiting")) this.messages.delete(id);
    }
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
    for (const message of messages) this.messages.set(message.id, message);
    for (const [id, count] of votes) if (this.messages.has(id)) this.messages.get(id).votes = count;
    for (const id of gone) this.messages.delete(id);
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
    const answer = await this.act("", { text: text.value, lang: this.lang, parent: this.#parent?.id ?? "", question: question?.checked });
    text.readOnly = false;
    if (!answer) return;
    const [{ id }] = answer.messages;
    this.form.reset();
    delete question?.dataset.chosen;
    this.replyTo(null);
    if (this.isTeam) return;
    this.remember("written", id);
    byId("chat-order").value = "all";
    this.draw();
    this.#rows.get(id)?.scrollIntoView({ block: "nearest" });
  }

  #complain(error) {
    setText(byId("chat-problem"), error ?? "");
  }
}
