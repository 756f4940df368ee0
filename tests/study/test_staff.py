"""Terms, and the parts of the staff's page that are not visits or answers."""

import pytest

from app.core.database import insert
from app.features.study.terms import all_terms
from app.lectures import transcript
from tests.support.harness import line


def dates(campus):
    return [f"{term.starts_on} {term.ends_on}" for term in all_terms(campus.db)]


def test_terms_repeat_what_staff_have_set(study, campus):
    assert dates(campus) == ["2026-10-01 2027-02-15", "2027-04-01 2027-07-31"]
    for id, starts_on, ends_on in ((1, "2026-09-01", "2027-01-20"), (2, "2027-02-01", "2027-06-10")):
        study.analyst.post(f"/staff/evaluation/terms/{id}", name="Mine", starts_on=starts_on, ends_on=ends_on)
    study.skip(300)
    assert dates(campus)[2:] == ["2027-09-01 2028-01-20", "2028-02-01 2028-06-10"]


@pytest.mark.parametrize(
    ("starts_on", "ends_on", "cause"),
    [
        ("2026-10-01", "2027-04-01", "overlaps with Apr 2027"),
        ("2026-10-01", "2026-09-01", "must end after it starts"),
        ("soon", "2027-01-01", "is not a date"),
        ("9999-01-01", "9999-02-01", "20 years away"),
    ],
)
def test_bad_terms_are_refused(study, starts_on, ends_on, cause):
    assert cause in study.analyst.post("/staff/evaluation/terms/1", starts_on=starts_on, ends_on=ends_on).text


def test_terms_are_compared_and_keep_their_figures(study, course):
    for count in (6, 7):
        study.lecture(course).visits(count)
        study.skip(100)
    assert study.column("terms") == {"Oct 2026 – Feb 2027": "6", "Apr 2027 – Jul 2027": "7"}
    assert study.summary()["Visits"] == "7" and "Jan 4" in study.page("?term=1")
    assert "has figures" in study.analyst.post("/staff/evaluation/terms/1/delete").text


@pytest.mark.parametrize("query", ["?of=course:9", "?of=user:1", "?term=99", "?of=lang:'", "/tables/nothing"])
def test_only_the_fixed_breakdowns_exist(study, query):
    assert study.analyst.get(f"/staff/evaluation{query}").status_code == 404


def test_flagged_text_follows_the_courses_access_rule(study, course, campus):
    lecture = study.lecture(course, keep_text=True)
    lecture.end()
    transcript.keep_lines(campus.db, lecture.id, [line(0, "The radiant."), line(1, "The hessian.")])
    for id, count in ((0, 7), (1, 2)):
        insert(campus.db, "flags", lecture_id=lecture.id, line_id=id, lang="en", count=count)
    assert study.rows("flagged") == []
    study.skip()
    assert [row["Flags"] for row in study.rows("flagged")] == ["7", ""] and "radiant" not in study.page()
    study.analyst = campus.person("admin", "administrator")
    assert "The radiant." in study.page() and "The radiant." in study.page(f"?of=course:{course.id}")
