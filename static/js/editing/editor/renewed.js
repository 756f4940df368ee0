// A correction has a line translated anew. What a person had written stays at hand until the page is left.
import { _, element, languageName } from "../../page.js";
import { button, rowById, say, send } from "./sheet.js";

/** `renewed` comes with the answer to a correction. */
export function showRenewed(id, renewed = []) {
  for (const { lang, text } of renewed) {
    const notice = element("div", { className: "renewed message warning row", role: "status" });
    const close = () => {
      if (notice.contains(document.activeElement)) rowById(id)?.querySelector(".cell").focus({ preventScroll: true });
      notice.remove();
    };
    const useAgain = async () => {
      const write = (seen) => send(`lines/${id}`, { lang, text, seen });
      let answer = await write("");
      if (answer.current !== undefined) answer = await write(answer.current); // the machine was quicker
      say(answer.error ?? _("Saved."), answer.error);
      if (!answer.error) close();
    };
    notice.append(
      element("span", {}, _("The line is translated anew. Before, a person had written (%(language)s):", { language: languageName(lang) })),
      element("q", { lang, dir: "auto" }, text),
      button(_("Use it again"), useAgain),
      button(_("Dismiss"), close),
    );
    rowById(id)?.querySelector(`.renewed:has(q[lang="${lang}"])`)?.remove();
    rowById(id)?.append(notice);
  }
}
