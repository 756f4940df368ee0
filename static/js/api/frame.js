// Live captions in a frame. `?lang=de&show=translation` chooses what it shows at first.
import { Feed } from "../live/feed.js";
import { outageNotices, showState } from "../live/state.js";
import { Transcript } from "../live/transcript.js";
import { _, byId, element, languageName, showMessages } from "../page.js";

const feed = new Feed(Number(document.body.dataset.course));
const transcript = new Transcript(feed);
const linked = new URLSearchParams(location.search);
let wanted = linked.get("lang")?.toLowerCase().split(/[-_]/)[0];
let drawnFor = "";

function applyWish() {
  const { languages, failed } = feed.status;
  const lang = languages.includes(wanted) ? wanted : null;
  const layout = JSON.stringify([lang, languages, failed]);
  if (layout === drawnFor) return;
  drawnFor = layout;
  const options = languages.map((code) => element("option", { value: code, lang: code }, languageName(code, code)));
  byId("language").replaceChildren(element("option", { value: "" }, _("No translation")), ...options);
  byId("language").value = lang ?? "";
  feed.choose(lang, true);
  transcript.redraw(!lang ? "transcript" : linked.get("show") === "translation" ? "translation" : "both");
}

function showStatus() {
  showState(byId("state"), feed.status, feed.online);
  if (!feed.status) return;
  applyWish();
  const failure = feed.status.failed?.includes(feed.lang) ? [_("Translation is not available at the moment.")] : [];
  showMessages(byId("notices"), [...outageNotices(feed.status), ...failure]);
  byId("waiting").hidden = feed.status.state !== "idle" || !transcript.isEmpty;
}

feed.addEventListener("status", showStatus);
feed.addEventListener("refused", () => setTimeout(() => location.reload(), 1000)); // the server's page says why
byId("language").onchange = ({ target }) => {
  wanted = target.value;
  showStatus();
};
