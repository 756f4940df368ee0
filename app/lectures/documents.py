"""A lecture as one reader wants it, and as TXT, DOCX and JSON. Nothing here needs the app."""

import io
import re
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from app.lectures.transcript import KeptLine
from engine.languages import RIGHT_TO_LEFT, with_direction

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Note(Struct, frozen=True):
    """A student's own, which passes through on its way into their download."""

    id: int
    highlight: bool = False
    note: Annotated[str, Meta(max_length=10_000)] = ""


@dataclass(frozen=True)
class Row:
    line: KeptLine
    original: KeptLine | None = None
    """In a bilingual document, what `line` is the translation of."""
    remark: str = ""
    """Stands in for speech that is missing."""
    note: str = ""
    highlight: bool = False

    @property
    def versions(self) -> list[KeptLine]:
        return [line for line in (self.original, self.line) if line and line.text]


@dataclass(frozen=True)
class Document:
    course: str
    title: str
    started_at: str
    """In ISO 8601."""
    subtitle: str
    lang: str
    note_label: str
    rows: list[Row]


def clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"


def to_txt(document: Document) -> bytes:
    """A paragraph for each line. A highlight is a star before its time."""
    paragraphs = [f"{document.course}\n{document.subtitle}"]
    for row in document.rows:
        head = f"{'* ' if row.highlight else ''}[{clock(row.line.start)}] "
        texts = [(line.text, line.lang) for line in row.versions] or [(row.remark, "")]
        texts += [(text, "") for text in f"{document.note_label} {row.note}".splitlines() if row.note]
        heads = chain([head], repeat(" " * len(head)))
        paragraphs.append("\n".join(with_direction(next(heads) + text, lang) for text, lang in texts))
    return ("\n\n".join(paragraphs) + "\n").encode()


def to_json(document: Document) -> bytes:
    head = {name: getattr(document, name) for name in ("course", "title", "started_at", "lang")}
    return msgspec.json.encode(head | {"lines": [_as_json(row) for row in document.rows]})


def to_docx(document: Document) -> bytes:
    import docx  # slow to import
    from docx.enum.style import WD_STYLE_TYPE
    from docx.enum.text import WD_COLOR_INDEX
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn
    from docx.shared import Cm, Pt, RGBColor

    file = docx.Document()
    file.sections[0].page_width, file.sections[0].page_height = Cm(21), Cm(29.7)
    properties = file.core_properties
    properties.title, properties.author, properties.comments = _in_xml(document.course), "", ""
    file.add_heading(_in_xml(document.course), 1)
    file.add_paragraph(_in_xml(document.subtitle), "Subtitle")
    indent = Cm(1.7)
    for name, colour in (("Line", "000000"), ("Translation", "0B6660"), ("Note", "7C4A00")):
        style = file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, style.font.color.rgb = file.styles["Normal"], RGBColor.from_string(colour)
        layout = style.paragraph_format
        layout.left_indent, layout.first_line_indent = indent, -indent
        layout.space_before, layout.space_after = Pt(6 if name == "Line" else 1), Pt(0)
    end = file.add_paragraph()

    def add(style: str, time: str, text: str, lang: str | None = None, highlight: bool = False) -> None:
        # `add_paragraph` would search the whole body each time, and naming a style all the styles.
        paragraph = end.insert_paragraph_before(f"{time}\t")
        paragraph._p.style = style
        run = paragraph.add_run(_in_xml(text))
        if highlight:
            run.font.highlight_color = WD_COLOR_INDEX.YELLOW
        if lang in RIGHT_TO_LEFT:
            run.font.rtl = True
            paragraph._p.get_or_add_pPr().append(OxmlElement("w:bidi"))
        if lang:
            scripts = {qn(f"w:{script}"): lang for script in ("val", "eastAsia", "bidi")}
            run._r.get_or_add_rPr().append(OxmlElement("w:lang", scripts))

    for row in document.rows:
        time = clock(row.line.start)
        if not row.versions:
            add("Line", time, row.remark)
        for line, (style, shown) in zip(row.versions, (("Line", time), ("Translation", "")), strict=False):
            add(style, shown, line.text, line.lang, row.highlight)
        if row.note:
            add("Note", "", f"{document.note_label} {row.note}")
    file.save(saved := io.BytesIO())
    return saved.getvalue()


def _as_json(row: Row) -> dict[str, Any]:
    line = row.line
    always = ("id", "start", "end", "lang", "text", "revision", "corrected")
    optional = {
        "source": line.source,
        "mark": line.mark,
        "words": None if line.corrected else line.words,
        "original": row.original and {"lang": row.original.lang, "text": row.original.text},
        "note": row.note,
        "highlight": row.highlight,
    }
    return {name: getattr(line, name) for name in always} | {k: v for k, v in optional.items() if v}


def _in_xml(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)
