"""Answering, editing and scheduling, and the ratings that come of it."""

import io
import re

import openpyxl
import pytest

from app.features.study import answer_pages
from app.features.study.surveys import store
from engine.bus import messages as m

OVERALL = "Overall, the captions were good."
ENGLISH = {"kind": "scale", "text_en": "The colours are fine."}


def groups(row, part="mean"):
    return [row[f"{group}: {part}"] for group in ("Everyone", "Native speakers", "The rest")]


def pools(campus):
    return campus.db.execute("SELECT n, counts FROM survey_pools").fetchall()


def test_a_new_installation_has_both_surveys_in_three_languages(study, campus):
    for survey, count in zip(store.staff_surveys(campus.db), (3, 42), strict=True):
        questions = store.questions_of(campus.db, survey.id)
        wordings = [survey.title, *(w for each in questions for w in (each.text, *each.options))]
        assert len(questions) == count and all(list(each) == ["en", "de", "zh"] for each in wordings)
    for language, words in (("de", "Er ist übersichtlich."), ("zh", "它的界面清晰明了。")):
        assert words in campus.visitor().get(study.link, headers={"Accept-Language": language}).text


def test_ratings_by_group_and_delay_beside_the_earlier_test(study, course):
    lecture = study.lecture(course)
    lecture.rate("native", 4, 5, 4, 5, 4, delay=1.2)
    lecture.rate("other", 2, 3, 3, 4, 3, delay=6, lang="zh")
    lecture.visits(10)
    study.skip()
    row = study.rows("ratings-1")[0]
    assert groups(row) == ["3.7", "4.4", "3.0"] and groups(row, "n") == ["10", "5", "5"]
    assert (row["The rest: lower limit"], row["The rest: upper limit"]) == ("2.12", "3.88")
    assert (row["Earlier: everyone"], row["Earlier: foreign students"]) == ("3.21", "3.0")
    assert study.column("ratings-by-delay", f"{OVERALL}: mean") == {"1–2": "4.4", "5–10": "3.0"}
    assert study.column("languages", f"{OVERALL}: mean") == {"Chinese": "3.0", "German": "4.4"}
    assert study.summary()["Response rate in percent"] == "50.0"
    assert "EU-BRIDGE final evaluation report" in study.page("/report")
    assert groups(study.rows("ratings-1", f"course:{course.id}")[0]) == groups(row)
    assert OVERALL not in "".join(study.rows("courses")[0]), "that would rank lecturers"


def test_everyone_minus_native_speakers_gives_nothing_away(study, course):
    lecture = study.lecture(course)
    lecture.rate("native", *[4] * 12)
    lecture.rate("other", 1, 1, 1)
    study.skip()
    assert study.rows("ratings-1") == [], "they wait for more answers"
    study.end_term()
    row = study.rows("ratings-1")[0]
    assert groups(row) == ["3.4", "", ""] and groups(row, "n") == ["15", "", ""]
    assert list(study.column("choices-1", "Everyone").values()) == ["15", "15"]


def test_this_weeks_page_minus_last_weeks_gives_nothing_away(study, course):
    seen = []
    for ratings in ((4,) * 6, (1, 1), (2, 2, 2), (5,)):
        study.lecture(course).rate("other", *ratings)
        study.skip()
        seen.append(study.rows("ratings-1")[0]["Everyone: n"])
    study.skip(100)
    assert seen == ["6", "6", "11", "11"] and study.rows("ratings-1")[0]["Everyone: n"] == "11"
    assert pools(study.campus) == []


def test_not_applicable_is_left_out_and_sections_pool(study):
    first, second = study.question("do well in my studies"), study.question("understand the subject")
    for pair in ((3, 2), (3, 2), (3, 2), (3, 2), (3, 4), ("na", ""), (3, "na")):
        study.fill_in("other", **dict(zip((first, second), pair, strict=True)))
    for rating in (5, 5, 5, 5, "na"):
        study.fill_in("native", **{second: rating})
    study.end_term()
    rows = study.rows("ratings-2")
    assert [groups(row, "n") for row in rows] == [["15", "", "6"], ["6", "", "6"], ["9", "", ""]]
    assert (rows[0]["Question"], rows[0]["Everyone: mean"]) == ("Usefulness", "3.33")


def test_a_repeated_submission_counts_once(study, course, campus):
    lecture = study.lecture(course)
    visit = lecture.beat()
    for rating in (2, 5):
        assert lecture.post("/1", visit=visit, level=1, q1=rating).json == {}
    for _browser in range(2):
        study.fill_in("other", receipt="a" * 32)
    send = study.open_form()
    for receipt in "bc":
        send(level=1, receipt=receipt * 32)
    assert [n for n, _counts in pools(campus)] == [1, 2] and '"1":{"2":1}' in pools(campus)[0][1]


