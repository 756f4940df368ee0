"""A real worker on a simulated clock, and sounds to play into it."""

import re
from pathlib import Path

import jiwer
import numpy as np

from engine.audio import read_audio
from engine.bus import messages as bus
from engine.models import store
from engine.settings import EngineSettings
from engine.speech.pieces import Piece
from engine.worker import Worker

AUDIO = Path(__file__).parents[1] / "audio"
RATE = 16_000


def spoken(name):
    return np.frombuffer(b"".join(read_audio(AUDIO / f"{name}.opus")), "<i2").astype(float)


def script(name):
    return (AUDIO / f"{name}.txt").read_text(encoding="utf-8")


def silence(seconds):
    return np.zeros(int(seconds * RATE))


def pcm(samples):
    return np.clip(samples, -32768, 32767).astype("<i2").tobytes()


def wer(said, heard):
    return jiwer.wer(*(" ".join(re.findall(r"\w+", text.lower())) for text in (said, heard)))


def pieces(text, probability=1.0):
    """A piece each 0.3 s. `word~` is doubtful."""
    return [
        Piece(
            (index,) * (1 + len(part) // 7),
            part.rstrip("~"),
            0.2 if part.endswith("~") else probability,
            index * 0.3,
            index * 0.3 + 0.3,
        )
        for index, part in enumerate(re.findall(r" ?[\w']+~?| ?[^\w\s]", " " + text))
    ]


def only_tiny(name, settings):
    """Stands in for `obtain` on a machine with no network."""
    if name != "openai/whisper-tiny":
        raise store.ModelUnavailable(name, "the hub cannot be reached")
    return store.obtain(name, settings)


class Driver:
    def __init__(self):
        self.now, self.events = 0.0, []
        self.worker = Worker(EngineSettings(max_halls=4), self._receive, lambda: self.now)
        self.reset()

    def _receive(self, event):
        self.events.append((self.now, event))

    def reset(self):
        for name in getattr(self, "offsets", ()):
            self.worker.handle(bus.Cancel(name))
        self.now, self.offsets = 0.0, {}
        self.events.clear()

    def open(self, name="hall", lang="en", offset=0, first_line=0, **options):
        self.offsets[name] = offset
        self.worker.handle(bus.Open(name, bus.StreamOptions(lang, **options), offset, first_line))

    def send(self, samples, name="hall"):
        self.worker.handle(bus.Audio(name, self.offsets[name], pcm(samples)))
        self.offsets[name] += len(samples)

    def play(self, samples, names=("hall",), step_s=0.6):
        step = int(step_s * RATE)
        for at in range(0, len(samples), step):
            self.now += step_s
            for name in names:
                self.send(samples[at : at + step], name)
            self.work()

    def work(self):
        while self.worker.step():
            pass

    def close(self, name="hall"):
        self.worker.handle(bus.Close(name))
        self.work()
        newest = {}
        for caption in self.captions(name):
            if before := newest.get(caption.id):
                assert not before.final
                assert caption.stable >= before.stable
                assert caption.text.startswith(before.text[: before.stable])
            newest[caption.id] = caption
        assert all(caption.final for caption in newest.values())
        return " ".join(caption.text for caption in newest.values() if caption.text)

    def hear(self, samples, lang="en", **options):
        self.open(lang=lang, **options)
        self.play(samples)
        return self.close()

    def of(self, kind):
        return [event for _, event in self.events if isinstance(event, kind)]

    def captions(self, name="hall"):
        return [e.caption for e in self.of(bus.Captioned) if e.stream == name and not e.caption.source]

    def finals(self, name="hall"):
        return [caption for caption in self.captions(name) if caption.final]

    def stable_ages(self):
        """For each update, when it came and how old its newest stable word was."""
        updates = [(at, e.caption) for at, e in self.events if isinstance(e, bus.Captioned)]
        return [(at, at - caption.stable_end) for at, caption in updates if caption.stable_end]
