// Asks a page of the team for its present values, for as long as the page is open.

const EVERY_MS = 3000;

/** Asks whenever `address()` gives one. `onAnswer` gets null if this browser may no longer open it. */
export function poll(address, onAnswer) {
  async function ask() {
    const url = address();
    if (!url) return;
    // No redirect is followed: the sign-in page would set a cookie while another tab signs in.
    const options = { headers: { Accept: "application/json" }, redirect: "manual", signal: AbortSignal.timeout(3 * EVERY_MS) };
    const response = await fetch(url, options).catch(() => null);
    if (response?.ok) response.json().then(onAnswer, () => {});
    else if (response?.type === "opaqueredirect" || response?.status === 403) onAnswer(null);
  }
  setInterval(ask, EVERY_MS);
  document.addEventListener("visibilitychange", ask);
}
