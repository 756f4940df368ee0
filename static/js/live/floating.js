// A small window that stays on top of slides or notes, where the browser has one.
import { element } from "../page.js";
import { drawTicker } from "./ticker.js";

export const canFloat = "documentPictureInPicture" in window;
let ticker = null;

export async function toggleFloating() {
  if (documentPictureInPicture.window) return documentPictureInPicture.window.close();
  const floating = await documentPictureInPicture.requestWindow({ width: 640, height: 200 });
  for (const { href } of document.styleSheets) floating.document.head.append(element("link", { rel: "stylesheet", href }));
  floating.document.documentElement.lang = document.documentElement.lang;
  floating.document.body.className = "floating";
  floating.document.body.append((ticker = element("main", { className: "ticker" })));
  floating.addEventListener("pagehide", () => (ticker = null));
}

export function drawFloating(feed, show) {
  if (!ticker) return;
  ticker.ownerDocument.documentElement.dataset.theme = document.documentElement.dataset.theme;
  drawTicker(ticker, feed, show, 3);
}
