// Decides when to ask: as the lecture ends or the student leaves, and not again for a good while.
import { feed } from "../../live/reader.js";
import { isRunning } from "../../live/state.js";
import { byId, stored } from "../../page.js";
import { loadScript } from "../../request.js";
import { mayCount, withVisits } from "../../study/visit.js";

const ask = async (...values) => (await loadScript("study/surveys/asking.js"))?.ask(...values);
const invitation = byId("invitation");

function pollIsDue() {
  const pauses = stored.get("pollPauses") ?? {};
  return [pauses.all, pauses[document.body.dataset.course]].every((until) => !(until > Date.now()));
}

function draw() {
  const running = isRunning(feed.status);
  byId("rate").hidden = !running || !mayCount();
  if (!invitation) return;
  // After a visit, the exit poll comes first.
  const waits = running || !feed.status || withVisits((all) => feed.status.lecture in all);
  invitation.hidden = waits || stored.get("invited") === invitation.dataset.mark;
}

feed.addEventListener("status", draw);
feed.addEventListener("visited", async ({ detail: { lecture, visit } }) => {
  if (!isRunning(feed.status)) await ask(lecture, pollIsDue() ? ["poll", "content"] : ["content"], { visit });
  withVisits((all) => delete all[lecture]);
  draw();
});

let leaving = false; // a second tap always leaves

document.querySelector("header .brand").addEventListener("click", async (event) => {
  const { href } = event.currentTarget;
  const stayed = isRunning(feed.status) && withVisits((all) => all[feed.status.lecture]?.visible >= 60);
  if (leaving || !stayed || !pollIsDue() || !byId("poll").hidden || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  leaving = true;
  await ask(feed.status.lecture, ["poll"]).finally(() => location.assign(href));
});

byId("rate").onclick = () => {
  byId("settings").close();
  ask(feed.status.lecture, ["poll"], { wished: true });
};

for (const control of invitation?.querySelectorAll("a, button") ?? []) {
  control.onclick = () => {
    stored.set("invited", invitation.dataset.mark);
    draw();
  };
}
