"""A lecture's machine text against its corrected version. `score` runs in a process of its own."""

import contextlib
import sqlite3
from collections import defaultdict
from pathlib import Path

from msgspec import Struct


class Rates(Struct, frozen=True):
    words: int
    wer: float | None
    hter: float | None


class Track(Struct, frozen=True):
    """The lines that were spoken in one language, or translated into it."""

    lang: str
    translated: bool
    lines: int
    corrected_lines: int
    whole: Rates
    """Lines that nobody corrected count as right, so these are lower bounds."""
    corrected: Rates


def score(database: Path, lecture_id: int) -> list[Track]:
    """Spoken languages first. Cut lines are in neither version."""
    sql = """SELECT source IS NOT NULL, lang, text, machine FROM kept_lines
             WHERE lecture_id = ? AND (text != '' OR machine != '') ORDER BY id"""
    tracks: defaultdict[tuple[bool, str], list[tuple[str, str | None]]] = defaultdict(list)
    with contextlib.closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as db:
        for translated, lang, text, machine in db.execute(sql, [lecture_id]):
            tracks[bool(translated), lang].append((text, machine))
    return [_track(lang, translated, lines) for (translated, lang), lines in sorted(tracks.items())]


def _track(lang: str, translated: bool, lines: list[tuple[str, str | None]]) -> Track:
    pairs = [(text, text if machine is None else machine) for text, machine in lines]
    corrected = [(text, machine) for text, machine in lines if machine is not None]
    return Track(lang, translated, len(lines), len(corrected), _rates(pairs, lang), _rates(corrected, lang))


def _rates(pairs: list[tuple[str, str]], lang: str) -> Rates:
    from engine.scoring.transcripts import word_errors
    from engine.scoring.translations import measures
    from engine.scoring.words import words

    sides = [(words(right, lang), words(machine, lang)) for right, machine in pairs]
    if not (count := sum(len(right) for right, _ in sides)):
        return Rates(0, None, None)
    ter = measures(lang)["ter"]
    edits = ter.count(*zip(*pairs, strict=True)).sum(axis=0)
    return Rates(count, 100 * sum(word_errors(*pair) for pair in sides) / count, ter.score(edits))
