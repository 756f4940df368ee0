"""Translates kept lectures when somebody asks for a language, and stores the result."""

from collections.abc import Container
from dataclasses import dataclass
from functools import partial

from flask import current_app

from app.context import db, now
from app.i18n import _, language_name
from app.live import signals
from app.live.kept import KeptLine, keep_lines, kept_lines
from app.live.lectures import Lecture
from app.live.service import live
from app.translating import Translating
from engine.caption import Caption
from engine.errors import AudimaxError
from engine.languages import language_code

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
        self._jobs = Translating("archive")
        self._wishes: dict[Key, Wish] = {}
        signals.ticked.connect(self._tick, live())

    def want(self, lecture: Lecture, lang: str, near: int | None = None) -> int:
        """Returns how many lines are still missing. Those from the id `near` on come first."""
        missing = len(untranslated(lecture.id, lang))
        if missing:
            wish = self._wishes.setdefault((lecture.id, lang), Wish(lecture.course_id, 0, 0))
            wish.asked_at, wish.near = now(), wish.near if near is None else near
            self._send_jobs()
        return missing

    def is_stuck(self, lecture: Lecture, lang: str) -> bool:
        return bool(live().engine.outage or live().storage_problem) or self._jobs.has_failed(
            (lecture.id, lang)
        )

    def _tick(self, _sender: object) -> None:
        self._wishes = {
            key: wish for key, wish in self._wishes.items() if now() - wish.asked_at < WISH_LASTS_S
        }
        self._send_jobs()

    def _send_jobs(self) -> None:
        if live().storage_problem:  # the answers could not be kept
            return
        running = sum(not (self._jobs.may_ask(key) or self._jobs.has_failed(key)) for key in self._wishes)
        for key in [key for key in self._wishes if self._jobs.may_ask(key)][: max(MOST_RUNNING - running, 0)]:
            wish, (lecture_id, lang) = self._wishes.pop(key), key
            ids = sorted(untranslated(lecture_id, lang), key=lambda line_id: line_id < wish.near)[:BATCH]
            if lines := kept_lines(db(), lecture_id, ids, languages=(), words=False):
                self._wishes[key] = wish  # at the back of the queue
                lines = [line for line in lines if line.lang == lines[0].lang]
                texts, glossary = [line.text for line in lines], live().glossary_of(wish.course_id)
                self._jobs.ask(key, (lines[0].lang, lang), texts, glossary, partial(self._keep, key, lines))

    def _keep(self, key: Key, lines: list[KeptLine], texts: tuple[str, ...]) -> None:
        lecture_id, lang = key
        translated = [
            # A translator has nothing to say to some lines, such as a lone symbol. They stand as spoken.
            Caption(
                lang=lang,
                id=line.id,
                text=text.strip() or line.text,
                stable=0,
                final=True,
                start=line.start,
                end=line.end,
                source=line.lang,
            )
            for line, text in zip(lines, texts, strict=True)
        ]
        keep_lines(db(), lecture_id, [*lines, *translated])
        self._send_jobs()


def translations() -> Translations:
    service: Translations = current_app.extensions["archive_translations"]
    return service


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
    reachable = set.intersection(*({lang, *live().engine.targets(lang)} for lang in spoken))
    return sorted(reachable | complete_languages(lecture, but=reachable))


def complete_languages(lecture: Lecture, but: Container[str] = ()) -> set[str]:
    begun = db().execute("SELECT DISTINCT lang FROM kept_lines WHERE lecture_id = ?", [lecture.id]).fetchall()
    return {lang for (lang,) in begun if lang not in but and not untranslated(lecture.id, lang)}


def asked_language(lecture: Lecture, typed: str | None) -> str | None:
    """None stands for the words as spoken."""
    if not typed:
        return None
    lang = language_code(typed[:40])
    # Until the engine has said what it can translate, nothing is known to be impossible.
    if live().engine.ready and lang not in offered_languages(lecture):
        raise AudimaxError(
            _("This lecture cannot be translated into %(language)s.", language=language_name(lang))
        )
    return lang
