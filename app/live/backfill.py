"""Translates the final lines that the engine's live translation did not cover."""

from collections.abc import Callable, Collection
from functools import partial

from msgspec import Struct

from app.core.context import now
from app.core.engine_jobs import Jobs
from app.core.engine_state import engine_state
from engine.caption import Caption
from engine.glossary import Glossary
from engine.passages import as_one, passages, shared_out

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

    def note_revised(self, line: Caption, but: Collection[str]) -> None:
        for lang, owed in self._owed.items():
            owed.pop(line.id, None)
            if self._needs(line, lang) and lang not in but:
                owed[line.id] = Owed(line, 0)

    def send_jobs(self, glossary: Glossary) -> None:
        self._glossary, moment = glossary, now()
        for lang in filter(self._jobs.may_ask, self._owed):
            if due := [owed.line for owed in self._owed[lang].values() if owed.due <= moment]:
                due.sort(key=lambda line: line.id)
                newest = list(passages(due[-2 * BATCH - 1 :]))[::-1][:BATCH]
                batch = [passage for passage in newest if passage[0].lang == due[-1].lang]
                texts = [as_one(passage).text for passage in batch]
                finish = partial(self._finish, lang, batch)
                self._jobs.translate(lang, (due[-1].lang, lang), texts, glossary, finish)

    def stalled(self) -> set[str]:
        """The languages whose translator has taken a job and gives no answer."""
        return {
            str(lang) for lang, job in self._jobs.running.items() if now() - job.sent_at > STALLED_AFTER_S
        }

    def _finish(self, lang: str, batch: list[list[Caption]], texts: tuple[str, ...]) -> None:
        owed = self._owed[lang]
        for passage, text in zip(batch, texts, strict=True):
            if all(line.id in owed and owed[line.id].line == line for line in passage):  # else it was revised
                for line in shared_out(passage, text, lang):
                    self._store(line)
        self.send_jobs(self._glossary)

    def _needs(self, line: Caption, lang: str) -> bool:
        return bool(line.text) and lang in engine_state().targets(line.lang)
