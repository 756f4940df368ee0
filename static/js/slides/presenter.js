// A deck on the projector. Its page turns reach the students, and the console's reach it.
import { stayAwake } from "../live/awake.js";
import { _, byId, setText } from "../page.js";
import { Remote } from "./remote.js";

// Clickers send the page keys or the arrows, a full stop or B to blank the screen, and F5 to present.
const STEPS = { PageDown: 1, ArrowRight: 1, ArrowDown: 1, " ": 1, Enter: 1, PageUp: -1, ArrowLeft: -1, ArrowUp: -1, Backspace: -1, Home: -Infinity, End: Infinity };
const RETRY_MS = 2000;

const [course, deck, pages] = ["course", "deck", "pages"].map((name) => Number(document.body.dataset[name]));
const remote = new Remote(course);
const pictures = [];
let page = Math.min(Math.max(parseInt(location.hash.slice(1)) || 1, 1), pages);
/** Whether the lecturer has chosen a page here. Until then, the view opens where the students are. */
let hasTurned = Boolean(location.hash);
/** The lecture that knows this view's page. */
let told = null;

const isShown = () => remote.state.running && remote.state.deck?.id === deck;

function draw() {
  const name = _("Slide %(page)s of %(pages)s", { page, pages });
  Object.assign(byId("picture"), { src: remote.picture(deck, page), alt: name });
  if (hasTurned) history.replaceState(null, "", `#${page}`);
  setText(byId("page"), name);
  setText(byId("audience"), remote.error ?? (isShown() ? _("Students follow your page turns.") : _("Students do not see these slides at the moment.")));
}

/** The whole deck, so that the projector does not depend on the hall's network. */
function preload() {
  if (pictures.length === pages) return;
  pictures.push(Object.assign(new Image(), { src: remote.picture(deck, pictures.length + 1), onload: preload, onerror: preload }));
}

function leaf(by) {
  page = Math.min(Math.max(page + by, 1), pages);
  hasTurned = true;
  document.body.classList.remove("blank");
  remote.turn(deck, page);
  draw();
}

function fillScreen() {
  document.activeElement.blur(); // or the clicker's Enter would press the button again
  document.documentElement.requestFullscreen?.();
}

remote.addEventListener("change", () => {
  const { lecture, by_speech, page: theirs } = remote.state;
  if (remote.error) {
    told = null;
    setTimeout(() => remote.refresh(), RETRY_MS);
  } else if (!isShown()) told = null;
  else if (told !== lecture) {
    told = lecture;
    remote.turn(deck, (page = hasTurned ? page : theirs));
  } else if (!by_speech) page = theirs;
  draw();
});
addEventListener("keydown", (event) => {
  const pressesButton = event.target.matches("button") && [" ", "Enter"].includes(event.key);
  if (event.altKey || event.ctrlKey || event.metaKey || pressesButton) return;
  if (event.key in STEPS) leaf(STEPS[event.key]);
  else if ([".", "b", "B"].includes(event.key)) document.body.classList.toggle("blank");
  else if (["F5", "f", "F"].includes(event.key)) fillScreen();
  else return;
  event.preventDefault();
});
addEventListener("pagehide", () => isShown() && remote.send(deck, page, true));
byId("picture").onclick = ({ clientX }) => leaf(clientX < innerWidth / 4 ? -1 : 1);
byId("previous").onclick = () => leaf(-1);
byId("next").onclick = () => leaf(1);
byId("full-screen").onclick = fillScreen;
byId("full-screen").hidden = !document.fullscreenEnabled;
stayAwake(true);
draw();
preload();
