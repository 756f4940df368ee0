"""Lists and tables as people type them into a text, Markdown or Word file, and telling them from prose."""

import re
from collections.abc import Sequence
from itertools import groupby
from statistics import median

from app.core.files.tables import Row, cleaned

_BULLET = re.compile(r"^\s*(?:[•◦▪■●○▶►➢·\ue000-\uf8ff]|[-–*+]\s)\s*(?:\[[ xX]\]\s)?")
_NUMBER = re.compile(r"^\s*\(?\d{1,4}(?:[.)]\s|、)\s*")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|`)(?=\w)([^*`]+)\1(?![\w*])")
_HEADING = re.compile(r"\s*#{1,6}\s|```|[^,;|\t]*[:：]\s*$")
_RULE = re.compile(r"[\s|:]*[-=_*]{2}[-=_*\s|:]*")
_TITLE = re.compile(r"glossar|vocabulary|\bterms\b|keywords|begriffe|vokabeln|术语|词汇", re.IGNORECASE)
_PAIRED = re.compile(r"\s[-–—]\s|\s*(?:->|=>|[=→：])\s*|:\s|\s{3,}")
_SENTENCE = re.compile(
    r"[!?。！？]|\w{3}\.$|\b(?:is|are|was|we|you|it|this|can|will|[Ww]hat|[Ww]hy|[Hh]ow|We|This"
    r"|ist|sind|wird|[Ww]ir|[Ww]ie|Was|[Ww]arum)\b"
)
_MARKUP = re.compile(r"\\[a-z]{3}|[{}]|</")
_MOST_WORDS, _USUAL_WORDS = 5, 3


def plain_lines(text: str) -> list[str]:
    """Without bullets, numbers and emphasis. Headings become empty lines, so rows keep their numbers."""
    lines = re.split(r"\r{0,2}\n|\r", text)
    lines = [
        ""
        if _HEADING.match(line) or (_RULE.fullmatch(below) and "|" not in line and below[:1] == "=")
        else line
        for line, below in zip(lines, [*lines[1:], ""], strict=True)
    ]
    lines = [_EMPHASIS.sub(r"\2", _BULLET.sub("", line)) for line in lines]
    lines = [("|" if "|" in line else "") if _RULE.fullmatch(line) else line for line in lines]
    # A lone number belongs to its term, as in "2. Hauptsatz".
    if 2 * sum(bool(_NUMBER.match(line)) for line in lines) > sum(map(bool, lines)):
        return [_NUMBER.sub("", line) for line in lines]
    return lines


def drawn_tables(lines: Sequence[str]) -> tuple[list[list[Row]], list[str]]:
    """Markdown's tables, and the other lines."""
    tables, others = [], list[str]()
    for is_table, group in groupby(lines, lambda line: line.lstrip().startswith("|")):
        if is_table:
            tables.append([[cleaned(cell) for cell in line.strip()[1:].split("|")] for line in group])
        else:
            others += filter(str.strip, group)
    return tables, others


def paired(lines: Sequence[str]) -> list[Row]:
    """Split as in "Körper = field" or "Körper – field"."""
    return [[cleaned(cell) for cell in _PAIRED.split(line.strip(), 1)] for line in lines]


def is_title(text: str) -> bool:
    return bool(_TITLE.search(text))


def is_sentence(text: str) -> bool:
    return _length(text) > _USUAL_WORDS and bool(_SENTENCE.search(text))


def are_terms(cells: Sequence[str]) -> bool:
    """Nearly all of them: a list may have a title, or a long entry."""
    odd = sum(
        _length(cell) > _MOST_WORDS or bool(_SENTENCE.search(cell) or _MARKUP.search(cell)) for cell in cells
    )
    worded = sum(any(map(str.isalpha, cell)) for cell in cells)
    few = max(len(cells) // 10, len(cells) > 3)
    return 2 * worded > len(cells) and odd <= few and median(map(_length, cells)) <= _USUAL_WORDS


def is_list(lines: Sequence[str]) -> bool:
    """Each line holds terms, or a term and then what it means."""
    unnumbered = (re.sub(r"^[\s|,;]*(?:\d+\s*[\t|,;])?", "", line).strip() for line in lines)
    entries = (re.split(r"[\t|]", _PAIRED.sub("\t", line))[0] for line in unnumbered)
    cells = [[cell.strip(' "') for cell in re.split("[,;，；、]", entry)] for entry in entries if entry]
    return are_terms([max(row, key=_length) for row in cells])


def _length(text: str) -> int:
    """In words. Chinese has about two characters to a word."""
    return len(re.findall(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+", text))
