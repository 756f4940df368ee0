import csv
import html
import io
import re

import gevent
import pytest
from openpyxl import load_workbook

from app.features.quality import tasks
from app.lectures import erasure
from app.lectures.erasure import erase, withdraw
from app.lectures.events import Cut, Part
from app.lectures.lines import Lines
from app.lectures.records import get_lecture
from app.lectures.transcript import replace_lines
from tests.quality.lectures import LINES, archived, correct, german
from tests.support.harness import line


@pytest.fixture
def analyst(campus):
    return campus.person("ana", "analyst")


@pytest.fixture
def lecture(campus, course, ada):
    return archived(campus.db, course, ada.user.id)


@pytest.fixture
def permission(course, lecture):
    return f"/teach/{course.id}/lectures/{lecture}/rating"


@pytest.fixture
def allowed(ada, lecture, permission):
    assert ada.post(permission, allow="yes").status_code == 303
    return lecture


def words(response):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", response.text)).split())


def create(analyst, kind="direct", **form):
    return analyst.post(
        "/staff/quality/tasks/new", **{"title": "T", "kind": kind, "lang": "de", "lines": 100} | form
    )


def link_of(analyst, created):
    assert created.status_code == 303, words(created)
    return re.search(r"/rate/[\w-]+", analyst.get(created.location).text)[0]


def upload(name, *lines):
    return io.BytesIO("\n".join(lines).encode()), name


def work(volunteer, link, answer):
    """Rates all items, with `answer(the source, the translations as shown)`. Returns the pages."""
    pages = []
    while item := re.search(r'name="item" value="(\d+)"', page := volunteer.get(link).text):
        source, *texts = map(html.unescape, re.findall(r'<p lang="\w+" dir="auto">(.*?)</p>', page))
        assert volunteer.post(link, item=item[1], **answer(source, texts)).status_code == 303
        pages.append(page)
    return pages


def exported(analyst, created):
    return list(
        csv.DictReader(io.StringIO(analyst.get(f"{created.location}/ratings.csv").data.decode("utf-8-sig")))
    )


def test_a_lecture_is_scored_against_its_corrections_without_showing_text(campus, analyst, lecture):
    path = f"/staff/quality/lectures/{lecture}"
    assert path not in analyst.get("/staff/quality").text
    correct(campus.db, lecture, line(0, "The gradient points uphill."), line(3, ""))
    correct(campus.db, lecture, german(1, "Wir gehen einen kleinen Schritt."))
    assert path in analyst.get("/staff/quality").text
    page = words(analyst.get(analyst.post(path).location))
    # Two errors in the 4 words of the corrected line, and in the 13 of the three lines that are not cut.
    assert "corrected 1 of 3 lines (33.3 %)" in page
    assert "All lines 15.4 % 15.4 % 13 Corrected lines 50.0 % 50.0 % 4" in page
    # The corrected spoken line has lost its translation.
    assert "All lines 11.1 % 11.1 % 9 Corrected lines 20.0 % 20.0 % 5" in page
    assert "gradient" not in page and "has changed" not in page
    assert f'href="{path}"' in analyst.get("/staff/quality").text
    correct(campus.db, lecture, line(1, "We take a big step."))
    assert "has changed since" in words(analyst.get(path))


def test_an_uncorrected_lecture_is_not_called_perfect(analyst, lecture):
    page = words(analyst.get(analyst.post(f"/staff/quality/lectures/{lecture}").location))
    assert "nothing to score against" in page and "0.0" not in page


def test_only_the_speaker_opens_a_lecture_to_tasks(campus, analyst, ada, course, lecture, permission):
    assert permission in ada.get(f"/c/{course.id}/lectures/{lecture}").text
    admin = campus.person("admin", "administrator")
    assert "Only the lecturer who spoke" in admin.post(permission, allow="yes").text
    assert "Linear Algebra" not in analyst.get("/staff/quality/tasks/new").text
    assert create(analyst, lecture=lecture).status_code == create(admin, lecture=lecture).status_code == 400
    assert campus.db["rating_items"].count == 0
    ada.post(permission, allow="yes")
    assert "Linear Algebra" in analyst.get("/staff/quality/tasks/new").text
    assert create(analyst, lecture=lecture).status_code == 303


def test_a_lecturer_cannot_reach_another_courses_lecture(campus, allowed):
    bob = campus.person("bob")
    assert bob.post(f"/teach/{campus.course(bob, 'Botany').id}/lectures/{allowed}/rating").status_code == 404
    assert campus.db["rating_permissions"].count == 1


