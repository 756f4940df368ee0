"""How often a short message's language is told from its text: `python -m benchmarks.chat_languages SET`.

The sets in chat_messages/ are model-written. Constants were chosen on `tuning`, and none on `held_out`.
"""

import sys
from collections import Counter
from pathlib import Path

from app.features.classroom.messages import language_of


def labelled(name):
    for row in (Path(__file__).parent / "chat_messages" / f"{name}.txt").read_text("utf-8").splitlines():
        lang, texts = row.split(" ", 1)
        yield from ((lang, text) for text in texts.split(" | "))


if __name__ == "__main__":
    for course in ("en", "de"):
        counts = Counter()
        for lang, text in labelled(sys.argv[1]):
            found = language_of(text, course)
            outcome = "right" if found == lang else "as the course's" if found == course else "as a third"
            counts[lang if lang in ("en", course) else "other", outcome] += 1
            if found != lang:
                print(f"  {lang} as {found}: {text}", file=sys.stderr)
        print(f"A course in {course}:", dict(sorted(counts.items())))
