// What every page's script needs: messages, elements and storage.

export const locale = document.documentElement.lang;
const messages = JSON.parse(document.getElementById("messages").textContent);

export function _(message, values = {}) {
  return (messages[message] ?? message).replace(/%\((\w+)\)s/g, (_match, name) => values[name]);
}

export const byId = (id) => document.getElementById(id);

export const RIGHT_TO_LEFT = new Set(["ar", "fa", "he", "ps", "sd", "ur", "yi"]);

export function element(tag, properties = {}, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  // Left to itself, the browser goes by the first letter, which may be that of a Latin term.
  if (properties.dir === "auto" && RIGHT_TO_LEFT.has(properties.lang)) created.dir = "rtl";
  created.append(...children);
  return created;
}

/** Leaves equal text alone, so that a screen reader does not announce it again. */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

export function showMessages(container, texts) {
  if (container.textContent === texts.join("")) return;
  container.replaceChildren(...texts.map((text) => element("p", { className: "message warning" }, text)));
}

/** Local storage, for browsers that allow it. */
export const stored = {
  get(name) {
    try {
      return JSON.parse(localStorage.getItem(`audimax.${name}`));
    } catch {
      return null;
    }
  },
  set(name, value) {
    try {
      localStorage.setItem(`audimax.${name}`, JSON.stringify(value));
    } catch {
      // The choice then lasts as long as the page.
    }
  },
};

/** "pt" for "pt-BR" or "PT_br". */
export const languageOf = (tag) => tag?.toLowerCase().split(/[-_]/)[0];

export function languageName(code, inLanguage = locale) {
  return new Intl.DisplayNames([inLanguage, "en"], { type: "language" }).of(code);
}
