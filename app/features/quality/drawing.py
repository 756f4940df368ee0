"""A random sample of lines for a task: from lectures whose speakers allow it, or from a test set's files."""

import json
import random
import re
from collections.abc import Sequence
from pathlib import Path

from sqlite_utils import Database

from app.core.files.subprocesses import Refusal
from app.core.files.tables import cleaned, plain_text
from app.core.i18n import N_, _, language_name
from app.features.quality.tasks import Kind, Line
from engine.errors import AudimaxError

MOST_FILE_LINES, LONGEST_LINE = 20_000, 2_000

_NOT_PLAIN = re.compile(r'WEBVTT|<\?xml|<tt\b|\{\s*"|\d+\s+[\d:,.]+ -->')


def from_lectures(db: Database, lecture_ids: Sequence[int], lang: str, kind: Kind, count: int) -> list[Line]:
    """The machine's translations. For pairs, those that a person corrected, beside the correction.

    Text that is on record as erased or cut may take a while to go, and is not drawn.
    """
    sql = """SELECT t.lecture_id, t.id, s.lang, s.text, coalesce(t.machine, t.text), t.text
             FROM rating_permissions p JOIN lectures l ON l.id = p.lecture_id AND l.keep_text
             JOIN kept_lines t ON t.lecture_id = p.lecture_id AND t.lang = :lang AND t.source IS NOT NULL
             JOIN kept_lines s ON s.lecture_id = t.lecture_id AND s.id = t.id AND s.source IS NULL
             WHERE p.lecture_id IN (SELECT value FROM json_each(:lectures))
               AND s.text != '' AND coalesce(t.machine, t.text) != '' AND (t.machine != '' OR NOT :pairs)
               AND NOT EXISTS (SELECT 1 FROM cuts c
                               WHERE c.lecture_id = l.id AND t.id BETWEEN c.first_line AND c.last_line)
             ORDER BY random() LIMIT :count"""
    pairs = kind == "pairwise"
    rows = db.execute(
        sql, {"lectures": json.dumps(lecture_ids), "lang": lang, "pairs": pairs, "count": count}
    )
    lines = [
        Line(lecture_id, line, spoken, source, [machine, text] if pairs else [machine])
        for lecture_id, line, spoken, source, machine, text in rows
    ]
    if not lines:
        cause = (
            N_("These lectures have no corrected translations into %(language)s.")
            if pairs
            else N_("These lectures have no translations into %(language)s.")
        )
        raise AudimaxError(_(cause, language=language_name(lang)))
    return lines


def read_lines(path: Path) -> list[str]:
    """With the empty ones between them, which may stand for a translation that a system left out."""
    text = plain_text(path).strip()
    if _NOT_PLAIN.match(text):
        raise Refusal(N_("It has to be plain text, with one sentence a line."))
    lines = [cleaned(line) for line in re.split(r"\r{0,2}\n|\r", text)]
    if len(lines) > MOST_FILE_LINES or max(map(len, lines)) > LONGEST_LINE:
        limits = {"lines": MOST_FILE_LINES, "length": LONGEST_LINE}
        raise Refusal(N_("It may have %(lines)s lines of %(length)s characters at most."), **limits)
    return lines


def from_files(files: Sequence[tuple[str, list[str]]], lang: str, kind: Kind, count: int) -> list[Line]:
    """`files` are the names and lines of the source, which is in `lang`, and of each system's output."""
    columns = [lines for _name, lines in files]
    filled = [list(filter(None, lines)) for lines in columns]
    if len(set(map(len, columns))) > 1:
        columns = filled
    if len(set(map(len, columns))) > 1:
        sizes = ", ".join(
            f"{name}: {len(lines)}" for (name, _lines), lines in zip(files, filled, strict=True)
        )
        raise AudimaxError(
            _("The files must match line by line, but their lengths differ (%(sizes)s).", sizes=sizes)
        )
    lines = [
        Line(None, number, lang, source, texts)
        for number, (source, *texts) in enumerate(zip(*columns, strict=True), 1)
        if source and (kind != "pairwise" or texts[0] != texts[1])
    ]
    if not lines:
        raise AudimaxError(_("The files have no lines to rate. A pair needs translations that differ."))
    return random.sample(lines, min(count, len(lines)))
