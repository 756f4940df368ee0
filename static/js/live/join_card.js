// Keeps a course's code, link and QR code current, wherever the code is renewed.
import { byId } from "../page.js";
import { poll } from "./poll.js";

const code = document.querySelector(".join-code");

poll(
  () => !document.hidden && `${code.dataset.url}?${new URLSearchParams({ shown: code.textContent })}`,
  (fresh) => {
    byId("code-unsure").hidden = Boolean(fresh);
    if (!fresh?.code) return;
    const old = byId("join-link").href;
    for (const link of document.links) if (link.href.startsWith(old)) link.href = link.href.replace(old, fresh.url);
    byId("join-link").firstElementChild.textContent = fresh.url;
    document.querySelector(".qr").src = fresh.qr;
    code.textContent = fresh.code;
  },
);
