// Corrections and cuts on the live page, beyond what captions bring: they stop when the live log is purged.
import { feed, view } from "../live/reader.js";
import { byId } from "../page.js";
import { editsOf, isCut, requote } from "./notes.js";

/** Without `edits`, they are fetched. */
export async function applyEdits(lectureId, edits) {
  const { cuts, captions, error } = edits ?? (await editsOf(document.body.dataset.course, lectureId));
  if (error) return;
  requote(lectureId, captions, cuts);
  if (!captions.length) byId("announcements").replaceChildren();
  if (byId("line-menu").matches(":popover-open") && isCut(cuts, byId("line-menu").dataset.line)) byId("line-menu").hidePopover();
  if (feed.status.lecture) return;

  const ids = new Set([...feed.lines.keys()].filter((id) => isCut(cuts, id)));
  const final = (old, { text, lang, source }) => ({ id: old.id, seq: old.seq, start: old.start, end: old.end, lang, source, text, stable: Infinity, final: true });
  for (const line of [...ids].map((id) => feed.lines.get(id))) {
    const old = line.spoken ?? line.translated;
    Object.assign(line, { spoken: final(old, { lang: old.lang, text: "" }), translated: null });
  }
  for (const caption of captions) {
    const line = feed.lines.get(caption.id);
    if (!line?.spoken || (caption.source && caption.lang !== feed.lang)) continue;
    ids.add(line.id);
    if (caption.source) line.translated = final(line.spoken, caption);
    else {
      line.spoken = final(line.spoken, caption);
      // Its translation follows if there is one. The old one must not stay.
      line.translated = view().show === "translation" ? line.spoken : null;
    }
  }
  feed.dispatchEvent(new CustomEvent("lines", { detail: { ids } }));
}
