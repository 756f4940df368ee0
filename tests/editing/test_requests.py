"""Anyone who was recorded can ask for a cut."""

import re

import pytest

from tests.editing.editor import send

BANNER = "1 request for a cut"


def ask(person, editor, message="My question near the end", query="title=linear+algebra"):
    return person.post(f"/cut-requests/new/{editor.id}?{query}", message=message)


def test_without_the_code_one_asks_and_learns_that_it_was_cut(kept, campus, ada, assistant):
    kept.end()
    stranger = campus.visitor()
    listed = stranger.get("/cut-requests?day=2027-01-04&title=Linear Algebra.").text
    assert "gradient" not in listed
    address = re.search(r'href="(/cut-requests/new/[^"]+)"', listed)[1]
    receipt = stranger.post(address, message="<b>My</b> question").headers["Location"]
    assert "has not decided yet" in campus.visitor().get(receipt).text

    assert BANNER in ada.get("/teach").text
    assert BANNER not in assistant.get("/teach").text and kept.poll(assistant)["requests"] == []
    [request] = kept.poll()["requests"]
    assert request["message"] == "<b>My</b> question"
    kept.cut(first=2, last=2, requests=request["id"])
    assert "has cut the passage" in stranger.get(receipt).text
    assert BANNER not in ada.get("/teach").text


@pytest.mark.parametrize("archived", [False, True])
def test_the_server_decides_which_requests_a_cut_answers(kept, student, archived):
    receipts = [ask(student, kept, query=query).location for query in ("line=0", "line=2", "")]
    if archived:
        kept.end()
    kept.cut(first=0, last=1, requests="2")
    assert ["has cut the passage" in student.get(each).text for each in receipts] == [True, False, False]
    assert [each["id"] for each in kept.poll()["requests"]] == [2, 3]


@pytest.mark.parametrize("query", ["line=2", ""])
def test_a_request_is_closed_once_its_passage_is_gone_and_no_sooner(kept, student, ada, campus, query):
    def close(request_id):
        return send(ada, f"{kept.editor}/requests/{request_id}/close").json

    ask(student, kept, "The first line", "line=0")
    assert close(1) == {"error": "This passage has not been cut."}
    kept.cut(first=2, last=2)
    receipt = ask(student, kept, query=query).location
    assert "error" in close(1)
    assert close(2) == close(2) == {}
    assert "has cut the passage" in student.get(receipt).text
    assert [each["id"] for each in kept.poll()["requests"]] == [1]
    assert b"My question" not in campus.stored_bytes()


def test_a_refusal_needs_a_reason_which_replaces_the_message(kept, campus, ada):
    receipt = ask(campus.visitor(), kept).headers["Location"]
    assert BANNER in ada.get(f"/teach/{kept.course.id}/edit/waiting").text
    decline = f"{kept.editor}/requests/1/decline"
    assert "must not be empty" in send(ada, decline, reason=" ").json["error"]
    send(ada, decline, reason="That is <my> voice.")
    assert "That is &lt;my&gt; voice." in campus.visitor().get(receipt).text
    assert b"My question" not in campus.stored_bytes()


def test_a_closed_course_is_not_listed_unless_it_was_held_in_a_hall(kept, campus, student):
    stranger = campus.visitor()
    assert "Linear Algebra" not in stranger.get("/cut-requests?title=Lin").text
    assert ask(stranger, kept, query="").status_code == 404
    assert "Linear Algebra" in student.get("/cut-requests").text
    campus.db["lectures"].update(kept.id, {"hall_id": campus.hall().id})
    assert "Linear Algebra" in stranger.get("/cut-requests").text
    assert "Linear Algebra" not in stranger.get("/cut-requests?day=2027-01-05").text
    assert "is not a date" in stranger.get("/cut-requests?day=Monday").text


def test_a_request_needs_a_line_or_a_message_and_a_refused_one_is_not_lost(kept, student):
    assert "must not be empty" in ask(student, kept, "").text
    refused = ask(student, kept, "word " * 500).text
    assert "2000 characters" in refused and "word word" in refused
    assert ask(student, kept, "", "line=2").status_code == 303
    assert [each["line"] for each in kept.poll()["requests"]] == [2]


def test_requests_are_limited(kept, student):
    assert [ask(student, kept).status_code for _ in range(61)] == [303] * 50 + [400] * 10 + [429]


def test_a_request_lapses_with_the_text_of_an_unkept_lecture(unkept, student, ada):
    receipt = ask(student, unkept).headers["Location"]
    unkept.end()
    assert BANNER not in ada.get("/teach").text
    assert "nothing of the lecture is stored" in student.get(receipt).text
    assert "Nothing of this lecture is stored" in ask(student, unkept).text


def test_administrators_see_a_request_after_a_week(kept, campus, student):
    ask(student, kept)
    kept.end()
    assert BANNER not in campus.person("root", "administrator").get("/teach").text
    campus.wait(7 * 24 * 3600)
    assert BANNER in campus.person("root").get("/teach").text
