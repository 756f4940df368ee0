"""Which page was up when in a kept lecture. It is worked out from the text as that is now."""

import itertools
import math
from typing import NamedTuple

from app.core.context import db, off_loop, service
from app.features.slides import decks, translations, turns
from app.features.slides.decks import Deck
from app.features.slides.matching import align
from app.features.slides.tracker import build_index
from app.features.slides.turns import Turn
from app.lectures.events import Erased, Part
from app.lectures.records import Lecture
from app.lectures.transcript import kept_lines
from engine.caption import Caption

MOST_CACHED = 500


class Step(NamedTuple):
    at: float
    deck_id: int
    page: int
    by_speech: bool


class Timelines(dict[int, tuple[object, list[Step]]]):
    """By lecture, its steps and what they were worked out from."""

    def follow_erasure(self, erased: Erased) -> None:
        if Part.TEXT in erased.parts:
            self.pop(erased.lecture.id, None)


class _Match(NamedTuple):
    """What is needed to match one deck."""

    deck: Deck
    texts: list[str]


def timeline(lecture: Lecture) -> dict[str, object]:
    """`complete` is false while a deck is being translated into the spoken language."""
    made = turns.turns_of(lecture.id)
    found = (decks.get_deck(lecture.course_id, deck_id) for deck_id in {turn.deck_id for turn in made})
    shown = {deck.id: deck for deck in found if deck}
    matched = [shown[deck_id] for deck_id in {turn.deck_id for turn in made if turn.by_speech}]
    missing = sum(translations.want_all(deck, lecture.lang) for deck in matched)
    cache, key = service(Timelines), (lecture.version, lecture.keep_text, made, missing)
    cached_for, steps = cache.get(lecture.id, (None, []))
    if cached_for != key:
        lines = kept_lines(db(), lecture.id, languages=(), words=False) if matched else []
        matches = {deck.id: _Match(deck, translations.to_match(deck, lecture.lang)) for deck in matched}
        steps = off_loop(_steps, made, matches, list(lines), lecture.lang)
        cache[lecture.id] = key, steps
        if len(cache) > MOST_CACHED:
            del cache[next(iter(cache))]
    return {
        "decks": {deck.id: deck.for_readers() for deck in shown.values()},
        "steps": steps,
        "complete": not missing,
    }


def _steps(made: list[Turn], matches: dict[int, _Match], lines: list[Caption], spoken: str) -> list[Step]:
    indexes = {deck.id: build_index(texts, deck.lang, spoken) for deck, texts in matches.values()}
    steps = []
    for turn, until in zip(made, [*(turn.at for turn in made[1:]), math.inf], strict=False):
        steps.append(Step(turn.at, turn.deck_id, turn.page, turn.by_speech))
        if turn.by_speech:
            said = [line for line in lines if turn.at <= line.start < until]
            pages = align(indexes[turn.deck_id], [line.text for line in said], turn.page)
            steps += [
                Step(line.start, turn.deck_id, page, True) for line, page in zip(said, pages, strict=True)
            ]
    return [next(same) for _key, same in itertools.groupby(steps, lambda step: step[1:])]
