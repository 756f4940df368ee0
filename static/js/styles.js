import { element } from "./page.js";

/** Adds a style sheet that the page did not need at first. Resolves once it applies. */
export function loadStyles(name) {
  return new Promise((done) => {
    const href = new URL(`../css/${name}`, import.meta.url);
    document.head.append(element("link", { rel: "stylesheet", href, onload: done, onerror: done }));
  });
}