def test_the_order_of_answers_leaves_no_trace(study, campus):
    ideas, stored = study.question("make the service better"), []
    forms = [("other", "Zebra", 1), ("native", "Apple", 5), ("other", "Mango", 3)]
    for order in (forms, forms[::-1]):
        for group, comment, rating in order:
            study.fill_in(group, **{ideas: comment, study.question("It is useful"): rating})
            campus.wait(100)
        stored.append(campus.db.execute("SELECT rowid, * FROM survey_pools").fetchall())
        campus.db.execute("DELETE FROM survey_pools")
    assert stored[0] == stored[1]
    assert campus.db.execute("SELECT count(DISTINCT expires_at) FROM survey_receipts").fetchone() == (1,)


def test_polls_need_a_visit_and_flooding_is_limited(study, course, campus, monkeypatch):
    monkeypatch.setattr(answer_pages, "ANSWERS", answer_pages.parse("2/hour"))
    lecture = study.lecture(course)
    assert "closed" in lecture.post("/1", visit="f" * 32, level=1).json["error"]
    assert "closed" in lecture.post("/2", visit=lecture.beat(), level=1).json["error"]
    assert "not one of the answers" in lecture.post("/1", visit=lecture.beat(), level=1, q1=6).json["error"]
    lecture.rate("other", 3, 3)
    assert "Too many answers" in lecture.post("/1", visit=lecture.beat(), level=1).json["error"]
    assert [n for n, _counts in pools(campus)] == [2]


def test_a_refused_questionnaire_keeps_what_was_typed(study, campus):
    ideas = study.question("make the service better")
    response = study.open_form()(**{ideas: "More <colours>"})
    assert response.status_code == 400 and "how well you know" in response.text
    assert "More &lt;colours&gt;" in response.text and pools(campus) == []
    assert "2000 characters at most" in study.open_form()(level=1, **{ideas: "x" * 2001}).text


def test_editing_never_changes_the_meaning_of_answers(study, course):
    lecture = study.lecture(course)
    lecture.rate("other", *[5] * 4)
    reversed_question = {"kind": "scale", "text_en": "Overall, the captions were bad."}
    assert study.analyst.post("/staff/surveys/1/questions/1", **reversed_question).status_code == 303
    assert lecture.post("/1", visit=lecture.beat(), level=2, q1=5).json == {}, "from a poll that was open"
    lecture.rate("other", *[1] * 5)
    study.skip()
    means = study.column("ratings-1", "Everyone: mean")
    assert (means[f"{OVERALL} (no longer asked)"], means["Overall, the captions were bad."]) == ("5.0", "1.0")


def test_only_an_added_translation_keeps_a_question(study, campus):
    def ids():
        return [each.id for each in store.questions_of(campus.db, 3)]

    study.analyst.post("/staff/surveys", kind="questionnaire", title_en="Colours")
    choice = {"kind": "choice", "text_en": "Which?", "options_en": "Red\r\n\r\nGreen\r\n"}
    study.analyst.post("/staff/surveys/3/questions/new", **choice)
    [first] = ids()
    study.analyst.post(
        f"/staff/surveys/3/questions/{first}", **choice, text_de="Was?", options_de="Rot\nGrün"
    )
    assert ids() == [first]
    study.analyst.post(f"/staff/surveys/3/questions/{first}", **choice | {"options_en": "Green\nRed"})
    study.analyst.post("/staff/surveys/3/questions/new", **ENGLISH)
    study.analyst.post(f"/staff/surveys/3/questions/{first + 2}/up")
    assert ids() == [first + 2, first + 1]


@pytest.mark.parametrize(
    ("survey", "form", "cause"),
    [
        (2, {"kind": "scale"}, "must not be empty"),
        (2, {"kind": "choice", "text_en": "Which?", "options_en": "Red"}, "between 2 and 40"),
        (
            2,
            {"kind": "choice", "text_en": "Which?", "text_de": "Was?", "options_en": "A\nB"},
            "the same answers",
        ),
        (1, {"kind": "text", "text_en": "Why?"}, "cannot have that kind"),
        (1, ENGLISH, "room for 3 questions"),
    ],
)
def test_a_bad_question_is_refused_and_kept(study, survey, form, cause):
    response = study.analyst.post(f"/staff/surveys/{survey}/questions/new", **form)
    assert response.status_code == 400 and cause in response.text and form.get("text_en", "") in response.text


def test_a_scheduled_poll_replaces_the_standing_one_for_its_time(study, course, campus):
    study.analyst.post("/staff/surveys", copy=1)
    times = {"opens": "2027-01-04T10:15", "closes": "2027-01-04T10:20"}
    study.analyst.post("/staff/surveys/3", title_en="Special", published="on", **times)
    lecture, offered = study.lecture(course), []
    visit = lecture.beat()
    for _ in range(3):
        offered += [each["id"] for each in lecture.post("", visit=visit).json["surveys"]]
        campus.wait(300)
    assert offered == [1, 3, 1]


