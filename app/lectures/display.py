"""A caption as readers get it: with `seq` and what to show differently, without word times."""

from typing import Any

from app.lectures.log import Entry
from engine.caption import Caption
from engine.speech.tidy import hidden_spans

DOUBTFUL_BELOW = 0.4


def for_readers(entry: Entry, delay: float | None = None) -> dict[str, Any]:
    caption = entry.caption
    extras = {
        "source": caption.source,
        "mark": caption.mark,
        "hidden": None if caption.source else hidden_spans(caption.text, caption.lang),
        "doubtful": doubtful_spans(caption),
        "revision": caption.revision,
        "delay": delay,
    }
    return {
        "seq": entry.seq,
        "lang": caption.lang,
        "id": caption.id,
        "text": caption.text,
        "stable": caption.stable,
        "final": caption.final,
        "start": round(caption.start, 2),
        "end": round(caption.end, 2),
    } | {name: value for name, value in extras.items() if value}


def doubtful_spans(caption: Caption) -> list[tuple[int, int]]:
    spans, end = [], 0
    for word in caption.words:
        if (start := caption.text.find(word.text.strip(), end)) >= 0:
            end = start + len(word.text.strip())
            if word.probability < DOUBTFUL_BELOW:
                spans.append((start, end))
    return spans
