"""Translates kept lectures when somebody asks for a language, and stores the result."""

from collections.abc import Container
from dataclasses import dataclass
from functools import partial

from app.campus.terms.store import course_glossary
from app.core.context import db, now, service
from app.core.deferred_writes import writes
from app.core.engine_jobs import Jobs
from app.core.engine_state import engine_state
from app.core.i18n import _, language_name
from app.core.scheduler import scheduler
from app.lectures.records import Lecture
from app.lectures.transcript import KeptLine, keep_lines, kept_lines
from engine.errors import AudimaxError
from engine.languages import language_code
from engine.passages import as_one, passages, shared_out

BATCH = 12
MOST_RUNNING = 4
WISH_LASTS_S = 300
"""Work on a language stops when nobody has asked for it for this long. What is done stays."""

Key = tuple[int, str]


@dataclass
class Wish:
    course_id: int
    asked_at: float
    near: int


class Translations:
    """The wishes take turns, a batch each, so that a long lecture does not hold up the next reader."""

    def __init__(self) -> None:
        self._jobs = Jobs("archive")
        self._wishes: dict[Key, Wish] = {}
        scheduler().every(1, self._tick)

    def want(self, lecture: Lecture, lang: str, near: int | None = None) -> int:
        """Returns how many lines are still missing. Those from the id `near` on come first."""
        missing = len(untranslated(lecture.id, lang))
        if missing:
            wish = self._wishes.setdefault((lecture.id, lang), Wish(lecture.course_id, 0, 0))
            wish.asked_at, wish.near = now(), wish.near if near is None else near
            self._send_jobs()
        return missing

    def is_stuck(self, lecture: Lecture, lang: str) -> bool:
        return bool(engine_state().outage or writes().problem) or self._jobs.has_failed((lecture.id, lang))

    def _tick(self) -> None:
        self._wishes = {
            key: wish for key, wish in self._wishes.items() if now() - wish.asked_at < WISH_LASTS_S
        }
        self._send_jobs()

    def _send_jobs(self) -> None:
        if writes().problem:  # the answers could not be kept
            return
        running = len(self._jobs.running)
        for key in [key for key in self._wishes if self._jobs.may_ask(key)][: max(MOST_RUNNING - running, 0)]:
            wish, (lecture_id, lang) = self._wishes.pop(key), key
            if batch := _next_batch(lecture_id, lang, wish.near):
                self._wishes[key] = wish  # at the back of the queue
                texts, glossary = [as_one(each).text for each in batch], course_glossary(db(), wish.course_id)
                self._jobs.translate(
                    key, (batch[0][0].lang, lang), texts, glossary, partial(self._keep, key, batch)
                )

    def _keep(self, key: Key, batch: list[list[KeptLine]], texts: tuple[str, ...]) -> None:
        lecture_id, lang = key
        asked = [line for passage in batch for line in passage]
        kept = kept_lines(db(), lecture_id, [line.id for line in asked], languages=(), words=False)
        unchanged = {(line.id, line.text) for line in kept}
        translated = [
            line
            for passage, text in zip(batch, texts, strict=True)
            if unchanged.issuperset((line.id, line.text) for line in passage)
            # A translator has nothing to say to some lines, such as a lone symbol. They stand as spoken.
            for line in shared_out(passage, text.strip() or as_one(passage).text, lang)
        ]
        keep_lines(db(), lecture_id, [*asked, *translated])
        self._send_jobs()


def _next_batch(lecture_id: int, lang: str, near: int) -> list[list[KeptLine]]:
    """Sentences of one language. The line after the batch comes along only to complete one."""
    ids = sorted(untranslated(lecture_id, lang), key=lambda line_id: line_id < near)[: BATCH + 1]
    lines = kept_lines(db(), lecture_id, ids, languages=(), words=False)
    batch = [each for each in passages(lines) if [line.id for line in each] != ids[BATCH:]]
    return [each for each in batch if each[0].lang == batch[0][0].lang]


def translations() -> Translations:
    return service(Translations)


def untranslated(lecture_id: int, lang: str) -> list[int]:
    sql = """SELECT id FROM kept_lines WHERE lecture_id = ?1 AND source IS NULL AND text != ''
             EXCEPT SELECT id FROM kept_lines WHERE lecture_id = ?1 AND lang = ?2"""
    return sorted(line_id for (line_id,) in db().execute(sql, [lecture_id, lang]))


def spoken_languages(lecture: Lecture) -> list[str]:
    """The one with the most lines first."""
    sql = """SELECT lang FROM kept_lines WHERE lecture_id = ? AND source IS NULL AND text != ''
             GROUP BY lang ORDER BY count(*) DESC, lang"""
    return [lang for (lang,) in db().execute(sql, [lecture.id])] or [lecture.lang]


def offered_languages(lecture: Lecture) -> list[str]:
    """Those that the whole lecture can be had in: by translating now, or because it has been."""
    spoken = spoken_languages(lecture)
    reachable = set.intersection(*({lang, *engine_state().targets(lang)} for lang in spoken))
    return sorted(reachable | complete_languages(lecture, but=reachable))


def weak_languages(lecture: Lecture) -> list[str]:
    """By today's models, for the language that most of it is in."""
    return engine_state().weak_targets(spoken_languages(lecture)[0])


def complete_languages(lecture: Lecture, but: Container[str] = ()) -> set[str]:
    begun = db().execute("SELECT DISTINCT lang FROM kept_lines WHERE lecture_id = ?", [lecture.id]).fetchall()
    return {lang for (lang,) in begun if lang not in but and not untranslated(lecture.id, lang)}


def asked_language(lecture: Lecture, typed: str | None) -> str | None:
    """None stands for the words as spoken."""
    if not typed:
        return None
    lang = language_code(typed[:40])
    # Until the engine has said what it can translate, nothing is known to be impossible.
    if engine_state().ready and lang not in offered_languages(lecture):
        raise AudimaxError(
            _("This lecture cannot be translated into %(language)s.", language=language_name(lang))
        )
    return lang
