// Keeps the console's count of flagged lines and requests for a cut current.
import { byId } from "../page.js";

const EVERY_MS = 5000;
const card = byId("editing-waiting");
let shown;

setInterval(async () => {
  const response = await fetch(card.dataset.url).catch(() => null);
  const html = response?.ok && !response.redirected ? await response.text() : shown;
  if (html !== shown) card.innerHTML = shown = html;
}, EVERY_MS);
