"""The test in the engine's place, for jobs on recordings."""

import gevent

from engine.bus import messages as m
from engine.caption import Caption, Word

RATE = 16_000


def said(id, text, start, probability=0.9, lang="en", step=0.5):
    """A line with a word each `step` seconds."""
    words = tuple(
        Word(" " * bool(i) + word, start + i * step, start + (i + 1) * step, probability)
        for i, word in enumerate(text.split())
    )
    return Caption(
        lang=lang, id=id, text=text, stable=len(text), final=True, start=start, end=words[-1].end, words=words
    )


def settle(campus, seconds=1):
    """Lets the server's background work run, and returns the jobs that it sent."""
    before = len(campus.bus.sent(m.Transcribe))
    campus.wait(seconds)
    for _ in range(2):
        gevent.sleep(0.01)
        campus.audio.wait()
        gevent.get_hub().threadpool.join()
        gevent.sleep(0.01)
        campus.wait(0)
    return campus.bus.sent(m.Transcribe)[before:]


def answer(campus, job, *lines, until=None, open_line=()):
    until = job.offset + len(job.pcm) // 2 if until is None else until
    campus.bus.emit(m.Transcribed(job.job, lines, until, open_line))
