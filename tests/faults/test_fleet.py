"""Which worker gets what, and how the app takes a lecture from one to the next."""

import pytest
from msgspec.structs import replace

from engine.bus import messages as m
from engine.bus.fleet import Fleet
from engine.bus.names import name_of
from tests.support.harness import READY, line

ENGLISH = m.StreamOptions("en")


class Workers(Fleet):
    def __init__(self, **announcements):
        self.posted, self.told = [], []
        super().__init__(lambda address, command: self.posted.append((address, command)), self.told.append)
        for name, changes in announcements.items():
            self.announce(f"{name}/1", replace(READY, **changes))

    def give(self, command):
        """The name of the worker that took it."""
        self.command(command)
        return (self.worker_of(name_of(command)) or [None])[0]

    @property
    def ticket(self):
        return name_of(self.posted[-1][1])


def test_halls_spread_by_capacity_until_the_campus_is_full():
    fleet = Workers(gpu={"capacity": 3}, cpu={"capacity": 1, "spoken_languages": ("en", "fi")})
    assert [(ready.first, ready.capacity) for ready in fleet.told] == [(True, 3), (False, 4)]
    assert [fleet.give(m.Open(f"{hall}", ENGLISH)) for hall in range(5)] == ["gpu", "gpu", "gpu", "cpu", None]
    assert "full" in fleet.told[-1].reason and "carry 4" in fleet.told[-1].reason
    fleet.command(m.Cancel("3"))
    assert fleet.give(m.Open("4", m.StreamOptions("de"))) is None
    assert fleet.give(m.Open("4", m.StreamOptions("sv"))) is None and "Swedish" in fleet.told[-1].reason
    assert fleet.give(m.Open("4", m.StreamOptions("fi"))) == "cpu"


def test_a_hall_moves_to_the_worker_that_has_its_readers_language():
    fleet = Workers(plain={"capacity": 9, "routes": ()}, polyglot={"capacity": 1})
    wanted = m.StreamOptions("en", ("zh",))
    assert [fleet.give(m.Open(name, ENGLISH)) for name in "ab"] == ["plain", "plain"]
    fleet.command(m.Configure("a", wanted))
    assert fleet.told[-1] == m.Interrupted("a")
    assert fleet.give(m.Open("a", wanted)) == "polyglot"
    assert fleet.give(m.Configure("b", wanted)) == "plain" and fleet.posted[-1][1].options.targets == ()
    assert fleet.give(m.Translate("b/1", "en", "zh", ("Hello.",))) == "polyglot"


def test_a_worker_that_was_given_up_on_adds_nothing():
    fleet = Workers(one={}, two={})
    fleet.give(m.Open("a", ENGLISH))
    stale = fleet.ticket
    fleet.lose(["one/1"], "Gone.")
    assert fleet.told[-1] == m.Interrupted("a")
    assert fleet.give(m.Open("a", ENGLISH)) == "two"
    fleet.told.clear()
    for ticket, text in ((stale, "old"), (fleet.ticket, "new")):
        fleet.answer(m.Captioned(ticket, line(0, text)))
    fleet.answer(m.Closed(stale))
    assert fleet.told == [m.Captioned("a", line(0, "new"))]


def test_a_lost_workers_jobs_are_redone_once_or_fail():
    fleet = Workers(one={}, two={}, three={})
    assert fleet.give(m.Translate("text", "en", "de", ("Hello.",))) == "one"
    fleet.lose(["one/1"], "Gone.")
    assert fleet.worker_of("text")[0] == "two"
    assert fleet.give(m.Open("hall", ENGLISH)) == "two"
    assert fleet.give(m.Transcribe("recording", "en", 0, b"")) == "three"
    fleet.lose(["two/1"], "Gone.")
    assert m.Failed("text", "Gone.") in fleet.told
    fleet.lose(["three/1"], "Gone.")
    assert fleet.told[-2:] == [m.Unavailable("Gone."), m.Failed("recording", "Gone.")]


@pytest.fixture
def speaking(campus, console):
    for second in range(5):
        console.audio(16_000 * second)
    campus.bus.caption(line(0, "One."))
    return console


def test_a_hall_that_finds_no_room_gets_its_audio_heard_once_there_is(campus, speaking):
    campus.bus.emit(m.Interrupted("lecture-1"))
    campus.bus.emit(m.Failed("lecture-1", "The workers are full."))
    speaking.audio(5 * 16_000)
    run = speaking.last("order")["run"]
    campus.bus.emit(replace(READY, first=False))
    assert [each.offset for each in campus.bus.sent(m.Open)] == [0, 32_000, 32_000]
    assert speaking.last("order")["offset"] == 32_000 and speaking.last("order")["run"] != run


def test_a_line_with_no_stable_word_is_heard_again_from_before_its_start(campus, speaking):
    campus.bus.emit(m.Progress("lecture-1", 48_000, 44_000))
    campus.bus.caption(line(1, "The sun", final=False, stable=0, start=3.1))
    campus.bus.emit(m.Progress("lecture-1", 64_000, 49_600))
    campus.bus.emit(m.Interrupted("lecture-1"))
    assert speaking.last("settled")["offset"] == speaking.last("order")["offset"] == 44_000


def test_audio_that_ends_worker_after_worker_is_given_up(campus, speaking):
    asked_from = []
    for _worker in range(3):
        campus.bus.emit(m.Interrupted("lecture-1"))
        asked_from.append(speaking.last("order")["offset"] // 16_000)
        for second in range(2, 5):
            speaking.audio(16_000 * second)
    assert asked_from == [2, 2, 5]


def test_readers_are_told_of_a_translator_that_hangs(campus, course, student, speaking):
    reader = student.read(course, lang="de")
    campus.wait(21)
    assert reader.last("status")["failed"] == ["de"]
    campus.bus.emit(m.Translated(campus.bus.sent(m.Translate)[0].job, ("Eins.",)))
    campus.wait(1)
    assert "failed" not in reader.last("status")


def test_every_worker_fetches_ahead_and_the_least_that_one_can_do_is_promised():
    sound, weak = m.RouteInfo("en", "de", ("opus",)), m.RouteInfo("en", "de", ("t5",), weak=True)
    fleet, wanted = Workers(first={"routes": (weak,)}), m.Prefetch((("en", "de"),))
    fleet.command(wanted)
    for _again in range(2):
        fleet.announce("later/1", replace(READY, routes=(sound,)))
    assert fleet.posted == [("first/1", wanted), ("later/1", wanted)]
    assert fleet.told[-1].routes == (weak,)
