"""A lecture's machine text against its corrected version. `score` runs in a process of its own."""

from collections import defaultdict
from pathlib import Path

from msgspec import Struct
from sqlite_utils import Database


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
    with Database(database, execute_plugins=False) as db:
        for translated, lang, text, machine in db.execute(sql, [lecture_id]):
            tracks[bool(translated), lang].append((text, machine))
    return [_track(lang, translated, lines) for (translated, lang), lines in sorted(tracks.items())]


def _track(lang: str, translated: bool, lines: list[tuple[str, str | None]]) -> Track:
    from engine.scoring.transcripts import word_errors
    from engine.scoring.translations import measures
    from engine.scoring.words import words

    rights = [text for text, _ in lines]
    machines = [text if machine is None else machine for text, machine in lines]
    sides = [
        (words(right, lang), words(machine, lang)) for right, machine in zip(rights, machines, strict=True)
    ]
    ter = measures(lang)["ter"]
    edits = ter.count(rights, machines)

    def rates(numbers: list[int]) -> Rates:
        if not (count := sum(len(sides[number][0]) for number in numbers)):
            return Rates(0, None, None)
        errors = sum(word_errors(*sides[number]) for number in numbers)
        return Rates(count, 100 * errors / count, ter.score(edits[numbers].sum(axis=0)))

    corrected = [number for number, (_, machine) in enumerate(lines) if machine is not None]
    return Track(lang, translated, len(lines), len(corrected), rates([*range(len(lines))]), rates(corrected))
