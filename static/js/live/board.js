// Keeps the front page and a hall's page current, and opens the live page when a lecture starts.
import { _, byId, setText } from "../page.js";
import { duration, serverNow, setServerTime, startedAgo } from "./time.js";

const REFRESH_MS = 5000;
const COUNTDOWN_S = 3600;

const running = () => [...byId("board").querySelectorAll("[data-running]")].map((link) => link.href);
let shown = byId("board").innerHTML;

function tick() {
  for (const time of document.querySelectorAll("[data-since]")) setText(time, startedAgo(time.dataset.since));
  for (const time of document.querySelectorAll("[data-until]")) {
    const left = time.dataset.until - serverNow();
    time.dataset.booked ??= time.textContent;
    setText(time, left > 0 && left < COUNTDOWN_S ? _("starts in %(time)s min", { time: duration(left) }) : time.dataset.booked);
  }
}

async function refresh() {
  const response = await fetch("?board").catch(() => null);
  if (!response?.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("board");
  setServerTime(fresh.dataset.now);
  if (fresh.innerHTML === shown) return;
  shown = fresh.innerHTML;
  const before = running();
  const focused = byId("board").contains(document.activeElement) && document.activeElement.href;
  byId("board").replaceWith(fresh);
  [...fresh.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
  tick();
  const started = running().find((address) => !before.includes(address));
  if (started && !document.querySelector("[name=code]").value) location.assign(started);
}

setServerTime(byId("board").dataset.now);
tick();
setInterval(tick, 1000);
setInterval(() => document.hidden || refresh(), REFRESH_MS);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
