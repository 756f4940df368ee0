// The projector view and the overlay. `?lang=de&show=both` chooses what they show.
import { byId, languageOf, setText } from "../page.js";
import { stayAwake } from "./awake.js";
import { Feed } from "./feed.js";
import { stateLabel } from "./state.js";
import { drawTicker } from "./ticker.js";

const OVERLAY_CLEARS_MS = 8000;
const isOverlay = document.body.classList.contains("overlay");
const linked = new URLSearchParams(location.search);
const feed = new Feed(Number(document.body.dataset.course));
const ticker = document.querySelector(".ticker");
let show = "transcript";
let clearing;

function showStatus() {
  const [label, className] = stateLabel(feed.status, feed.online);
  setText(byId("display-status"), feed.refused || className.includes("live") ? "" : label);
  byId("needs-link").hidden = isOverlay || !feed.refused;
  if (!feed.status) return;
  const lang = languageOf(linked.get("lang"));
  const translates = feed.status.languages.includes(lang) && linked.get("show") !== "transcript";
  show = translates ? (linked.get("show") ?? (isOverlay ? "translation" : "both")) : "transcript";
  feed.choose(translates ? lang : null, show !== "translation");
}

function draw() {
  drawTicker(ticker, feed, show, isOverlay ? 2 : 8);
  clearTimeout(clearing);
  if (isOverlay) clearing = setTimeout(() => ticker.replaceChildren(), OVERLAY_CLEARS_MS);
}

for (const type of ["status", "refused"]) feed.addEventListener(type, showStatus);
for (const type of ["lines", "reset"]) feed.addEventListener(type, draw);
stayAwake(true);
