// Keeps the operations page current, and says so when it cannot.
import { byId } from "../page.js";

const REFRESH_MS = 5000;

async function refresh() {
  const html = await fetch("", { signal: AbortSignal.timeout(REFRESH_MS) }).then((answer) => answer.text()).catch(() => "");
  const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("current");
  byId("stale").hidden = Boolean(fresh);
  if (!fresh) return;
  const tables = () => [...byId("current").querySelectorAll(".scrolls")];
  const before = new Map(tables().map((table) => [table.ariaLabel, [table.scrollLeft, table === document.activeElement]]));
  byId("current").replaceWith(fresh);
  for (const table of tables()) {
    const [left, focused] = before.get(table.ariaLabel) ?? [0, false];
    table.scrollLeft = left;
    if (focused) table.focus({ preventScroll: true });
  }
}

setInterval(() => document.hidden || refresh(), REFRESH_MS);
