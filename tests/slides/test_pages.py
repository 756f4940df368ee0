import io

import pytest
from PIL import Image

from app.features.slides import rendering
from engine.bus import messages as m
from tests.classroom.asking import get, post
from tests.glossary import samples
from tests.slides.lecturing import PAGES, TALK, upload
from tests.support.harness import line


@pytest.fixture(autouse=True)
def in_this_process(request, monkeypatch):
    """Starting three reading processes for each test would take most of the time."""
    if "in_subprocess" not in request.node.name:
        for module in ("app.features.slides.decks", "app.features.glossary.lecturer_pages"):
            monkeypatch.setattr(f"{module}.read_in_subprocess", lambda _name, read, *values: read(*values))


def say(campus, *texts, first=0):
    campus.wait(1)
    campus.bus.caption(*(line(number, text) for number, text in enumerate(texts, first)))


def show(lecturer, deck_id, occasion="now"):
    return post(lecturer, f"/teach/1/slides/{deck_id}/show", **{"for": occasion})


def end(campus, console):
    console.ask("stop")
    campus.bus.emit(m.Closed(campus.bus.stream))
    campus.wait(3600)


def test_one_upload_read_in_subprocess_gives_terms_and_slides_once_the_lecture_starts(
    campus, ada, course, student
):
    assert "new terms from week 1.pdf" in upload(ada, course)
    assert "Laplacian" in [row["text"] for row in campus.db["terms"].rows]
    assert ada.get("/c/1/slides/1/1.webp").status_code == 200
    for path in ("1/1?lang=en", "1/1.webp", "1/1?lang=de"):
        assert student.get(f"/c/1/slides/{path}").status_code == 404
    ada.console(course).ask("start")
    picture = student.get("/c/1/slides/1/4.webp")
    assert picture.headers["Cache-Control"].startswith("private, max-age")
    image = Image.open(io.BytesIO(picture.data))
    assert image.height == rendering.HEIGHT and image.convert("L").getextrema()[0] < 100
    assert get(student, "/c/1/slides/1/2", lang="en")["text"] == "\n".join(PAGES[1])
    assert student.get("/c/1/slides/1/5.webp").status_code == 404
    assert campus.visitor().get("/c/1/slides/1/1.webp").status_code == 403
    assert campus.course(ada, access="public") and student.get("/c/2/slides/1/1.webp").status_code == 404
    assert b"%PDF" not in campus.stored_bytes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (samples.as_pptx(), "Export the slides as PDF"),
        (samples.encrypted_pdf(), "password"),
        (b"%PDF-1.4 and no more", "damaged"),
        (samples.as_pdf([["Page"]] * 501), "more than 500 pages"),
    ],
    ids=["pptx", "encrypted", "damaged", "long"],
)
def test_a_file_read_in_subprocess_is_refused_with_its_cause(campus, ada, course, content, cause):
    assert cause in upload(ada, course, content)
    assert campus.db["decks"].count == 0 and not list(campus.data.glob("slides/*"))


def test_scans_are_shown_too(ada, course, console, student):
    assert "holds only pictures" in upload(ada, course, samples.scanned_pdf())
    assert get(student, "/c/1/slides")["deck"]["pages"] == 1


def test_a_deck_for_no_lecture_or_a_later_one_stays_unseen(campus, ada, course, student):
    booking = campus.book(course, campus.hall(), in_minutes=600)
    upload(ada, course, **{"for": ""})
    upload(ada, course, **{"for": f"booking-{booking}"})
    console = ada.console(course)
    console.ask("start")
    post(ada, "/teach/1/slides/1/turn", page=2)
    assert get(student, "/c/1/slides") == {"deck": None}
    assert student.get("/c/1/slides/1/2.webp").status_code == 404
    end(campus, console)
    campus.wait(9 * 3600)
    console.ask("start")
    assert get(student, "/c/1/slides")["deck"]["id"] == 2


def test_speech_turns_the_pages_until_the_lecturer_does(campus, ada, course, console, student):
    reader = student.read(course)
    upload(ada, course)
    say(campus, *TALK[:2])
    assert (reader.last("slide")["page"], reader.last("slide")["by_speech"]) == (2, True)
    post(ada, "/teach/1/slides/1/turn", page=1)
    say(campus, TALK[1], TALK[1], first=2)
    assert (reader.last("slide")["page"], reader.last("slide")["by_speech"]) == (1, False)
    assert "error" in post(ada, "/teach/1/slides/1/turn", page=5)
    post(ada, "/teach/1/slides/1/turn", page=2, by_speech="true")
    say(campus, TALK[2], first=4)
    assert reader.last("slide")["page"] == 3
    assert [row["page"] for row in campus.db["slide_turns"].rows] == [1, 1, 2]
    again = campus.restarted()
    again.wait(1)
    assert get(again.visitor().join(course), "/c/1/slides")["page"] == 3


def test_a_deck_in_another_language_follows_by_its_translation(campus, ada, course, console, student):
    upload(ada, course, samples.as_pdf([["Was ist das und wie geht es?"], ["Vier Farben sind genug"]]))
    say(campus, "Four colours are enough.")
    for job, text in zip(campus.bus.sent(m.Translate), ["Introduction", "Four colours"], strict=True):
        assert (job.source, job.target) == ("de", "en")
        campus.bus.emit(m.Translated(job.job, (text,)))
    assert get(student, "/c/1/slides")["page"] == 1
    campus.wait(1)
    assert get(student, "/c/1/slides")["page"] == 2


