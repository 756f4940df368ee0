// The exit poll as students get it, over and over, with nothing sent.
import { _, byId } from "../../page.js";
import { runPoll, say } from "./poll.js";

const panel = byId("poll");
const parts = [...panel.children];

async function play() {
  panel.replaceChildren(...parts);
  if (await runPoll(panel, () => ({}))) await say(panel, _("Thank you!"));
  play();
}

play();
