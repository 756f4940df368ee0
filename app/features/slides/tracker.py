"""The page that is up in each running lecture."""

import math
import sys
from typing import NamedTuple

from app.core.common_words import common_words
from app.core.context import off_loop, service
from app.core.engine_state import engine_state
from app.core.events import listen
from app.core.scheduler import scheduler
from app.features.slides import decks, translations, turns
from app.features.slides.decks import Deck
from app.features.slides.matching import Follower, Index
from app.features.slides.turns import Turn
from app.lectures.events import Erased, LectureStarting, LineFinal
from app.lectures.log import live_log
from app.lectures.records import Lecture
from app.live.audience import audience
from app.live.sessions import Session, sessions
from engine.caption import SAMPLE_RATE, Caption

REBUILD_AFTER_PAGES = 10
"""While a deck is being translated into the spoken language."""


class _Following(NamedTuple):
    follower: Follower
    turn: Turn
    built_for: object


def build_index(texts: list[str], *languages: str) -> Index:
    return Index(texts, frozenset().union(*map(common_words, languages)))


class SlideTracker:
    def __init__(self) -> None:
        self._following: dict[int, _Following] = {}
        self._prepared: dict[int, str] = {}
        """By lecture, the spoken language for which nothing is left to do."""
        listen(LectureStarting, lambda event: self._begin(event.lecture))
        listen(LineFinal, lambda event: self._follow_line(event.lecture, event.line))
        listen(Erased, lambda event: self._follow_erasure(event.lecture))
        scheduler().every(1, self._tick)

    def showing(self, course_id: int) -> dict[str, object]:
        session = sessions().latest(course_id)
        turn = session and turns.last_turn(session.lecture.id)
        if not session or not turn or not (deck := decks.get_deck(course_id, turn.deck_id)):
            return {"deck": None}
        page = self._page(session.lecture.id, turn)
        return {
            "lecture": session.lecture.id,
            "deck": deck.for_readers(),
            "page": page,
            "text": translations.page_text(deck, deck.lang, page),
            "by_speech": turn.by_speech,
        }

    def turn(self, session: Session, deck: Deck, page: int, by_speech: bool) -> None:
        turns.add_turn(session.lecture.id, deck.id, _position(session), page, by_speech)
        self.changed(deck.course_id)

    def show(self, deck: Deck, lecture_id: int) -> None:
        """A deck that the lecture has shown before gets its turns back, and goes on at its page."""
        session, up = _running(deck.course_id, lecture_id), turns.last_turn(lecture_id)
        if up and up.deck_id == deck.id:
            return
        if session:
            self._note_page(session)
        turns.set_taken_out(deck, lecture_id, False)
        last = turns.last_turn(lecture_id, deck.id)
        if session or not last:
            page, by_speech = (last.page, last.by_speech) if last else (1, True)
            turns.add_turn(lecture_id, deck.id, _position(session) if session else 0, page, by_speech)
        self.changed(deck.course_id)

    def take_out(self, deck: Deck, lecture_id: int) -> None:
        if session := _running(deck.course_id, lecture_id):
            self._note_page(session)
        turns.set_taken_out(deck, lecture_id, True)
        self.changed(deck.course_id)

    def changed(self, course_id: int) -> None:
        """After any change to a course's turns."""
        if session := sessions().running(course_id):
            self._prepared[session.lecture.id] = ""
        self._announce(course_id)

    def _page(self, lecture_id: int, turn: Turn) -> int:
        following = self._following.get(lecture_id)
        return following.follower.page if following and following.turn == turn else turn.page

    def _note_page(self, session: Session) -> None:
        """Before a deck may be left: the page that the speech has led to."""
        turn = turns.last_turn(session.lecture.id)
        if turn and (page := self._page(session.lecture.id, turn)) != turn.page:
            turns.add_turn(session.lecture.id, turn.deck_id, _position(session), page, by_speech=True)

    def _follow_erasure(self, lecture: Lecture) -> None:
        is_gone = not (lecture.keep_text or lecture.keep_audio or sessions().get(lecture.id))
        if is_gone and turns.forget(lecture.id):
            self._announce(lecture.course_id)

    def _announce(self, course_id: int) -> None:
        audience().send(course_id, "slide", self.showing(course_id))

    def _begin(self, lecture: Lecture) -> None:
        if deck_id := turns.planned_deck_id(lecture.course_id, lecture.booking_id):
            turns.add_turn(lecture.id, deck_id, 0, 1, by_speech=True)
            turns.drop_plan(lecture.course_id, None)

    def _follow_line(self, lecture: Lecture, caption: Caption) -> None:
        following = self._following.get(lecture.id)
        if following and following.follower.page != following.follower.hear(caption.text):
            self._announce(lecture.course_id)

    def _tick(self) -> None:
        for gone in [lecture_id for lecture_id in self._prepared if not sessions().get(lecture_id)]:
            del self._prepared[gone]
            self._following.pop(gone, None)
        for session in sessions().all_running():
            if self._prepared.get(session.lecture.id) != session.lecture.lang:
                self._prepare(session.lecture)

    def _prepare(self, lecture: Lecture) -> None:
        """The lines so far are heard again, so a restart of the server ends on the same page."""
        is_new, turn = lecture.id not in self._prepared, turns.last_turn(lecture.id)
        deck = decks.get_deck(lecture.course_id, turn.deck_id) if turn and turn.by_speech else None
        missing = translations.want_all(deck, lecture.lang) if deck else 0
        self._prepared[lecture.id] = "" if missing or (deck and engine_state().outage) else lecture.lang
        wanted = lecture.lang, math.ceil(missing / REBUILD_AFTER_PAGES)
        built = self._following.get(lecture.id)
        if built and built.turn != turn:
            del self._following[lecture.id]
        if turn and deck and not (built and (built.turn, built.built_for) == (turn, wanted)):
            lines = _said_since(lecture.id, turn.at)
            texts = translations.to_match(deck, lecture.lang)
            follower = off_loop(_caught_up, texts, (deck.lang, lecture.lang), turn.page, lines)
            if turns.last_turn(lecture.id) == turn:
                for line in _said_since(lecture.id, turn.at)[len(lines) :]:  # came during the wait
                    follower.hear(line)
                self._following[lecture.id] = _Following(follower, turn, wanted)
        elif not is_new:
            return
        self._announce(lecture.course_id)


def _running(course_id: int, lecture_id: int) -> Session | None:
    session = sessions().running(course_id)
    return session if session and session.lecture.id == lecture_id else None


def _position(session: Session) -> float:
    return session.stream.position.received / SAMPLE_RATE


def _said_since(lecture_id: int, at: float) -> list[str]:
    said = (entry.caption for entry in live_log().lines(lecture_id, None, 0, sys.maxsize))
    return [line.text for line in said if line.final and line.end > at]


def _caught_up(texts: list[str], languages: tuple[str, str], page: int, lines: list[str]) -> Follower:
    follower = Follower(build_index(texts, *languages), page)
    for line in lines:
        follower.hear(line)
    return follower


def slide_tracker() -> SlideTracker:
    return service(SlideTracker)
