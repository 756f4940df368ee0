"""Answering: the exit poll in the live page, and questionnaires on a page of their own."""

import re
import secrets
from datetime import date
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from limits import parse
from msgspec import Struct

from app.campus.access import may_read, readable_course
from app.campus.courses import get_course
from app.core.context import db, now
from app.core.forms import read_form
from app.core.i18n import _
from app.core.pages import found
from app.core.security import limiter, visitor_key
from app.features.study.counting import OPEN_AFTER_END_S, counting
from app.features.study.surveys import timing
from app.features.study.surveys.answers import Setting, add_to_pool, read_answers
from app.features.study.surveys.store import Survey, questions_of, survey_where
from app.features.study.surveys.translated_questions import translated_questions
from app.features.study.terms import DAY, day_of, midnight, present_term, successor
from app.features.study.totals import release_lock
from app.features.study.visits import RANDOM_ID, OpenLecture, Visit
from app.live.rules import LONGEST_LECTURE_S
from engine.errors import AudimaxError

blueprint = Blueprint("answering", __name__)
limiter.limit("6000/minute")(blueprint)

ANSWERS = parse("1500/hour")
"""From one address, to one survey in one lecture or by its link."""
MOST_REMEMBERED = 20


class Submission(Struct):
    """What makes answers count once: an exit poll's visit, or a questionnaire's receipt."""

    visit: str = ""
    receipt: str = ""


@blueprint.post("/c/<int:course_id>/lectures/<int:lecture_id>/poll")
def poll(course_id: int, lecture_id: int) -> dict[str, Any]:
    """The surveys that follow this lecture. A POST, so that the visit's id is in no address."""
    lecture, visit, _visit_id = _visit(course_id, lecture_id)
    surveys = []
    for survey in timing.after_lecture(lecture):
        questions = questions_of(db(), survey.id)
        translated = questions if survey.kind == "content" and visit.view != "transcript" else []
        html = render_template(
            "study/surveys/poll.html",
            survey=survey,
            questions=questions,
            translations=translated_questions().of(translated, course_id, visit.lang),
            lang=visit.lang,
        )
        surveys.append({"id": survey.id, "kind": survey.kind, "html": html})
    return {"surveys": surveys}


@blueprint.post("/c/<int:course_id>/lectures/<int:lecture_id>/poll/<int:survey_id>")
def answer_poll(course_id: int, lecture_id: int, survey_id: int) -> dict[str, Any]:
    lecture, visit, visit_id = _visit(course_id, lecture_id)
    survey = survey_where(db(), "id = ? AND (kind = 'poll' OR lecture_id = ?)", survey_id, lecture_id)
    setting = Setting(lecture.conditions.setup, course_id, lecture.hall_id, visit.delay_band, visit.lang)
    last_day = day_of(lecture.started_at + LONGEST_LECTURE_S + OPEN_AFTER_END_S)
    _take_answers(survey, setting, f"{lecture_id} {visit_id}", last_day + DAY, lecture_id)
    return {}


@blueprint.route("/s/<code>", methods=["GET", "POST"])
def questionnaire(code: str) -> ResponseReturnValue:
    survey, term = found(survey_where(db(), "code = ? AND kind = 'questionnaire'", code)), present_term()
    mark, answered = f"{survey.id}.{term.id}", session.get("answered", [])
    course = get_course(db(), min(abs(request.args.get("course", 0, int)), 2**62))
    course = course if course and may_read(course) else None
    receipt, error = read_form(Submission).receipt, None
    if request.method == "POST" and mark not in answered:
        if not re.match(RANDOM_ID, receipt):
            abort(400)
        try:
            setting = Setting(course=course.id if course else None)
            _take_answers(survey, setting, receipt, (successor(db(), term) or term).starts_on)
        except AudimaxError as refusal:
            error = str(refusal)  # shown above the form as it was filled in
        else:
            session["answered"] = [*answered[-MOST_REMEMBERED:], mark]
            return redirect(url_for(".questionnaire", code=code), 303)
    html = render_template(
        "study/surveys/questionnaire.html",
        survey=survey,
        questions=questions_of(db(), survey.id),
        course=course,
        state="answered" if mark in answered else "open" if survey.is_open(now()) or error else "closed",
        receipt=receipt or secrets.token_hex(16),
        error=error,
    )
    return html, 400 if error else 200


def _visit(course_id: int, lecture_id: int) -> tuple[OpenLecture, Visit, str]:
    readable_course(course_id)
    lecture, visit_id = counting().open_lecture(course_id, lecture_id), read_form(Submission).visit
    if not (lecture and (visit := lecture.visit(visit_id))):
        raise AudimaxError(_("This survey is closed."))
    return lecture, visit, visit_id


def _take_answers(
    survey: Survey | None, setting: Setting, receipt: str, expires_on: date, lecture_id: int = 0
) -> None:
    """The receipt expires at a midnight, so that it does not tell when it was given."""
    if not (survey and survey.is_open(now())):
        raise AudimaxError(_("This survey is closed."))
    answers = read_answers(db(), survey)
    if not limiter.limiter.hit(ANSWERS, "answer", f"{survey.id} {lecture_id}", visitor_key()):
        raise AudimaxError(_("Too many answers have come from your network. Try again in an hour."))
    with release_lock:
        add_to_pool(db(), survey, present_term().id, setting, answers, receipt, midnight(expires_on))
