"""Halls through a real server at speaking pace: each has its computer and one reader, on loopback.

Revisions are left out of delay and flicker, and reported beside them. The models come from
AUDIMAX_SPEECH_MODEL and AUDIMAX_RECORDING_MODEL. Run it as `python -m benchmarks.through_server`.
"""

import statistics
import tempfile
import threading
import time
from pathlib import Path

import jiwer

from app.campus import bookings, courses, halls
from app.campus.accounts import users
from app.capture.computer import HallComputer
from app.operations.data_folder import open_database
from benchmarks import clips
from tests.faults.processes import TENTH, Reader, Site
from tests.support.harness import PASSWORD_HASH
from tests.support.servers import until

STAGGER_S = 1.3


class Voice:
    name = "a clip"

    def __init__(self, pcm, lead_s):
        self.pcm, self.lead_s, self.began = bytes(round(10 * lead_s) * TENTH) + pcm, lead_s, None

    def listen(self):
        self.began = time.monotonic()
        for tenth in range(1_000_000):
            time.sleep(max(0, self.began + (tenth + 1) / 10 - time.monotonic()))
            yield self.pcm[tenth * TENTH : (tenth + 1) * TENTH].ljust(TENTH, b"\0")


def set_up(data, languages):
    with open_database(data) as db:
        user = users.create_user(db, "ben@example.edu", "Ben", "lecturer", PASSWORD_HASH)
        for number, lang in enumerate(languages):
            course = courses.create_course(db, f"Course {number}", lang, user.id)
            db["courses"].update(course.id, {"access": "public"})
            hall = halls.create_hall(db, f"Hall {number}")
            bookings.create_booking(db, course.id, hall.id, int(time.time()), int(time.time()) + 7200)
            yield course, halls.issue_key(db, hall.id)


def play(site, places, voices, options):
    """What each hall's reader got, with the time in its clip."""
    site.lecturer_of = lambda _course: "ben@example.edu"
    until(lambda: site.health() == 200, 600)
    readers, computers = [], []
    for (course, key), voice in zip(places, voices, strict=True):
        computers.append(HallComputer(site.url, key, voice, take_over=True))
        threading.Thread(target=computers[-1].run, daemon=True).start()
        console = site.console(course)
        until(lambda console=console: console.call("start", {"source": "hall"}, "/console") == {})
        console.eio.ws.abort()
        readers.append(Reader(site.url, course, options.to))
    time.sleep(max(len(voice.pcm) for voice in voices) / 10 / TENTH + options.linger)
    for reader, computer in zip(readers, computers, strict=True):
        reader.leave()
        computer.stop()
    return [
        [caption | {"seen": at - voice.began - voice.lead_s} for at, caption in reader.heard]
        for reader, voice in zip(readers, voices, strict=True)
    ]


def scored(measure, clip, events, lead_s, to):
    def score(chosen):
        return measure.score({clip: measure.Playback(chosen, 1, 0)}, to)

    row = clips.live_figures(score([each for each in events if not each.get("revision")]))
    if late := [e["seen"] + lead_s - e["end"] for e in events if e.get("revision") and "source" not in e]:
        row |= {"wer revised": score(events)["wer"], "revised after s": statistics.mean(late)}
    return row | (
        translation_revisions(events, lead_s) | {"chrf revised": score(events)["chrf"]}
        if "chrf" in row
        else {}
    )


def translation_revisions(events, lead_s):
    finals = [each for each in events if each["final"] and each["text"] and "source" in each]
    first = {each["id"]: each["text"] for each in reversed(finals)}
    if not (revised := {each["id"]: each for each in finals if each.get("revision")}):
        return {}
    last = {line: revised[line]["text"] if line in revised else text for line, text in first.items()}
    return {
        "translations revised %": 100 * len(revised) / len(first),
        "of all words changed %": 100 * jiwer.wer(list(first.values()), list(last.values())),
        "translated again after s": statistics.mean(e["seen"] + lead_s - e["end"] for e in revised.values()),
    }


def main():
    parser = clips.parser(__doc__, ["en/talk-*"])
    parser.add_argument("--halls", type=int, default=8)
    parser.add_argument("--to", help="the language that each hall is read in")
    parser.add_argument("--linger", type=float, default=6, help="seconds to read on after the speech")
    options = parser.parse_args()
    measure = clips.yardstick(options)
    found = [clip for pattern in options.clips for clip in clips.find(options.corpus, pattern)]
    chosen = [found[hall % len(found)] for hall in range(options.halls)]
    voices = [Voice(measure.decode(clip), 5 + hall * STAGGER_S % 10) for hall, clip in enumerate(chosen)]
    with tempfile.TemporaryDirectory() as folder:
        places = list(set_up(Path(folder), [clip.parent.name for clip in chosen]))
        with Site(Path(folder), max_halls=options.halls) as site:
            seen = play(site, places, voices, options)
    rows = [
        scored(measure, clip, events, voice.lead_s, options.to)
        for clip, events, voice in zip(chosen, seen, voices, strict=True)
    ]
    clips.print_table([{"halls": options.halls} | clips.means(rows)])


if __name__ == "__main__":
    main()
