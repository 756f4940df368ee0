"""Final lines of one language as text and subtitle files. Each writer yields as it reads."""

import re
from collections.abc import Callable, Iterable, Iterator
from html import escape

from engine.caption import Caption
from engine.cues import cues, timed_words
from engine.languages import RIGHT_TO_LEFT, with_direction


def txt(lines: Iterable[Caption], lang: str, name: str) -> Iterator[str]:
    return (f"{with_direction(line.text, line.lang)}\n" for line in lines if line.text)


def srt(lines: Iterable[Caption], lang: str, name: str) -> Iterator[str]:
    for number, cue in enumerate(cues(lines), 1):
        rows = cue.rows
        if cue.lang in RIGHT_TO_LEFT:  # many players lay every row out from the left, whatever it begins with
            rows = tuple(with_direction(f"\u202b{row}\u202c", cue.lang) for row in rows)
        # SRT has no escapes. A word joiner keeps players from reading text as a tag or a timing.
        text = re.sub(r"(<(?=[A-Za-z/]|[^>]*>)|\{(?=\\)|--(?=>))", "\\1\u2060", "\n".join(rows))
        yield f"{number}\n{_clock(cue.start, ',')} --> {_clock(cue.end, ',')}\n{text}\n\n"


def vtt(lines: Iterable[Caption], lang: str, name: str) -> Iterator[str]:
    yield "WEBVTT\n\n"
    for cue in cues(lines):
        text = escape("\n".join(with_direction(row, cue.lang) for row in cue.rows), quote=False)
        yield f"{_clock(cue.start)} --> {_clock(cue.end)}\n{text}\n\n"


def ttml(lines: Iterable[Caption], lang: str, name: str) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    styling = ' xmlns:tts="http://www.w3.org/ns/ttml#styling"'
    yield f'<tt xmlns="http://www.w3.org/ns/ttml"{styling} xml:lang="{escape(lang)}">\n<body><div>\n'
    for cue in cues(lines):
        text = "<br/>".join(escape(re.sub(r"[\x00-\x1f]", " ", row), quote=False) for row in cue.rows)
        style = ' tts:direction="rtl" tts:unicodeBidi="embed"' if cue.lang in RIGHT_TO_LEFT else ""
        yield f'<p begin="{_clock(cue.start)}" end="{_clock(cue.end)}"{style}>{text}</p>\n'
    yield "</div></body>\n</tt>\n"


def ctm(lines: Iterable[Caption], lang: str, name: str) -> Iterator[str]:
    recording = re.sub(r"[\s;]+", "_", name)
    for line in lines:
        for word in timed_words(line):
            if text := "".join(word.text.split()).strip('.,;:!?"“”„…，。？！、；'):
                times = f"{word.start:.2f} {word.end - word.start:.2f}"
                yield f"{recording} 1 {times} {text} {word.probability:.2f}\n"


WRITERS: dict[str, Callable[[Iterable[Caption], str, str], Iterator[str]]] = {
    writer.__name__: writer for writer in (txt, srt, vtt, ttml, ctm)
}
"""By format. Each takes the lines, their language and the recording's name."""


def _clock(seconds: float, point: str = ".") -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"
