"""A week is closed in steps, with everything else going on, and a crash at any of them does no harm."""

import gevent
import pytest

from app.features.study import closing, totals, usage
from app.features.study.surveys import releasing
from tests.study.studying import DAY, Study
from tests.support.harness import Campus


class Crash(BaseException):
    pass


@pytest.fixture
def due(study, course, campus, monkeypatch):
    """Seven visits and polls, in a week that the next tick closes."""
    monkeypatch.setattr(totals, "ROWS_AT_ONCE", 10)
    study.lecture(course).rate("other", *[4] * 7)
    study.skip(1)
    campus.clock.now += 7 * DAY


@pytest.mark.parametrize("module", [usage, totals, releasing])
def test_a_crash_in_the_middle_loses_and_repeats_nothing(due, campus, monkeypatch, module):
    def crash():
        raise Crash

    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(module, "let_captions_pass", crash)
        campus.call(closing.close_if_due)
    assert campus.db["study_additions"].count
    study = Study(Campus(campus.data, campus.clock), None)
    assert (study.summary()["Visits"], study.summary()["Exit polls"]) == ("7", "7")
    assert study.column("ratings-1", "Everyone: n").popitem()[1] == "7"


def test_an_answer_that_comes_during_a_release_is_not_lost(study, campus, monkeypatch):
    for _ in range(5):
        study.fill_in("other")
    send, sending, off_loop = study.open_form(), [], releasing.off_loop

    def slowly(*work):
        campus.db.execute("UPDATE surveys SET closes_at = NULL")
        sending.append(gevent.spawn(send, level=1))
        gevent.sleep(0)
        return off_loop(*work)

    monkeypatch.setattr(releasing, "off_loop", slowly)
    study.analyst.post("/staff/surveys/2/close")
    assert sending[0].get().status_code == 303
    assert campus.db.execute("SELECT n FROM survey_pools").fetchall() == [(1,)]


def test_a_course_that_is_deleted_meanwhile_is_named_nowhere(due, study, campus, monkeypatch):
    monkeypatch.setattr(usage, "let_captions_pass", lambda: campus.db.execute("DELETE FROM courses"))
    campus.wait(1)
    assert campus.db["study_totals"].count and not campus.db["study_totals"].count_where("course_id")
