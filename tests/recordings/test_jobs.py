"""Transcription jobs on a real worker, with whisper-tiny."""

import queue
import subprocess
import sys

import numpy as np
import psutil
import pytest

from engine.bus import messages as m
from engine.models import store
from engine.models.device import Device
from engine.settings import EngineSettings
from engine.speech import loading, recording
from engine.speech.listener import Listener
from engine.speech.pieces import Piece
from engine.transcription.jobs import QUIET_S, TranscriptionJobs
from engine.worker import Worker
from tests.speech.driving import RATE, only_tiny, pcm, script, silence, spoken, wer
from tests.support.servers import ROOT, until


class Bench:
    def __init__(self):
        self.now, self.answers = 0.0, queue.SimpleQueue()
        self.worker = Worker(EngineSettings(), self._receive, lambda: self.now)
        self.whisper = self.worker.model.whisper

    def _receive(self, event):
        if isinstance(event, m.Transcribed | m.Failed):
            self.answers.put(event)

    def answer(self):
        return self.answers.get(timeout=120)

    def child(self):
        return psutil.Process(until(lambda: self.worker.transcription.pid))


@pytest.fixture(scope="module")
def bench():
    bench = Bench()
    yield bench
    bench.worker.translation.stop()
    bench.worker.transcription.stop()


def text_of(lines):
    return " ".join(line.text for line in lines)


def test_a_job_stands_still_while_a_hall_speaks_and_goes_on_afterwards(bench):
    worker, speech = bench.worker, spoken("en")
    worker.measured.halls = 2
    worker.handle(m.Transcribe("job", "en", 100 * RATE, pcm(speech)))
    child = bench.child()
    worker.handle(m.Open("hall", m.StreamOptions("en")))
    worker.handle(m.Audio("hall", 0, pcm(speech[: 2 * RATE])))
    assert worker.step()
    until(lambda: child.status() == psutil.STATUS_STOPPED)
    worker.handle(m.Cancel("hall"))
    assert not worker.step() and child.status() == psutil.STATUS_STOPPED and bench.answers.empty()
    bench.now += QUIET_S
    worker.step()
    answer = bench.answer()
    assert wer(script("en"), text_of(answer.lines)) < 0.25
    assert 100 <= answer.lines[0].words[0].start < answer.lines[-1].end <= answer.until / RATE + 0.1
    assert child.nice() == 19


def test_with_room_to_spare_a_job_goes_on_beside_a_hall(bench):
    worker, speech = bench.worker, spoken("en")
    worker.measured.halls = 20
    worker.handle(m.Transcribe("job", "en", 0, pcm(speech)))
    worker.handle(m.Open("hall", m.StreamOptions("en")))
    worker.handle(m.Audio("hall", 0, pcm(speech[: 2 * RATE])))
    assert worker.step()
    assert wer(script("en"), text_of(bench.answer().lines)) < 0.25
    worker.handle(m.Cancel("hall"))


def test_a_crash_fails_the_job_and_a_cancelled_one_is_not_answered(bench):
    long = pcm(np.tile(spoken("en"), 8))
    bench.worker.handle(m.Transcribe("crashes", "en", 0, long))
    bench.child().kill()
    assert bench.answer() == m.Failed("crashes", "The process that transcribes recordings has stopped.")
    bench.worker.handle(m.Transcribe("too long", "en", 0, bytes(2 * 121 * RATE)))
    assert "120 s at most" in bench.answer().reason
    bench.worker.handle(m.Transcribe("cancelled", "en", 0, long))
    bench.worker.handle(m.Transcribe("unknown", "tlh", 0, b""))
    bench.worker.handle(m.Cancel("cancelled"))
    answer = bench.answer()
    assert answer.name == "unknown" and "does not recognise" in answer.reason


def test_a_stopped_child_ends_with_its_worker():
    code = f"""
import sys, time, psutil
from {TranscriptionJobs.__module__} import *
jobs = TranscriptionJobs(EngineSettings(), {Device()!r}, print)
jobs.submit(Transcribe("job", "en", 0, b""))
while not jobs.pid or psutil.Process(jobs.pid).nice() != 19: time.sleep(0.01)
jobs.give_way(True, 0)
print(jobs.pid, flush=True)
sys.stdin.read()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], cwd=ROOT, **pipes) as worker:
        child = psutil.Process(int(worker.stdout.readline()))
        worker.kill()
    until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)


@pytest.mark.parametrize("pause_s", [0, 50])
def test_piece_after_piece_no_word_is_lost_or_doubled(bench, pause_s):
    audio = np.concatenate([spoken("en"), silence(pause_s), spoken("terms"), spoken("en"), silence(pause_s)])
    lines, offset, open_line, pieces, size = [], 0, (), 0, (35 + pause_s * 2 // 3) * RATE
    while offset < len(audio):
        more = offset + size < len(audio)
        job = m.Transcribe("job", "en", offset, pcm(audio[offset : offset + size]), (), "", more, open_line)
        answer = recording.transcribe_piece(job, bench.whisper)
        assert answer.until > offset + 15 * RATE or not more
        lines, offset, open_line, pieces = [*lines, *answer.lines], answer.until, answer.open_line, pieces + 1
    whole = list(recording.transcribe([pcm(audio)], "en", bench.whisper))
    assert pieces > 1 and not open_line
    assert wer(text_of(whole), text_of(lines)) < 0.12
    ends = [word.end for line in lines for word in line.words]
    assert ends == sorted(ends) and ends[-1] == pytest.approx(whole[-1].words[-1].end, abs=0.3)


def test_a_sentence_that_whisper_passed_over_is_heard_again(bench):
    [window] = recording._windows([pcm(spoken("en"))])
    only_the_end = [[Piece((1,), " all", 1.0, 0.0, window.seconds - 0.2)]]
    parts = Listener(bench.whisper, "en", ())._mended(window, only_the_end, 1)
    heard = "".join(piece.text for _, sentences in parts for sentence in sentences for piece in sentence)
    assert len(parts) == 2 and wer(script("en"), heard) < 0.25


def test_recordings_get_the_best_model_unless_another_is_named():
    def chosen(**named):
        return EngineSettings(**{"speech_model": None} | named).for_child()["AUDIMAX_RECORDING_MODEL"]

    assert chosen() == "openai/whisper-large-v3-turbo"
    assert (chosen(speech_model="live"), chosen(speech_model="live", recording_model="own")) == (
        "live",
        "own",
    )


def test_only_the_default_recording_model_gives_way_when_it_cannot_be_had(monkeypatch, caplog):
    monkeypatch.setattr(loading, "obtain", only_tiny)
    model = loading.load_recording_model(EngineSettings(recording_model=loading.BY_SIZE[0]), Device())
    assert model.name == "openai/whisper-tiny" and "cannot be reached" in caplog.text
    with pytest.raises(store.ModelUnavailable):
        loading.load_recording_model(EngineSettings(recording_model="own/model"), Device())
