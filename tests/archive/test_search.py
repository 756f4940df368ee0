import pytest
from lxml import html

from app.campus import access, courses
from app.campus.access import readable_course_ids
from app.features.archive import search
from tests.archive.lectures import keep, translation
from tests.campus.test_roles import World
from tests.support.harness import MONDAY_TEN, line


def page(reader, typed, **more):
    response = reader.get("/archive", query_string={"q": typed, **more})
    assert response.status_code == 200
    return html.fromstring(response.text)


def marked(reader, typed, **more):
    return [mark.text for mark in page(reader, typed, **more).iter("mark")]


def test_words_in_every_script(campus, course, student):
    said = [
        "The Gradients point uphill, and a t-test won't tell.",
        "Die Größe der Straße.",
        "我们用Transformer模型做梯度下降。",
        "温度下面降低了梯度。",
        "Le cafe\u0301 est fermé.",
        "हिन्दी भाषा",
        "기울기를 계산합니다",
        "اللُّغَة العربية",
        "Градиент — это вектор.",
    ]
    keep(campus.db, course, *said)
    expected = {
        "GRADIENT": ["Gradients"],
        "uphill gradient": ["Gradients", "uphill"],
        "gradient straße": [],
        '"point uphill"': ["point uphill"],
        "„uphill point“": [],
        '"gradient"': [],
        "t-test": ["t-test"],
        "won’t": ["won't"],
        "he": [],
        "grosse STRASSE": ["Größe", "Straße"],
        "梯度下降": ["梯度下降"],
        "梯度": ["梯度", "梯度"],
        "温": ["温"],
        "模型，下降": ["模型", "下降"],
        "ｔｒａｎｓｆｏｒｍｅｒ模型": ["Transformer模型"],
        "café": ["cafe\u0301"],
        "भाषा": ["भाषा"],
        "기울기": ["기울기를"],
        "اللغة": ["اللُّغَة"],
        "градиент": ["Градиент"],
    }
    assert {typed: marked(student, typed) for typed in expected} == expected


@pytest.mark.parametrize("typed", ['"', "*", "a OR (b", "%_\\", "\0", "'; --", "\U0010ffff", "x " * 100])
def test_nothing_typed_is_syntax(campus, course, student, typed):
    keep(campus.db, course, "Plain words.")
    assert marked(student, typed, after=10**30, lecture=-1) == []


def test_a_search_that_is_too_long_is_refused(student):
    assert "200 characters at most" in student.get("/archive?q=" + "x" * 201).text


def test_a_snippet_is_text_and_links_to_its_sentence(campus, course, student):
    keep(campus.db, course, "Hello.", "so " * 200 + "<i>ring</i> " + "on " * 200, translation(1, "Körper"))
    [link] = page(student, "ring").xpath("//li/a")
    text = link.find("span").text_content()
    assert text[0] == text[-1] == "…" and "<i>ring</i>" in text and len(text) == 242
    assert link.get("href") == f"/c/{course.id}/lectures/1#l1"
    assert page(student, "körper").xpath("//li/a/@href") == [f"/c/{course.id}/lectures/1?lang=de#l1"]


def test_only_readable_courses_are_searched(campus, ada, course, student):
    public, other = campus.course(ada, "Open", access="public"), campus.course(ada, "Other")
    signed = campus.course(ada, "Signed", access="campus")
    for each in (course, public, other, signed):
        keep(campus.db, each, f"Topic{each.id}.")
    assert marked(student.join(signed), "topic") == ["Topic2", "Topic1"]
    assert marked(student, "topic", course=course.id) == ["Topic1"]
    assert student.get(f"/archive?q=topic&course={other.id}").status_code == 403
    assert student.get(f"/archive?q=topic&course={course.id}&lecture=3").status_code == 404
    assert page(student, "").xpath("//main//li/a/text()") == ["Linear Algebra", "Open"]
    courses.renew_code(campus.db, course.id)
    assert marked(student, "topic") == ["Topic2"]
    assert len(marked(ada, "topic")) == 4


def test_the_list_of_readable_courses_is_the_access_rule_for_every_role(tmp_path):
    world = World(tmp_path)
    for rule in ("code", "campus", "public"):
        world.db["courses"].update(world.course.id, {"access": rule})
        for name, person in world.people.items():
            with person.http:
                person.get("/archive")
                allowed = {id for id in (1, 2) if access.may_read(courses.get_course(world.db, id))}
                assert readable_course_ids() == allowed, (rule, name)


def test_withdrawn_text_is_not_found(campus, ada, course, student):
    keep(campus.db, course, "Homomorphism.", user_id=ada.user.id, keep_audio=1)
    assert marked(student, "homomorphism")
    ada.post(f"/teach/consent/{course.id}/text/withdraw")
    assert marked(student, "homomorphism") == [] and b"omomorphism" not in campus.stored_bytes()


@pytest.mark.parametrize("most_read", [5, search.MOST_LINES_READ])
def test_the_pages_give_each_lecture_once_newest_first(campus, course, student, monkeypatch, most_read):
    monkeypatch.setattr(search, "MOST_LINES_READ", most_read)
    for number in range(45):  # some share their date, and every third has the words in the wrong order
        text = "ring prime" if number % 3 else "prime ring"
        keep(campus.db, course, text, text, at=MONDAY_TEN - number // 2)
    found, shown = [], page(student, '"ring prime"')
    while True:
        found += [int(href.rpartition("/")[2]) - 1 for href in shown.xpath("//h2/a/@href")]
        if not (older := shown.xpath("//a[@rel='next']/@href")):
            break
        shown = html.fromstring(student.get(older[0]).text)
    assert found == sorted((n for n in range(45) if n % 3), key=lambda n: (n // 2, -n))


def test_all_matches_of_one_lecture(campus, course, student):
    keep(campus.db, course, *(line(id, "A ring.") for id in range(450)))
    first = page(student, "ring")
    [link] = first.xpath("//a[text()='All matches in this lecture']/@href")
    assert (len(first.xpath("//mark")), student.get(link).text.count("<mark>")) == (3, 450)
