"""Translates the final lines that the engine's live translation did not cover."""

import itertools
from collections.abc import Callable, Collection

from msgspec import Struct

from app.live.engine_state import EngineState
from engine.bus import Bus
from engine.bus.messages import Cancel, Translate
from engine.caption import Caption
from engine.glossary import Glossary

BATCH = 4
LIVE_TRANSLATION_DUE_S = 5
RETRY_AFTER_S = 15
STALLED_AFTER_S = 20


class Owed(Struct):
    line: Caption
    due: float


class Job(Struct):
    name: str
    lines: list[Caption]
    sent_at: float


class Backfill:
    """One job at a time for each language, newest lines first."""

    def __init__(self, stream: str, bus: Bus, engine: EngineState, clock: Callable[[], float]) -> None:
        self._names = (f"{stream}/{number}" for number in itertools.count())
        self._bus, self._engine, self._clock = bus, engine, clock
        self._owed: dict[str, dict[int, Owed]] = {}
        self._jobs: dict[str, Job] = {}

    def want(self, languages: Collection[str], untranslated: Callable[[str], list[Caption]]) -> None:
        for lang in self._owed.keys() - languages:
            del self._owed[lang]
            if job := self._jobs.pop(lang, None):
                self._bus.send(Cancel(job.name))
        for lang in set(languages) - self._owed.keys():
            self._owed[lang] = {
                line.id: Owed(line, 0) for line in untranslated(lang) if self._needs(line, lang)
            }

    def note_final(self, caption: Caption) -> None:
        if caption.source:
            self._owed.get(caption.lang, {}).pop(caption.id, None)
            return
        for lang, owed in self._owed.items():
            if self._needs(caption, lang):
                owed[caption.id] = Owed(caption, self._clock() + LIVE_TRANSLATION_DUE_S)

    def note_revised(self, line: Caption) -> None:
        for lang, owed in self._owed.items():
            owed.pop(line.id, None)
            if self._needs(line, lang):
                owed[line.id] = Owed(line, 0)

    def send_jobs(self, glossary: Glossary) -> None:
        now = self._clock()
        for lang in self._owed.keys() - self._jobs.keys():
            due = [owed.line for owed in self._owed[lang].values() if owed.due <= now]
            if due and not self._engine.outage:
                due.sort(key=lambda line: -line.id)
                lines = [line for line in due[:BATCH] if line.lang == due[0].lang]
                job = self._jobs[lang] = Job(next(self._names), lines, now)
                self._bus.send(
                    Translate(job.name, due[0].lang, lang, tuple(line.text for line in lines), glossary)
                )

    def stalled(self) -> set[str]:
        """The languages whose translator has taken a job and gives no answer."""
        return {lang for lang, job in self._jobs.items() if self._clock() - job.sent_at > STALLED_AFTER_S}

    def finish(self, name: str, texts: tuple[str, ...] | None) -> list[Caption]:
        """The captions for a job's answer. `texts` is None if it failed."""
        lang = next((lang for lang, job in self._jobs.items() if job.name == name), None)
        if lang is None:
            return []
        lines = self._jobs.pop(lang).lines
        owed = self._owed[lang]
        if texts is None:
            for each in owed.values():
                each.due = self._clock() + RETRY_AFTER_S
            return []
        return [
            Caption(
                lang=lang,
                id=line.id,
                text=text,
                stable=len(text),
                final=True,
                start=line.start,
                end=line.end,
                source=line.lang,
            )
            for line, text in zip(lines, texts, strict=True)
            if line.id in owed and owed[line.id].line == line  # else it was revised meanwhile
        ]

    def _needs(self, line: Caption, lang: str) -> bool:
        return bool(line.text) and lang in self._engine.targets(line.lang)
