"""How well slides follow speech: `python -m benchmarks.slides CORPUS [tuning] [held_out] [cost]`.

The matcher's constants were chosen on `tuning`: model-written talks for the corpus's two PDFs, and the
first half of the DataONE deck with its authors' speaker's notes as the speech. `held_out` is its second half.
"""

import json
import random
import statistics
import sys
import tempfile
import time
from itertools import groupby
from pathlib import Path

import pptx
import pypdfium2

from app.core.common_words import common_words
from app.features.slides import matching, rendering
from engine.translation.sentences import sentences
from tests.slides.lecturing import upload
from tests.support.harness import Campus

TALKS = Path(__file__).with_name("slide_talks")
SEEDS = 20
MISHEARD, DIGRESSIONS = 0.2, 0.25


def written_talks(corpus):
    for path in sorted(TALKS.glob("*.txt")):
        rows = (row.split(" ", 1) for row in path.read_text("utf-8").splitlines()[1:])
        said = [(int(page), line) for page, text in rows for line in sentences(text)]
        lang = path.name[:2]
        yield (
            path.stem,
            lang,
            rendering.read_contents(corpus / "slides" / f"{path.stem}.pdf", lang).texts,
            said,
        )


def speakers_notes(corpus, pages):
    texts, said = [], []
    for page, slide in enumerate(pptx.Presentation(next(corpus.glob("slides/*.pptx"))).slides, 1):
        texts.append("\n".join(shape.text_frame.text for shape in slide.shapes if shape.has_text_frame))
        notes = slide.notes_slide.notes_text_frame.text if slide.has_notes_slide else ""
        said += [(page, line) for paragraph in notes.splitlines() for line in sentences(paragraph)]
    yield f"DataONE {pages[0]} to {pages[-1]}", "en", texts, [each for each in said if each[0] in pages]


def disturbed(said, elsewhere, chance):
    """Words replaced by others, and sentences of other talks in between."""
    words = " ".join(elsewhere).split()
    for page, line in said:
        yield page, " ".join(chance.choice(words) if chance.random() < MISHEARD else w for w in line.split())
        if chance.random() < DIGRESSIONS:
            yield page, chance.choice(elsewhere)


def score(truth, shown):
    visited = [page for page, _lines in groupby(shown)]
    pairs = list(zip(truth, shown, strict=True))
    return {
        "right %": 100 * statistics.mean(a == b for a, b in pairs),
        "within one page %": 100 * statistics.mean(abs(a - b) <= 1 for a, b in pairs),
        "turns": len(visited) - 1,
        "turns taken back": sum(a == b for a, b in zip(visited, visited[2:], strict=False)),
    }


def measure(corpus, decks):
    figures = {}
    for name, lang, texts, said in decks:
        index = matching.Index(texts, common_words(lang))
        elsewhere = (corpus / "text" / f"talks.{lang}.txt").read_text("utf-8").splitlines()
        ways = {
            "live": lambda lines, index=index, first=said[0][0]: list(
                map(matching.Follower(index, first).hear, lines)
            ),
            "archive": lambda lines, index=index, first=said[0][0]: matching.align(index, lines, first),
            "each line's best page": lambda lines, index=index: [
                index.pages[index.evidence(line).argmax()] for line in lines
            ],
        }
        noisy = [list(disturbed(said, elsewhere, random.Random(seed))) for seed in range(SEEDS)]
        figures[name] = {"pages": len(texts), "lines": len(said)}
        figures[name]["true turns"] = len(list(groupby(page for page, _line in said))) - 1
        for way, follow in ways.items():
            for condition, talks in (("clean", [said]), ("disturbed", noisy)):
                runs = [score([p for p, _ in talk], follow([line for _, line in talk])) for talk in talks]
                means = {key: round(statistics.mean(run[key] for run in runs), 1) for key in runs[0]}
                figures[name][f"{way}, {condition}"] = means
            turns = len(list(groupby(follow(elsewhere)))) - 1
            figures[name][f"{way}, turns in 100 unrelated lines"] = round(100 * turns / len(elsewhere), 1)
    return figures


def cost(corpus):
    """The 43 pages of the corpus's larger PDF, and the same ten times over."""
    source, figures = pypdfium2.PdfDocument(corpus / "slides" / "de_RDF-Einfuehrung.pdf"), {}
    lines = (corpus / "text" / "talks.de.txt").read_text("utf-8").splitlines() * 3
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            deck, path = pypdfium2.PdfDocument.new(), Path(folder, "deck.pdf")
            deck.import_pages(source, list(range(len(source))) * copies)
            deck.save(path)
            campus = Campus(Path(folder, "data"))
            ada = campus.person("ada")
            course = campus.course(ada, lang="de")
            marks = [time.perf_counter()]
            upload(ada, course, path.read_bytes())
            marks.append(time.perf_counter())
            texts = [row["text"] for row in campus.db["slide_pages"].rows]
            index = matching.Index(texts, common_words("de"))
            marks.append(time.perf_counter())
            list(map(matching.Follower(index).hear, lines))
            marks.append(time.perf_counter())
            matching.align(index, lines)
            marks.append(time.perf_counter())
            steps = ("upload", "index", f"follow {len(lines)} lines", f"align {len(lines)} lines")
            sizes = [picture.stat().st_size / 1000 for picture in campus.data.glob("slides/*/*")]
            figures[f"{len(texts)} pages"] = {
                **{f"{step} s": round(b - a, 3) for step, a, b in zip(steps, marks, marks[1:], strict=False)},
                "median KB a page": round(statistics.median(sizes)),
            }
    return figures


if __name__ == "__main__":
    parts = {
        "tuning": lambda corpus: measure(
            corpus, [*written_talks(corpus), *speakers_notes(corpus, range(1, 15))]
        ),
        "held_out": lambda corpus: measure(corpus, speakers_notes(corpus, range(15, 29))),
        "cost": cost,
    }
    for part in sys.argv[2:] or parts:
        for title, rows in parts[part](Path(sys.argv[1])).items():
            print(title, *(f"  {key}: {json.dumps(value)}" for key, value in rows.items()), sep="\n")
