"""Text, subtitles, CTM, caption logs and the archive's JSON as documents. The content tells which it is."""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from operator import attrgetter, itemgetter
from xml.etree import ElementTree

import msgspec
from msgspec.structs import replace

from engine.caption import Caption
from engine.cues import timed_words
from engine.errors import AudimaxError
from engine.languages import language_code
from engine.scoring.documents import Document, Update, cleaned
from engine.translation.sentences import sentences

_CLOCK = r"(?:\d+:)?\d+:\d+(?:[.,:]\d+)?"
_TIMING = re.compile(rf"{_CLOCK} ?(?:-{{1,2}}|[–—]) ?> ?{_CLOCK}")
_SRT_MARKUP = re.compile(r"</?(?:[bius]|font)(?: [^<>]*)?>|\{\\[^{}]*\}", re.IGNORECASE)
_VTT_MARKUP = re.compile(r"<rt>[^<]*|</?\w[^<>]*>")
_XML_START = re.compile(r"<(?:\?xml|!--|!DOCTYPE|html|(?:\w+:)?tt\b)", re.IGNORECASE)
_SECONDS = r"(\d+(?:[.,]\d+)?)"
_CTM_ROW = re.compile(rf"(\S+) \S+ {_SECONDS} {_SECONDS} (\S+)(?: \S+){{0,3}}")
_NOT_SPEECH = re.compile(r"<.*>|\[.*\]")


def read(text: str, lang: str, suffix: str = "") -> Document:
    """`suffix` is the file's, and keeps a damaged file from being scored as plain text."""
    rows = [cleaned(row) for row in re.split(r"\r{0,2}\n|[\r\f\v\x85\u2028\u2029]", text)]
    filled = list(filter(None, rows))
    suffix = suffix.lower()
    if not filled:
        return Document([])
    if re.match(r'\[? ?\{ ?"', " ".join(filled[:3])) or suffix in (".json", ".jsonl"):
        return _json(text.strip(), lang)
    if _XML_START.match(filled[0]) or suffix in (".ttml", ".dfxp", ".xml"):
        return _flowing(_ttml(text.strip()))
    if filled[0].upper().startswith("WEBVTT") or suffix == ".vtt":
        return _flowing(_vtt(rows))
    if any(map(_TIMING.match, filled[:30])) or suffix == ".srt":
        return _flowing(_srt(rows))
    if _looks_like_ctm(filled) or suffix == ".ctm":
        return _ctm(rows)
    return Document(filled)


def _looks_like_ctm(rows: list[str]) -> bool:
    """One row is too little: "the values 1.5 2.5 differ" is a sentence."""
    matches = [_CTM_ROW.fullmatch(row) for row in rows[:50] if not row.startswith(";;")]
    recordings = [match[1] for match in matches if match]
    return len(matches) == len(recordings) > len(set(recordings))


def _flowing(texts: Iterable[str]) -> Document:
    """Cues break where the screen ends, so their text is cut anew into sentences."""
    return Document(sentences(cleaned(" ".join(texts))))


def _cues(rows: list[str]) -> list[tuple[float, list[str]]]:
    """Each cue's start, and the rows from its timing to the next one's."""
    cues: list[tuple[float, list[str]]] = []
    for number, row in enumerate(rows, 1):
        if _TIMING.match(row):
            clock = re.split("[-–— ]", row)[0].replace(",", ".").split(":")[:3]
            cues.append((sum(float(part) * 60**place for place, part in enumerate(reversed(clock))), []))
        elif "-->" in row and re.match(r"\W?\d+:", row):
            raise AudimaxError(f"Line {number} has a time that cannot be read.")
        elif cues:
            cues[-1][1].append(row)
    if not cues and not rows[0].upper().startswith("WEBVTT"):
        raise AudimaxError("It has no subtitles with times such as 00:00:01,000 --> 00:00:02,000.")
    return cues


def _srt(rows: list[str]) -> Iterator[str]:
    cues = _cues(rows)
    is_numbered = next(row for row in rows if row.isdigit() or _TIMING.match(row)).isdigit()
    for _, text in cues[:-1]:
        if is_numbered and next(filter(None, reversed(text)), "").isdigit():
            while not text.pop():  # up to and with the next cue's number
                pass
    for _, text in sorted(cues, key=itemgetter(0)):
        yield _SRT_MARKUP.sub("", " ".join(text))


