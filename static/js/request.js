// Asking the server from a page, without leaving it.
import { _ } from "./page.js";

/** The server's JSON answer. A refusal or a lost connection gives `{ error }`, a text to show. */
async function ask(url, options) {
  const response = await fetch(url, { headers: { Accept: "application/json" }, ...options }).catch(() => null);
  if (!response) return { error: _("There is no connection to the server. Try again in a moment.") };
  return response.json().catch(() => ({ error: _("This page has expired. Reload it.") }));
}

export const get = (url, values) => ask(values ? `${url}?${new URLSearchParams(values)}` : url);

/** Sent as a form, with the token from the page's `data-csrf`. It arrives even if the page is closing. */
export function post(url, values = {}) {
  const csrf_token = document.querySelector("[data-csrf]").dataset.csrf;
  return ask(url, { method: "POST", keepalive: true, body: new URLSearchParams({ ...values, csrf_token }) });
}

/** A script that comes at first use, by its path below this folder. Null without a connection, so the next use asks again. */
export const loadScript = (path) => import(`./${path}`).catch(() => null);
