// Asks the server which of the text in this browser has been erased.
import { get } from "../request.js";

const AT_ONCE = 100;
const EVERY_MS = 5000;

const pause = () => new Promise((resolve) => setTimeout(resolve, EVERY_MS));

export const isCut = (cuts, id) => cuts.some(([first, last]) => first <= id && id <= last);

/** `{ gone, cuts }` by id, for lectures given as `{ id, startedAt }`. It asks until the server has answered. */
export async function erasedAmong(lectures) {
  const erased = {};
  for (const waiting = lectures.map(({ id, startedAt }) => `${id}@${Number(startedAt) || 0}`); waiting.length; ) {
    const answer = await get("/archive/erased", { lectures: waiting.slice(0, AT_ONCE) });
    if (answer.error) await pause();
    else {
      Object.assign(erased, answer);
      waiting.splice(0, AT_ONCE);
    }
  }
  return erased;
}

/** Calls `check` every few seconds while the page is in sight, and when it comes into sight. */
export async function keepChecking(check) {
  document.addEventListener("visibilitychange", () => document.hidden || check());
  for (;;) {
    await pause();
    if (!document.hidden) await check();
  }
}
