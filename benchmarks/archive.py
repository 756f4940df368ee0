"""What the archive costs: `python -m benchmarks.archive [--lectures N] [--data DIR]`.

The lectures are 90 minutes of words drawn at random by their frequency in English, German or Chinese.
A folder that is given is filled once and then used again.
"""

import argparse
import functools
import json
import re
import tempfile
import time
from pathlib import Path

import numpy as np
import wordfreq

from app.campus import courses
from app.lectures import erasure
from app.lectures.downloads import TIMED
from app.lectures.events import Cut, Part
from app.lectures.lines import Lines
from app.lectures.transcript import keep_lines
from benchmarks.pages import median_ms
from engine.caption import Word
from tests.archive.lectures import keep, path, translate_all
from tests.support.harness import MONDAY_TEN, Campus, line

LINES, WORDS, LINE_S = 900, 15, 6
COURSE_LECTURES = 14
LANGUAGES = ("en", "de", "en", "de", "en", "en", "de", "en", "en", "zh")
QUERIES = {
    "the commonest word": "the",
    "the commonest German word": "die",
    "the commonest Chinese character": "的",
    "a rare word": "gradient",
    "a Chinese word": "经济发展",
    "the beginning of many words": "inte",
    "no such word": "zzyzzx",
    "a question": "what is the meaning of this",
    "two words that seldom meet": "water government",
    "two common words that never meet": "nicht 的",
    "a rare phrase of the commonest words": '"of the of the to the"',
}
chance = np.random.default_rng(1)


@functools.cache
def vocabulary(lang):
    words = wordfreq.top_n_list(lang, 50_000)
    frequencies = wordfreq.get_frequency_dict(lang)
    weights = np.cumsum([frequencies[word] for word in words])
    return np.array([word if lang == "zh" else f" {word}" for word in words], object), weights / weights[-1]


def spoken(lang, timed=False):
    words, weights = vocabulary(lang)
    for id, drawn in enumerate(words[np.searchsorted(weights, chance.random((LINES, WORDS)))]):
        drawn[0], start, step = drawn[0].strip(), LINE_S * id, LINE_S / WORDS
        times = (
            Word(w, round(start + i * step, 2), round(start + (i + 1) * step, 2), 0.9)
            for i, w in enumerate(drawn)
        )
        yield line(
            id,
            "".join(drawn),
            lang=lang,
            start=start,
            end=start + LINE_S,
            words=tuple(times) if timed else (),
        )


def fill(campus, lectures):
    """Every course is public. The dates are those of weekly courses, over four terms."""
    ada = campus.person("ada")
    for number in range(campus.db["lectures"].count, lectures):
        course_number, week = divmod(number, COURSE_LECTURES)
        if not week:
            campus.course(ada, f"Course {course_number}", access="public")
        course = courses.get_course(campus.db, course_number + 1)
        at = MONDAY_TEN - 86_400 * (7 * week + 150 * (course_number % 4)) - course_number
        lang = LANGUAGES[course_number % len(LANGUAGES)]
        keep(campus.db, course, *spoken(lang), lang=lang, at=at)


def searches(campus):
    reader, figures = campus.visitor(), {}
    for name, typed in QUERIES.items():
        ask = functools.partial(reader.get, "/archive", query_string={"q": typed})
        found = len(re.findall('class="card stack tight found"', ask().text))
        figures[name] = {"ms": median_ms(ask), "lectures shown": found}
    return figures | {"the list of courses": {"ms": median_ms(lambda: reader.get("/archive"))}}


def once_ms(action):
    return median_ms(action, rounds=1)


def one_lecture(campus):
    """With word times and a translation, in a course that has a term of lectures."""
    db, reader, said = campus.db, campus.visitor(), list(spoken("en", timed=True))
    lecture = keep(db, courses.get_course(db, 1))
    figures = {"keeping it": once_ms(lambda: keep_lines(db, lecture.id, said))}
    reader.get(path(lecture, "/lines?lang=de"))
    began = time.perf_counter()
    jobs = translate_all(campus)
    figures["storing a batch of translations"] = round(1000 * (time.perf_counter() - began) / len(jobs), 1)
    version = reader.get(path(lecture, "/lines")).json["version"]
    addresses = {
        "the course's list": "/c/1/lectures",
        "its page": path(lecture),
        "its lines in two languages": path(lecture, "/lines?lang=de"),
        "an open page's question for news": path(lecture, f"/lines?lang=de&since={version}"),
        "the API's list": "/api/v1/courses/1/lectures",
        "the API's lecture": f"/api/v1/courses/1/lectures/{lecture.id}",
        **{
            kind: path(lecture, f"/download?format={kind}&lang=de&show=both")
            for kind in ("txt", "docx", "html")
        },
        **{kind: path(lecture, f"/download?format={kind}") for kind in ("json", *TIMED)},
    }
    for name, address in addresses.items():
        assert reader.get(address).status_code == 200
        figures[name] = median_ms(functools.partial(reader.get, address), rounds=5)
    with campus.app.app_context():
        figures["a correction"] = once_ms(lambda: Lines(lecture).replace(line(5, "Something else.")))
        figures["a cut"] = once_ms(lambda: erasure.cut(lecture, Cut(lecture.id, 5, 5, 0, 0, 0)))
        figures["deleting it"] = once_ms(lambda: erasure.erase([lecture], Part.EVERYTHING))
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lectures", type=int, default=2000)
    parser.add_argument("--data", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        site = Campus(options.data or Path(scratch))
        fill(site, options.lectures)
        megabytes = (site.data / "audimax.db").stat().st_size // 2**20
        results = {"MB": megabytes, "search": searches(site), "one lecture, ms": one_lecture(site)}
    print(json.dumps(results, indent=2, ensure_ascii=False))
