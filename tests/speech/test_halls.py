"""Passes that run side by side, as on a card. The model is real, and a test can hold a pass up."""

import threading

import pytest

from engine.bus import messages as bus
from engine.errors import AudimaxError
from engine.halls import LONGEST_PASS_S, WORKED_EVERY_S, Halls
from engine.lanes import Lanes
from engine.models.device import Device
from engine.settings import EngineSettings
from engine.speech.loading import SpeechModel
from tests.speech.driving import RATE, pcm, spoken
from tests.support.servers import until


class Card:
    """German passes do not end until `go_on` is set."""

    def __init__(self, whisper):
        self.now, self.events, self.batches, self.go_on = 0.0, [], [], threading.Event()
        whisper = whisper.copy(1, 2)
        hear, whisper.hear = whisper.hear, lambda batch: self._hear(hear, batch)
        lanes = Lanes(SpeechModel("tiny", Device("cuda"), whisper, 0.01), EngineSettings())
        self.halls = Halls(lanes, self.events.append, lambda: self.now)

    def _hear(self, hear, batch):
        self.batches.append(languages := [request.lang for request in batch])
        assert "de" not in languages or self.go_on.wait(60)
        return hear(batch)

    def say(self, name, lang, since_s=0, until_s=2):
        if not since_s:
            self.halls.send(bus.Open(name, bus.StreamOptions(lang)))
        self.halls.send(bus.Audio(name, since_s * RATE, pcm(spoken(lang)[since_s * RATE : until_s * RATE])))

    def until(self, condition):
        until(lambda: self.halls.turn(lambda: None) or condition(), 60)

    def of(self, kind, name=None):
        return [e for e in self.events if isinstance(e, kind) and name in (None, getattr(e, "stream", None))]


@pytest.fixture
def card(driver):
    card = Card(driver.worker.model.whisper)
    yield card
    card.go_on.set()


def test_no_hall_waits_for_the_pass_of_another(card):
    card.say("slow", "de")
    card.until(lambda: card.batches)
    card.say("quick", "en", until_s=3)
    card.halls.send(bus.Close("quick"))
    card.until(lambda: card.of(bus.Closed))
    assert card.of(bus.Captioned, "quick")[-1].caption.text.startswith("Good morning")
    assert not card.of(bus.Captioned, "slow") and not card.of(bus.Progress, "slow")


def test_halls_share_the_lanes_evenly_whatever_their_language(card):
    card.go_on.set()
    for number, lang in enumerate(["en", "de", "zh", "en", "de", "de"]):
        card.say(str(number), lang)
    card.until(lambda: len(card.of(bus.Progress)) == 6)
    assert sorted(card.batches) == [["en", "de", "de"], ["en", "de", "zh"]]
    card.now += WORKED_EVERY_S
    card.until(lambda: card.of(bus.Worked))
    assert card.of(bus.Worked)[0].passes == 6


def test_audio_that_arrives_during_a_slow_pass_counts_as_waiting(card):
    card.say("hall", "de")
    card.until(lambda: card.batches)
    card.say("hall", "de", 2, 5)
    card.now += 3
    card.go_on.set()
    card.until(lambda: card.halls.heard("hall") > 4 * RATE)
    assert card.of(bus.Progress)[-1].pace == "longer_steps"


def test_the_pass_of_a_cancelled_stream_says_nothing_under_its_name(card):
    card.say("hall", "de")
    card.until(lambda: card.batches)
    card.halls.send(bus.Cancel("hall"))
    card.say("hall", "en")
    card.go_on.set()
    card.until(lambda: not card.halls.have_work)
    assert {event.caption.lang for event in card.of(bus.Captioned)} == {"en"}


def test_a_pass_that_hangs_is_no_sign_of_life_and_ends_the_process(card):
    card.say("hall", "de")
    card.until(lambda: card.batches)
    card.now += 1
    card.halls.turn(lambda: None)
    assert not card.of(bus.Alive)
    card.now += LONGEST_PASS_S
    with pytest.raises(AudimaxError, match="does not end"):
        card.halls.turn(lambda: None)
