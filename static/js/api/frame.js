// Live captions in a frame. `?lang=de&show=translation` chooses what it shows at first.
import { Feed } from "../live/feed.js";
import { automaticNote, languageOption, translationNotices } from "../live/honesty.js";
import { outageNotices, showState } from "../live/state.js";
import { Transcript } from "../live/transcript.js";
import { _, byId, element, languageOf, setText, showMessages } from "../page.js";

const feed = new Feed(Number(document.body.dataset.course));
const transcript = new Transcript(feed);
const linked = new URLSearchParams(location.search);
let wanted = languageOf(linked.get("lang"));
let drawnFor = "";

function applyWish() {
  const { languages, failed, weak, awaited } = feed.status;
  const lang = languages.includes(wanted) ? wanted : null;
  const layout = JSON.stringify([lang, languages, failed, weak, lang in (awaited ?? {})]);
  if (layout === drawnFor) return;
  drawnFor = layout;
  const options = languages.map((code) => languageOption(code, weak));
  byId("language").replaceChildren(element("option", { value: "" }, _("No translation")), ...options);
  byId("language").value = lang ?? "";
  setText(byId("automatic"), automaticNote(lang, weak));
  feed.choose(lang, true);
  transcript.redraw(!lang ? "transcript" : linked.get("show") === "translation" ? "translation" : "both");
}

function showStatus() {
  showState(byId("state"), feed.status, feed.online);
  if (!feed.status) return;
  applyWish();
  showMessages(byId("notices"), [...outageNotices(feed.status), ...translationNotices(feed.status, feed.lang)]);
  byId("waiting").hidden = feed.status.state !== "idle" || !transcript.isEmpty;
}

feed.addEventListener("status", showStatus);
feed.addEventListener("refused", () => setTimeout(() => location.reload(), 1000)); // the server's page says why
byId("language").onchange = ({ target }) => {
  wanted = target.value;
  showStatus();
};
