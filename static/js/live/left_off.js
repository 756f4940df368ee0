// Marks where the student last looked, when they come back to the page.
import { byId, stored } from "../page.js";

export function markLeftOff(feed, transcript) {
  let returned = true;
  let marked = null;

  function offerJump() {
    byId("to-left-off").hidden = marked === null || !transcript.isAboveView(marked);
  }

  function comeBack() {
    if (!returned || document.hidden || !feed.online) return;
    returned = false;
    const place = stored.get("left-off");
    if (!place || place.lecture !== feed.status.lecture || place.id < 0 || place.id >= feed.newest) return;
    transcript.markLeftOff((marked = place.id));
    offerJump();
  }

  document.addEventListener("visibilitychange", () => {
    if (!document.hidden) return comeBack();
    if (!returned) stored.set("left-off", { lecture: feed.status?.lecture, id: transcript.lastInView() });
    returned = true;
  });
  feed.addEventListener("status", comeBack);
  feed.addEventListener("reset", () => {
    transcript.markLeftOff((marked = null));
    offerJump();
  });
  byId("to-left-off").onclick = () => {
    byId("to-left-off").hidden = true;
    transcript.scrollTo(marked);
  };
}