def _vtt(rows: list[str]) -> Iterator[str]:
    # Automatic captions that time each word roll up: a cue repeats the row before it.
    rolls = any("><c>" in row for row in rows)
    last = ""
    for _, text in sorted(_cues(rows), key=itemgetter(0)):
        # After an empty row come notes and the next cue's name. Rolling cues may start with a blank one.
        for row in takewhile(bool, text[1:] if rolls and text[:1] == [""] else text):
            plain = html.unescape(_VTT_MARKUP.sub("", row)).strip()
            if not (rolls and plain == last):
                yield plain
            last = plain


def _ttml(text: str) -> Iterator[str]:
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise AudimaxError(f"It is not well-formed TTML: {error}.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag != "tt":
        raise AudimaxError(f"It is <{root.tag[:20]}> markup, not TTML.")
    for element in root.iter():
        if element.tag in ("br", "metadata"):
            element.text, element[:] = " " if element.tag == "br" else "", []
    return ("".join(paragraph.itertext()) for paragraph in root.iter("p"))


def _ctm(rows: list[str]) -> Document:
    recordings: dict[str, list[tuple[float, str, float]]] = {}
    for number, row in enumerate(rows, 1):
        if not row or row.startswith((";;", "#")):
            continue
        if not (match := _CTM_ROW.fullmatch(row)):
            raise AudimaxError(f"Line {number} is not CTM: recording, channel, start, duration, word.")
        start, duration = (float(seconds.replace(",", ".")) for seconds in match.group(2, 3))
        if not _NOT_SPEECH.fullmatch(match[4]):
            recordings.setdefault(match[1], []).append((start, match[4], start + duration))
    timed = [(word, end) for said in recordings.values() for _, word, end in sorted(said, key=itemgetter(0))]
    return Document(_flowing(word for word, _ in timed).lines, timed)


class _Download(msgspec.Struct):
    lines: list[Update]


def _json(text: str, lang: str) -> Document:
    if re.match(r"\{.*\}[ \t]*(?:[\r\n]|$)", text) and not re.search(r'"lines"\s*:', text):
        return _log(list(_updates(text)), lang)
    try:
        whole = msgspec.json.decode(text, type=_Download, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise AudimaxError(f"It is neither a caption log nor the archive's JSON: {error}.") from None
    return _log(whole.lines, lang)


def _updates(text: str) -> Iterator[Update]:
    for number, row in enumerate(re.split(r"\r{0,2}\n|\r", text), 1):
        try:
            if (row := row.strip()) and "ready" not in (fields := msgspec.json.decode(row, type=dict)):
                yield msgspec.convert(fields, Update, strict=False)
        except (msgspec.DecodeError, RecursionError) as error:
            raise AudimaxError(f"Line {number} is not a caption: {error}.") from None


def _log(every: list[Update], lang: str) -> Document:
    spellings = {named: language_code(named or lang) for named in {update.lang for update in every}}
    updates = [
        replace(update, text=cleaned(update.text))
        for update in sorted(every, key=attrgetter("seq"))
        if spellings[update.lang] == lang
    ]
    if every and not updates:
        held = ", ".join(sorted(set(spellings.values())))
        raise AudimaxError(f"It has no text in {lang}, only in {held}.")
    lines = sorted({update.id: update for update in updates}.values(), key=attrgetter("id"))
    timed = (
        [piece for line in lines for piece in _timed(line, lang)] if any(line.end for line in lines) else []
    )
    is_live = any(update.seen is not None or not update.final for update in updates) or len(updates) > len(
        lines
    )
    return Document([line.text for line in lines], timed, updates if is_live else ())


def _timed(line: Update, lang: str) -> list[tuple[str, float]]:
    text = "".join(word.text for word in line.words)
    caption = Caption(
        lang=lang,
        id=line.id,
        text=text if cleaned(text) == line.text else line.text,
        stable=0,
        final=True,
        start=line.start,
        end=line.end,
        words=line.words,
    )
    return [(word.text, word.end) for word in timed_words(caption)]
