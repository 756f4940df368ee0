// The last few lines and nothing else: for the projector, the overlay and the floating window.
import { element } from "../page.js";
import { isBlank, paragraph, translationOf } from "./text.js";

export function drawTicker(container, feed, show, count) {
  const lines = [];
  for (let id = feed.newest; id >= feed.first && lines.length < count + 1; id--) {
    const line = feed.lines.get(id);
    if (line && !isBlank(line)) lines.unshift(line);
  }
  const band = (captions) => element("div", {}, ...captions.filter(Boolean).slice(-count).map((each) => paragraph(each)));
  const bands = [];
  if (show !== "translation") bands.push(band(lines.map((line) => line.spoken)));
  if (show === "translation") bands.push(band(lines.map((line) => translationOf(line, feed))));
  if (show === "both") bands.push(band(lines.map((line) => line.translated)));
  container.replaceChildren(...bands);
}
