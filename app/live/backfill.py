"""Translates the final lines that the engine's live translation did not cover."""

from collections.abc import Callable, Collection
from functools import partial

from msgspec import Struct

from app.core.context import now
from app.core.engine_jobs import Jobs
from app.core.engine_state import engine_state
from app.lectures.transcript import translation_of
from engine.caption import Caption
from engine.glossary import Glossary

BATCH = 4
LIVE_TRANSLATION_DUE_S = 5
RETRY_AFTER_S = 15
STALLED_AFTER_S = 20


class Owed(Struct):
    line: Caption
    due: float


class Backfill:
    """One job at a time for each language, newest lines first."""

    def __init__(self, store: Callable[[Caption], None]) -> None:
        self._store, self._jobs = store, Jobs("backfill", rest_s=RETRY_AFTER_S)
        self._owed: dict[str, dict[int, Owed]] = {}
        self._glossary: Glossary = ()

    def want(self, languages: Collection[str], untranslated: Callable[[str], list[Caption]]) -> None:
        for lang in self._owed.keys() - languages:
            del self._owed[lang]
            self._jobs.cancel(lang)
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
                owed[caption.id] = Owed(caption, now() + LIVE_TRANSLATION_DUE_S)

    def note_revised(self, line: Caption) -> None:
        for lang, owed in self._owed.items():
            owed.pop(line.id, None)
            if self._needs(line, lang):
                owed[line.id] = Owed(line, 0)

    def send_jobs(self, glossary: Glossary) -> None:
        self._glossary, moment = glossary, now()
        for lang in filter(self._jobs.may_ask, self._owed):
            if due := [owed.line for owed in self._owed[lang].values() if owed.due <= moment]:
                due.sort(key=lambda line: -line.id)
                lines = [line for line in due[:BATCH] if line.lang == due[0].lang]
                texts, finish = [line.text for line in lines], partial(self._finish, lang, lines)
                self._jobs.translate(lang, (due[0].lang, lang), texts, glossary, finish)

    def stalled(self) -> set[str]:
        """The languages whose translator has taken a job and gives no answer."""
        return {
            str(lang) for lang, job in self._jobs.running.items() if now() - job.sent_at > STALLED_AFTER_S
        }

    def _finish(self, lang: str, lines: list[Caption], texts: tuple[str, ...]) -> None:
        owed = self._owed[lang]
        for line, text in zip(lines, texts, strict=True):
            if line.id in owed and owed[line.id].line == line:  # else it was revised meanwhile
                self._store(translation_of(line, lang, text))
        self.send_jobs(self._glossary)

    def _needs(self, line: Caption, lang: str) -> bool:
        return bool(line.text) and lang in engine_state().targets(line.lang)
