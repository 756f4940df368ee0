// The audio, the line that it is at, and where the reader is when nothing plays.
import { byId } from "../page.js";

const audio = byId("player");
const calm = matchMedia("(prefers-reduced-motion: reduce)");

export class Player {
  #lecture;
  #rows;
  #current = null;
  #address = null;
  #resume = { seconds: 0, playing: false };

  constructor(lecture, rows) {
    [this.#lecture, this.#rows] = [lecture, rows];
    lecture.addEventListener("status", () => this.#load(lecture.status.audio ?? null));
    audio.addEventListener("timeupdate", () => audio.readyState && this.#mark(this.#isInView()));
    audio.addEventListener("seeking", () => this.#mark(true));
    for (const type of ["play", "pause"]) audio.addEventListener(type, () => this.#offerWayBack());
    addEventListener("scroll", () => this.#scrolled(), { passive: true });
    byId("to-playing").onclick = () => this.#reveal();
  }

  get isPlaying() {
    return !audio.paused;
  }

  seek(seconds, play = false) {
    this.#resume.seconds = seconds;
    this.#tell(this.#rows.at(seconds), seconds);
    if (!this.#address) return;
    audio.currentTime = seconds;
    if (play) this.#play();
  }

  /** A cut gives the audio a new address, after a few seconds without any. */
  #load(address) {
    if (address === this.#address) return;
    if (this.#address) this.#resume = { seconds: audio.currentTime, playing: this.isPlaying };
    this.#address = address;
    audio.hidden = !address;
    document.body.classList.toggle("has-audio", Boolean(address));
    if (!address) {
      audio.removeAttribute("src");
      return audio.load();
    }
    audio.src = address;
    audio.currentTime = this.#resume.seconds;
    if (this.#resume.playing) this.#play();
  }

  #play() {
    audio.play().catch(() => {}); // the player's own controls show that it does not play
  }

  #mark(follow) {
    const row = this.#rows.at(audio.currentTime);
    if (row && row !== this.#current) {
      this.#current?.classList.remove("current");
      this.#current?.removeAttribute("aria-current");
      (this.#current = row).classList.add("current");
      row.ariaCurrent = "true";
      // A seek to a sentence whose audio was lost stops at the file's end, which is not where the reader is.
      if (follow && audio.duration - audio.currentTime > 0.1) this.#reveal("nearest");
    }
    this.#tell(row, audio.currentTime);
    this.#offerWayBack();
  }

  #reveal(block = "center") {
    const glide = !calm.matches && this.#isInView();
    this.#current?.scrollIntoView({ block, behavior: glide ? "smooth" : "instant" });
  }

  /** The page follows the audio only while the reader has not scrolled away from it. */
  #isInView() {
    const box = this.#current?.getBoundingClientRect();
    return !box || (box.bottom > 0 && box.top < innerHeight);
  }

  #offerWayBack() {
    byId("to-playing").hidden = !this.isPlaying || this.#isInView();
  }

  #scrolled() {
    if (this.isPlaying) return this.#offerWayBack();
    // A sentence that was sought stays the position for as long as it can be seen.
    const sought = this.#rows.at(this.#resume.seconds)?.getBoundingClientRect();
    if (this.#resume.seconds && sought?.bottom > 0 && sought.top < innerHeight) return;
    const row = this.#rows.beingRead();
    if (row) this.#tell(row, Number(row.dataset.start));
  }

  #tell(row, seconds) {
    const position = { id: Number(row?.dataset.id ?? 0), seconds };
    if (seconds !== this.#lecture.position?.seconds) this.#lecture.emit("position", (this.#lecture.position = position));
  }
}