def test_a_page_is_translated_once_and_failures_are_named(campus, ada, course, console, student):
    upload(ada, course)
    assert [get(student, "/c/1/slides/1/3", lang="de") for _reader in range(3)] == [{"text": None}] * 3
    this, ahead = campus.bus.sent(m.Translate)
    assert this.texts == ("\n".join(PAGES[2]),)
    campus.bus.emit(m.Translated(this.job, ("Färbung",)))
    campus.bus.emit(m.Failed(ahead.job, "out of memory"))
    assert "not available" in get(student, "/c/1/slides/1/4", lang="de")["error"]
    assert "from English into Korean" in get(student, "/c/1/slides/1/3", lang="ko")["error"]
    campus.wait(60)
    assert get(student, "/c/1/slides/1/4", lang="de") == {"text": None}
    assert get(campus.restarted().visitor().join(course), "/c/1/slides/1/3", lang="de") == {"text": "Färbung"}


def test_the_archive_has_turns_where_there_were_some_and_matches_elsewhere(campus, ada, course, student):
    console = ada.console(course)
    console.ask("start", keep_text=True)
    upload(ada, course)
    for second in range(6):
        console.audio(16_000 * second)
    post(ada, "/teach/1/slides/1/turn", page=1)
    say(campus, *TALK)
    end(campus, console)
    steps = get(student, "/c/1/slides/of/1")["steps"]
    assert steps == [[0, 1, 1, True], [2, 1, 2, True], [4, 1, 3, True], [6, 1, 1, False]]
    assert "has slides already" in upload(ada, course, **{"for": "lecture-1"})
    ada.post("/teach/1/slides/1/take-out", **{"for": "lecture-1"})
    assert student.get("/c/1/slides/1/1.webp").status_code == 404
    assert get(student, "/c/1/slides/of/1")["steps"] == []
    upload(ada, course, **{"for": "lecture-1"})
    assert [step[1:3] for step in get(student, "/c/1/slides/of/1")["steps"]] == [
        [2, page] for page in (1, 2, 3, 4)
    ]
    assert "has slides already" in show(ada, 1, "lecture-1")["error"]
    ada.post("/teach/1/slides/2/take-out", **{"for": "lecture-1"})
    for _click in range(2):
        assert "error" not in show(ada, 1, "lecture-1")
    assert get(student, "/c/1/slides/of/1")["steps"] == steps


@pytest.mark.parametrize("by_speech", [True, False])
@pytest.mark.parametrize("away", ["another deck", "taken out", "nowhere"])
def test_a_deck_comes_back_at_its_page(campus, ada, course, console, student, by_speech, away):
    upload(ada, course, **{"for": ""})
    upload(ada, course)
    say(campus, *TALK[:3])
    for second in range(6):
        console.audio(16_000 * second)
    if not by_speech:
        post(ada, "/teach/1/slides/2/turn", page=4)
    before = get(student, "/c/1/slides")
    assert before["page"] == (3 if by_speech else 4)
    if away == "another deck":
        assert show(ada, 1)["page"] == 1
    elif away == "taken out":
        ada.post("/teach/1/slides/2/take-out", **{"for": "now"})
        assert get(student, "/c/1/slides") == {"deck": None}
    show(ada, 2)
    assert get(student, "/c/1/slides") == before
    ada.post("/teach/1/slides/1/delete")
    campus.wait(1)
    assert get(student, "/c/1/slides") == before


def test_one_of_two_decks_can_be_taken_out_of_a_past_lecture_and_put_back(campus, ada, course, student):
    console = ada.console(course)
    console.ask("start", keep_text=True)
    for second in range(2):
        console.audio(16_000 * second)
        upload(ada, course)
    end(campus, console)
    both = get(student, "/c/1/slides/of/1")["steps"]
    assert both == [[0, 1, 1, True], [2, 2, 1, True]]
    ada.post("/teach/1/slides/1/take-out", **{"for": "lecture-1"})
    assert get(student, "/c/1/slides/of/1")["steps"] == [[0, 2, 1, True]]
    show(ada, 1, "lecture-1")
    assert get(student, "/c/1/slides/of/1")["steps"] == both


def test_turns_last_as_long_as_anything_of_their_lecture(campus, ada, course, student):
    console, reader = ada.console(course), student.read(course)
    console.ask("start", keep_text=True, keep_audio=True)
    upload(ada, course)
    say(campus, *TALK)
    end(campus, console)
    assert len(get(student, "/c/1/slides/of/1")["steps"]) == 4
    ada.post(f"/teach/consent/{course.id}/text/withdraw")
    assert get(student, "/c/1/slides/of/1")["steps"] == [[0, 1, 1, True]]
    console.ask("start")
    show(ada, 1)
    ada.post(f"/teach/consent/{course.id}/captions/withdraw")
    assert campus.db["slide_turns"].count == 0 and reader.last("slide") == {"deck": None}


def test_slides_go_with_a_lecture_that_is_not_kept_and_with_their_course(
    campus, ada, course, console, student
):
    upload(ada, course)
    upload(ada, course)
    end(campus, console)
    assert student.get("/c/1/slides/1/1.webp").status_code == 404
    assert campus.db["slide_turns"].count == 0
    ada.post("/teach/1/slides/1/delete")
    assert [folder.name for folder in campus.data.glob("slides/*")] == ["2"]
    campus.db["courses"].delete(course.id)
    campus.wait(3600)
    assert not list(campus.data.glob("slides/*")) and campus.db["slide_pages"].count == 0