def test_closing_a_questionnaire_releases_it(study, campus):
    for _ in range(5):
        study.fill_in("other", **{study.question("layout is clear"): 4})
    late = study.open_form()
    assert study.analyst.post("/staff/surveys/2/delete").status_code == 400
    study.analyst.post("/staff/surveys/2", title_en="Term", published="on", closes="2027-01-04T10:05")
    campus.wait(360)
    assert study.column("ratings-2", "Earlier: everyone")["Its layout is clear."] == "4.27"
    assert "This survey is closed" in late(level=1).text and pools(campus) == []


@pytest.mark.parametrize(
    ("path", "form"),
    [("/close", {}), ("", {}), ("", {"published": "on", "opens": "2027-06-01T00:00"})],
    ids=["close now", "unpublish", "postpone"],
)
def test_however_a_survey_stops_its_results_appear(study, path, form):
    for _ in range(6):
        study.fill_in("other", **{study.question("layout is clear"): 4})
    late = study.open_form()
    assert "Close now" in study.analyst.get("/staff/surveys/2").text and study.rows("ratings-2") == []
    for _click in range(2):
        assert study.analyst.post(f"/staff/surveys/2{path}", title_en="Term", **form).status_code == 303
    assert study.column("ratings-2", "Everyone: n")["Its layout is clear."] == "6"
    page = study.analyst.get("/staff/surveys/2").text
    assert "See the results" in page and "Close now" not in page and "closed" in late(level=1).text


def test_the_count_of_answers_less_the_released_ones_gives_nothing_away(study):
    def after(count):
        for _ in range(count):
            study.fill_in("other")
        return re.search("At least (\\d+)|fewer than five", study.analyst.get("/staff/surveys/2").text)[1]

    def close_and_reopen():
        study.analyst.post("/staff/surveys/2/close")
        study.analyst.post("/staff/surveys/2", title_en="Term", published="on")

    assert [after(count) for count in (0, 4, 1, 1)] == [None, None, "5", "5"]
    close_and_reopen()
    assert [after(count) for count in (0, 2)] == ["6", "6"]
    close_and_reopen()
    assert after(0) == "6" and [n for n, _counts in pools(study.campus)] == [2]


def test_a_choice_that_splits_both_groups_is_shown_for_everyone(study):
    for group in ("native", "other"):
        for option in "000222":
            study.fill_in(group, **{study.question("use them again"): option})
    study.end_term()
    rows = {row["Question and answer"]: list(row.values())[1:] for row in study.rows("choices-2")}
    assert rows["Yes"] == rows["No"] == ["6", "", ""]


def test_the_questionnaire_is_offered_at_the_end_of_term(study, course, student):
    assert study.link not in student.get(f"/c/{course.id}").text
    study.skip(25)
    for page in (f"/c/{course.id}", f"/c/{course.id}/lectures"):
        assert f"{study.link}?course={course.id}" in student.get(page).text
    assert "data:image/svg" in study.analyst.get("/staff/surveys/2/poster").text


def test_a_comment_is_never_a_formula_or_markup(study):
    comments = ["=1+1", "+cmd|x", "-2;=SUM(A1)", "@A1\x01", "<script>alert(1)</script>"]
    for comment in comments:
        study.fill_in("other", **{study.question("make the service better"): comment})
    study.end_term()
    exported = [row["Comment"] for row in study.rows("comments")]
    assert exported == ["'+cmd|x", "'-2;'=SUM(A1)", comments[4], "'=1+1", "'@A1 "]
    book = openpyxl.load_workbook(io.BytesIO(study.analyst.get("/staff/evaluation/evaluation.xlsx").data))
    assert "=1+1" in [cell.value for cell in book["comments"]["B"]]
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    assert "&lt;script&gt;alert" in study.page()


def test_content_questions_measure_understanding(study, course, campus, ada):
    page = f"/teach/{course.id}/content-questions"
    form = {"text": "What is a gradient?", "option_0": "A scalar", "option_2": "A vector"}
    assert "Mark the right answer" in ada.post(page, **form, correct=1).text
    assert ada.post(page, **form, correct=2).status_code == 303
    lecture = study.lecture(course)
    visits = lecture.visits(8)
    assert [each["kind"] for each in lecture.post("", visit=visits[0]).json["surveys"]] == ["poll"]
    lecture.end()
    [job] = campus.bus.sent(m.Translate)
    campus.bus.emit(m.Translated(job.job, ("Was ist ein Gradient?", "Ein Skalar", "Ein Vektor")))
    _poll, content = lecture.post("", visit=visits[0]).json["surveys"]
    assert "A vector" in content["html"] and "Ein Vektor" in content["html"]
    [question] = store.questions_of(campus.db, content["id"])
    for visit, answer in zip(visits, "11111100", strict=True):
        assert (
            lecture.post(f"/{content['id']}", visit=visit, level=2, **{f"q{question.id}": answer}).json == {}
        )
    assert "still answering" in ada.get(page).text and "0.75" not in ada.get(page).text
    campus.wait(1800)
    assert "0.75" in ada.get(page).text
    assert groups(study.rows("understanding")[0]) == ["0.75", "", "0.75"]
    assert study.rows("understanding", f"course:{course.id}") == []
