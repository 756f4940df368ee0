// Corrections and cuts on the live page, beyond what captions bring: they stop when the live log is purged.
import { erasedAmong, isCut } from "../archive/erased.js";
import { dropAnnouncements, feed, view } from "../live/reader.js";
import { editsOf, requote } from "./notes.js";

/** For a lecture that has left the live log, after pushes may have been missed. */
export async function catchUp(lecture) {
  const { gone, cuts } = (await erasedAmong([lecture]))[lecture.id];
  if (gone) return feed.erase(lecture.id);
  applyEdits({ lecture: lecture.id, cuts, captions: [], ...(await editsOf(document.body.dataset.course, lecture.id)) });
}

export function applyEdits({ lecture, cuts, captions }) {
  requote(lecture, captions, cuts);
  if (lecture !== feed.lecture?.lecture) return;
  if (!captions.length) dropAnnouncements();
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
