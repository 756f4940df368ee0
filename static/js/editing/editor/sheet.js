// What the parts of the editor share.
import { byId, element, setText } from "../../page.js";
import { post } from "../../request.js";

export const list = byId("sheet");
export const base = list.dataset.url;
export const rowOf = (part) => part.closest(".sheet > li");
export const rowById = (id) => byId(`line-${id}`);
export const button = (label, onclick, className = "") => element("button", { type: "button", className: `small ${className}`, onclick }, label);

/** Sends `edited` after each change that this page asked for. */
export const sheet = new EventTarget();

export async function send(path, values) {
  const answer = await post(`${base}/${path}`, values);
  sheet.dispatchEvent(new Event("edited"));
  return answer;
}

export function say(text, failed) {
  byId("said").className = failed ? "failed" : "";
  setText(byId("said"), text);
}
