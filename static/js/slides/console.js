// The console's card: which deck students see, and its page.
import { socket } from "../live/console.js";
import { _, byId, element, setText } from "../page.js";
import { Remote } from "./remote.js";

const course = Number(byId("console").dataset.course);
const remote = new Remote(course);
const menu = byId("deck");

function draw() {
  const { deck, decks, page, running, by_speech } = remote.state;
  const choices = [...(deck ? [] : [["", _("No slides")]]), ...decks];
  if (menu.dataset.choices !== JSON.stringify(choices)) {
    menu.dataset.choices = JSON.stringify(choices);
    menu.replaceChildren(...choices.map(([value, name]) => element("option", { value }, name)));
  }
  menu.value = deck?.id ?? "";
  menu.parentElement.hidden = !decks.length;
  byId("deck-problem").hidden = !remote.error;
  setText(byId("deck-problem"), remote.error ?? "");
  byId("deck-controls").hidden = !deck;
  if (!deck) return;
  const name = _("Slide %(page)s of %(pages)s", { page, pages: deck.pages });
  Object.assign(byId("deck-picture"), { src: remote.picture(deck.id, page), alt: name });
  byId("deck-picture").style.aspectRatio = deck.ratio;
  setText(byId("deck-page"), running ? name : _("Students see it once you start."));
  byId("deck-present").href = `/teach/${course}/slides/${deck.id}/present`;
  byId("deck-follows").checked = by_speech;
  for (const id of ["deck-previous", "deck-next", "deck-follows"]) byId(id).disabled = !running;
}

function turn(by, by_speech = false) {
  const { deck, page } = remote.state;
  Object.assign(remote.state, { page: Math.min(Math.max(page + by, 1), deck.pages), by_speech });
  remote.turn(deck.id, remote.state.page, by_speech);
  draw();
}

remote.addEventListener("change", draw);
socket.on("state", ({ running }) => Boolean(running) !== remote.state.running && remote.refresh());
menu.onchange = () => remote.choose(menu.value);
byId("deck-previous").onclick = () => turn(-1);
byId("deck-next").onclick = () => turn(1);
byId("deck-follows").onchange = ({ target }) => turn(0, target.checked);
