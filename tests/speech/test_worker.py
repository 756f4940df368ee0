"""Many streams on one worker, resuming, and overload."""

import os
import queue
import signal
from itertools import pairwise, product

import numpy as np
import psutil
import pytest

from engine.bus import messages as bus
from engine.bus.embedded import EmbeddedBus
from engine.pacing import CALM_S, Pacer
from engine.settings import EngineSettings
from engine.speech.stream import SpeechStream
from engine.speech.whisper import Hearing
from tests.speech.driving import RATE, pcm, pieces, script, silence, spoken, wer

ENGLISH = spoken("en")


def test_halls_share_passes_and_keep_their_own_text(driver):
    driver.open("early")
    driver.play(ENGLISH[: 6 * RATE], ["early"])
    driver.open("late")
    driver.open("german", "de")
    sounds = {"early": ENGLISH[6 * RATE :], "late": ENGLISH, "german": spoken("de")}
    for at in range(0, 16 * RATE, RATE // 2):
        for name, sound in sounds.items():
            driver.send(sound[at : at + RATE // 2], name)
        driver.work()
    assert wer(script("en"), driver.close("early")) < 0.1
    assert wer(script("en"), driver.close("late")) < 0.1
    assert "Guten Morgen" in driver.close("german")


def test_a_hall_with_a_backlog_does_not_keep_another_waiting(driver):
    driver.open("behind")
    driver.open("live")
    driver.send(np.tile(ENGLISH, 5), "behind")
    driver.send(ENGLISH[: 3 * RATE], "live")
    driver.worker.step()
    assert driver.captions("live")[-1].text.startswith("Good morning")
    assert wer(script("en") * 5, driver.close("behind")) < 0.15


def test_a_hall_beyond_capacity_is_refused_and_the_others_go_on(driver):
    for name in ("hall", "b", "c", "d", "one too many"):
        driver.open(name)
    [refusal] = driver.of(bus.Failed)
    assert refusal.name == "one too many" and "carries 4" in refusal.reason and refusal.full
    driver.play(ENGLISH[: 3 * RATE])
    assert driver.close().startswith("Good morning")


def test_a_language_that_whisper_lacks_is_refused(driver):
    driver.open(lang="zu")
    assert "Zulu" in driver.of(bus.Failed)[0].reason


def test_resuming_from_the_last_stable_word_loses_and_doubles_nothing(driver):
    driver.open()
    driver.play(ENGLISH[: int(9.6 * RATE)])
    last = driver.captions()[-1]
    assert last.stable_end and driver.of(bus.Progress)[-1].settled <= last.start * RATE + 1
    before = " ".join([*(line.text for line in driver.finals()), last.text[: last.stable]])
    offset = int(last.stable_end * RATE)
    driver.reset()
    driver.open(offset=offset, first_line=last.id + 1)
    driver.play(ENGLISH[offset:])
    assert wer(script("en"), f"{before} {driver.close()}") < 0.1
    assert driver.captions()[0].id == last.id + 1


def test_repeated_audio_is_heard_once_and_a_gap_is_marked_in_place(driver):
    driver.open()
    driver.send(ENGLISH[: 3 * RATE])
    driver.worker.handle(bus.Audio("hall", RATE, pcm(ENGLISH[RATE : 3 * RATE])))
    driver.worker.handle(bus.Audio("hall", 11 * RATE, pcm(ENGLISH[11 * RATE :])))
    driver.close()
    first, gap, last = driver.finals()
    assert wer("Good morning and welcome to the lecture", first.text) == 0
    assert (gap.mark, gap.text, gap.end) == ("lost", "", 11) and gap.start == pytest.approx(3, abs=0.1)
    assert last.text.endswith("questions.")


def test_on_hardware_that_is_too_slow_lag_is_bounded_and_the_reader_is_told(driver):
    driver.open()
    speech = np.tile(ENGLISH, 20)
    for at in range(0, len(speech), 25 * RATE):  # a pass takes 25 s
        driver.send(speech[at : at + 25 * RATE])
        driver.now += 25
        driver.worker.step()
        assert driver.offsets["hall"] - driver.worker.halls.heard("hall") < 60 * RATE
    paces = list(dict.fromkeys(progress.pace for progress in driver.of(bus.Progress)))
    assert paces[-3:] == ["longer_steps", "stable_only", "smaller_model"]
    assert any(line.mark == "lost" for line in driver.finals())
    driver.play(silence(60), step_s=1)
    assert driver.of(bus.Progress)[-1].pace == "live"


def test_audio_sent_after_an_outage_is_worked_off_whole(driver):
    speech, cut = np.tile(ENGLISH, 6), int(1.5 * RATE)
    driver.open()
    driver.play(speech[:cut])
    driver.send(speech[cut : cut + 1600])  # less than a step
    for seconds in (1, 80):
        driver.now += seconds
        driver.work()
    driver.send(speech[cut + 1600 :])
    while driver.worker.step():
        driver.now += 9
    assert wer(script("en") * 6, driver.close()) < 0.15
    assert not any(line.mark for line in driver.finals())


def test_other_halls_economise_before_one_with_priority(driver):
    driver.open("hall")
    driver.open("needed", priority=True)
    for name in ("hall", "needed"):
        driver.send(ENGLISH[: 2 * RATE], name)
    driver.now += 1.5
    driver.work()
    assert {each.stream: each.pace for each in driver.of(bus.Progress)} == {
        "hall": "longer_steps",
        "needed": "live",
    }


def test_a_stream_that_relapses_waits_longer_before_easing_again():
    pacer = Pacer()
    pacer.observe(3, now=0)
    pacer.observe(0, now=CALM_S + 1)
    assert pacer.level.pace == "live"
    pacer.observe(3, now=CALM_S + 2)
    pacer.observe(0, now=2 * CALM_S + 3)
    assert pacer.level.pace == "longer_steps"


def answer_every_pass(answer, seconds=30):
    """A stream's captions and requests if Whisper gives this answer to everything."""
    stream = SpeechStream("en", lambda text: [1] * len(text), context="Earlier words.")
    speech, captions, requests = np.tile(ENGLISH, 3)[: seconds * RATE], [], []
    for at in range(0, len(speech), RATE):
        stream.backlog.feed(at, pcm(speech[at : at + RATE]), 0)
        while stream.due(0.1):
            requests.append(request := stream.request())
            captions += stream.apply(request and Hearing(list(request.committed), answer))
    return captions, [request for request in requests if request]


def test_speech_that_cannot_be_made_out_is_marked_and_does_not_pile_up():
    captions, requests = answer_every_pass([])
    assert captions and {(c.mark, c.text, c.final) for c in captions} == {("unclear", "", True)}
    assert max(len(request.audio) for request in requests) < 12 * RATE


def test_a_loop_is_cut_and_its_prompt_cleared():
    captions, requests = answer_every_pass(pieces("and so on " * 12), seconds=6)
    assert all(caption.text.count("so on") <= 3 for caption in captions)
    assert requests[0].history and not requests[-1].history


def next_event(events, kind):
    while not isinstance(event := events.get(timeout=60), kind):
        pass
    return event


def test_a_worker_that_dies_or_hangs_is_started_again():
    events, engine = queue.Queue(), EmbeddedBus(EngineSettings(), hung_after_s=4)
    engine.start(events.put)
    try:
        for fault in (signal.SIGKILL, signal.SIGSTOP):
            next_event(events, bus.Ready)
            os.kill(engine.pid, fault)
            assert not next_event(events, bus.Unavailable).fatal
        next_event(events, bus.Ready)
        for command in (
            bus.Open("a", bus.StreamOptions("en")),
            bus.Audio("a", 0, pcm(ENGLISH[: 3 * RATE])),
            bus.Close("a"),
        ):
            engine.send(command)
        assert next_event(events, bus.Captioned).caption.text.startswith("Good morning")
        next_event(events, bus.Closed)
    finally:
        engine.stop()


def test_a_worker_that_cannot_start_says_why(tmp_path):
    events, engine = queue.Queue(), EmbeddedBus(EngineSettings(speech_model=str(tmp_path)))
    engine.start(events.put)
    outage = next_event(events, bus.Unavailable)
    engine.stop()
    assert outage.fatal and str(tmp_path) in outage.reason


def test_a_restart_keeps_the_model_for_recordings(monkeypatch):
    monkeypatch.delenv("AUDIMAX_SPEECH_MODEL")
    environment = EmbeddedBus(EngineSettings())._environment | {
        "AUDIMAX_SPEECH_MODEL": "openai/whisper-small"
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert EngineSettings().model_for_recordings == "openai/whisper-large-v3-turbo"


def test_speech_processes_share_the_halls_and_the_translator_and_one_may_die():
    events, engine = queue.Queue(), EmbeddedBus(EngineSettings(speech_processes=2, max_halls=3))
    engine.start(events.put)

    def hear(*names):
        seen = []
        for name in names:
            engine.send(bus.Audio(name, 0, pcm(ENGLISH[: 3 * RATE])))
            engine.send(bus.Close(name))
        while sum(isinstance(event, bus.Closed) for event in seen) < len(names):
            seen.append(events.get(timeout=60))
        finals = [e for e in seen if isinstance(e, bus.Captioned) and e.caption.final]
        assert {(e.stream, e.caption.text[:4]) for e in finals} == set(product(names, ["Good", "Gute"]))

    def open_all(*names):
        for name in names:
            engine.send(bus.Open(name, bus.StreamOptions("en", ("de",))))

    try:
        next_event(events, bus.Ready)
        open_all("a", "b", "c", "d")
        assert next_event(events, bus.Failed).name == "d"
        hear("a", "b", "c")
        open_all("a", "b", "c", "d")
        next_event(events, bus.Failed)
        [other] = psutil.Process(engine.pid).children()
        other.kill()
        lost = [next_event(events, bus.Interrupted).stream for _ in range(2)]
        assert lost == ["b", "c"]
        open_all(*lost)
        hear("a", "b", "c")
    finally:
        engine.stop()


def test_a_draft_keeps_its_place_when_the_window_is_cut(driver, monkeypatch):
    whisper, asked = driver.worker.model.whisper, []
    hear = whisper.hear
    monkeypatch.setattr(whisper, "hear", lambda batch: asked.extend(batch) or hear(batch))
    driver.open()
    driver.play(np.tile(ENGLISH[RATE // 2 : 13 * RATE], 2))
    assert any(0 < before.seconds - after.seconds < 3 for before, after in pairwise(asked))
    assert all(piece.end <= request.seconds + 0.02 for request in asked for piece in request.draft)