@pytest.mark.parametrize("way", ["cut", "consent", "deletion", "permission", "correction"])
def test_removed_text_leaves_tasks_too(campus, analyst, ada, allowed, permission, way):
    created = create(analyst, lecture=allowed)
    link = link_of(analyst, created)
    work(campus.visitor(), link, lambda *_: {"score": 70})
    assert "Zebedee" in str(list(campus.db["rating_items"].rows))
    with campus.app.app_context():
        if way == "cut":
            erasure.cut(get_lecture(campus.db, allowed), Cut(allowed, 2, 2, 4, 6, 0))
        elif way == "correction":
            Lines(get_lecture(campus.db, allowed)).replace(line(2, "A student asked a question."))
        elif way == "consent":
            campus.call(withdraw, ada.user.id, get_lecture(campus.db, allowed).course_id, "text")
        elif way == "deletion":
            erase([get_lecture(campus.db, allowed)], Part.EVERYTHING)
    if way == "permission":
        ada.post(permission)
    assert campus.db["ratings"].count == (3 if way in ("cut", "correction") else 0)
    assert "Zebedee" not in "".join(work(campus.visitor(), link, lambda *_: {"score": 70}))
    if way not in ("permission", "correction"):  # these leave the archive its own copy
        assert b"Zebedee" not in campus.stored_bytes()


@pytest.mark.parametrize("way", ["cut", "erasure"])
def test_text_that_is_on_its_way_out_is_neither_shown_nor_drawn(
    campus, analyst, ada, course, allowed, monkeypatch, way
):
    later, seen = archived(campus.db, course, ada.user.id), []
    create(analyst, lecture=allowed)

    def meanwhile():
        before = campus.db["rating_items"].count_where("line = 2")
        gevent.spawn(create, analyst, lecture=allowed).get()
        seen.append((before, campus.db["rating_items"].count_where("line = 2")))

    monkeypatch.setattr(erasure, "let_captions_pass", meanwhile)
    if way == "cut":
        campus.call(erasure.cut, get_lecture(campus.db, allowed), Cut(allowed, 2, 2, 4, 6, 0))
    else:
        campus.call(erase, [get_lecture(campus.db, each) for each in (allowed, later)], Part.TEXT)
    assert seen == ([(0, 0)] if way == "cut" else [(1, 1), (0, 0)])


@pytest.mark.parametrize("way", ["correction", "erasure"])
def test_a_change_whose_event_was_lost_is_made_up_for_at_the_start(campus, analyst, allowed, way):
    create(analyst, lecture=allowed)
    if way == "correction":
        correct(campus.db, allowed, line(2, "A student asked a question."))
    else:
        campus.db.executescript("UPDATE lectures SET keep_text = 0; DELETE FROM kept_lines;")
    left = [row["line"] for row in campus.restarted().db["rating_items"].rows]
    assert sorted(left) == ([0, 1, 3] if way == "correction" else [])


def test_the_second_pass_costs_no_ratings(campus, analyst, allowed):
    created = create(analyst, lecture=allowed)
    work(campus.visitor(), link_of(analyst, created), lambda *_: {"score": 70})
    assert replace_lines(campus.db, allowed, [line(0, "The gradient points uphill.")], "machine")
    assert campus.db["ratings"].count == 4


def test_direct_assessment_gives_raw_means_z_scores_and_safe_exports(campus, analyst, allowed):
    created = create(analyst, lecture=allowed)
    link, order = link_of(analyst, created), [source for source, _ in LINES]
    strict = work(campus.visitor(), link, lambda source, _: {"score": 10 + 10 * order.index(source)})
    work(campus.visitor(), link, lambda source, _: {"score": 40 + 20 * order.index(source)})
    assert "<b>" not in "".join(strict) and "Linear Algebra" not in "".join(strict)
    page = words(analyst.get(created.location))
    assert "Machine 4 47.5" in page and "Krippendorff's α 1.00" in page
    rows = [row for row in exported(analyst, created) if row["line"] == "3"]
    assert [(row["rating"], row["z"]) for row in rows] == [("40", "1.1619"), ("100", "1.1619")]
    assert rows[0]["source"] == "'=1+1 is <b>two</b>."
    sheet = load_workbook(io.BytesIO(analyst.get(f"{created.location}/ratings.xlsx").data)).active
    assert {cell.data_type for row in sheet for cell in row if cell.value == LINES[3][0]} == {"s"}


def test_two_systems_are_mixed_and_compared_line_by_line(campus, analyst):
    files = {
        name: upload(name, *(f"{name} {number}" for number in range(7)))
        for name in ("source", "first", "second")
    }
    created = create(analyst, source_lang="en", **files)
    work(
        campus.visitor(),
        link_of(analyst, created),
        lambda _, texts: {"score": 80 if "first" in texts[0] else 40},
    )
    page = words(analyst.get(created.location))
    assert "A: first 7 80.0 0.96 B: second 7 40.0 -0.96" in page and "p = 0.016" in page


def test_pairs_are_blind_and_shuffled(campus, analyst):
    numbers = range(40)
    created = create(
        analyst,
        "pairwise",
        source_lang="en",
        source=upload("talk.en", *(f"line {n}" for n in numbers), "same"),
        first=upload("small.de", *(f"schlecht {n}" for n in numbers), "gleich"),
        second=upload("large.de", *(f"gut {n}" for n in numbers), "gleich"),
    )
    link, sides = link_of(analyst, created), []

    def prefer_good(source, texts):
        sides.append(int(texts[1].startswith("gut")))
        return {"preference": tasks.TIE if source == "line 0" else sides[-1]}

    pages = work(campus.visitor(), link, prefer_good) + work(campus.visitor(), link, prefer_good)
    assert len(pages) == 80 and set(sides) == {0, 1} and sides[:40] != sides[40:]
    assert not re.search(r"small\.de|large\.de", "".join(pages))
    page = words(analyst.get(created.location))
    assert "A: small.de 0 0.0 % B: large.de 78 97.5 % About equal 2" in page
    assert "is significant" in page and "Fleiss' κ 1.00" in page
    assert {row["preferred"] for row in exported(analyst, created)} == {"B: large.de", "tie"}


def test_a_pair_from_a_lecture_is_the_machine_and_its_correction(campus, analyst, allowed):
    assert "no corrected translations" in create(analyst, "pairwise", lecture=allowed).text
    correct(campus.db, allowed, german(0, "Der Gradient zeigt bergauf."))
    created = create(analyst, "pairwise", lecture=allowed)
    work(
        campus.visitor(),
        link_of(analyst, created),
        lambda _, texts: {"preference": int("Gradient" in texts[1])},
    )
    [row] = exported(analyst, created)
    assert (row["translation_1"], row["preferred"]) == ("Der Verlauf zeigt bergauf.", "Corrected")


def test_answers_are_checked_changed_and_skipped(campus, analyst, allowed):
    created = create(analyst, "scales", lecture=allowed, lines=2)
    link, volunteer = link_of(analyst, created), campus.visitor()
    first, second = tasks.item_ids(campus.db, tasks.get_task(campus.db, 1))
    assert "needs its cookie" in volunteer.post(link, item=first, adequacy=1, fluency=1).text
    volunteer.get(link)
    for bad in ({"adequacy": 6, "fluency": 1}, {"adequacy": 3}):
        assert "Answer every question" in volunteer.post(link, item=first, **bad).text
    assert "cannot be read" in volunteer.post(link, item=first, adequacy="x", fluency=1).text
    volunteer.post(link, item=first, adequacy=1, fluency=2)
    assert re.search(r'name="fluency" value="2" required checked', volunteer.get(f"{link}?item={first}").text)
    volunteer.post(link, item=first, adequacy=4, fluency=5)
    volunteer.post(link, item=second + 1, adequacy=1, fluency=1)
    volunteer.post(link, item=second, skip="")
    assert "Thank you" in volunteer.get(link).text
    assert [(row["question"], row["rating"]) for row in exported(analyst, created)] == [
        ("adequacy", "4"),
        ("fluency", "5"),
    ]
    analyst.post(f"{created.location}/raters/delete", number=1)
    assert exported(analyst, created) == []


def test_closing_ends_the_link_and_keeps_progress(campus, analyst, allowed, monkeypatch):
    created = create(analyst, lecture=allowed)
    old, volunteer = link_of(analyst, created), campus.visitor()
    work(volunteer, old, lambda *_: {"score": 70})
    analyst.post(f"{created.location}/link")
    analyst.post(f"{created.location}/link", open="yes")
    assert volunteer.get(old).status_code == 404
    new = link_of(analyst, created)
    assert "Thank you" in volunteer.get(new).text
    monkeypatch.setattr(tasks, "MOST_RATERS", 1)
    with pytest.raises(AssertionError):
        work(campus.visitor(), new, lambda *_: {"score": 70})
    assert campus.db["raters"].count == 1


@pytest.mark.parametrize(
    ("translation", "cause"),
    [
        (["eins"], "lengths differ (a.txt: 2, b.txt: 1)"),
        (["1", "00:00:01,000 --> 00:00:02,000", "eins"], "plain text"),
    ],
)
def test_files_that_do_not_match_are_refused(analyst, translation, cause):
    files = {"source": upload("a.txt", "one", "two"), "first": upload("b.txt", *translation)}
    assert cause in words(create(analyst, source_lang="en", **files))
