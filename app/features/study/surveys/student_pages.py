"""Answering: the exit poll in the live page, and questionnaires on a page of their own."""

import re
import secrets
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from limits import parse

from app.campus.access import may_read, readable_course
from app.campus.courses import get_course
from app.core.context import db, now
from app.core.i18n import _
from app.core.pages import found
from app.core.security import limiter, visitor_key
from app.features.study.counting import OPEN_AFTER_END_S, counting
from app.features.study.surveys import offers
from app.features.study.surveys.answers import Setting, add_to_pool, read_answers
from app.features.study.surveys.store import Survey, questions_of, survey_where
from app.features.study.surveys.translated_questions import translated_questions
from app.features.study.terms import DAY, day_of, midnight, successor
from app.features.study.visits import RANDOM_ID, Visit, Watch
from app.live.rules import LONGEST_LECTURE_S
from engine.errors import AudimaxError

blueprint = Blueprint("answering", __name__)
limiter.limit("6000/minute")(blueprint)

ANSWERS = parse("1500/hour")
"""From one address, to one survey in one lecture or by its link."""
MOST_REMEMBERED = 20


@blueprint.post("/c/<int:course_id>/lectures/<int:lecture_id>/poll")
def poll(course_id: int, lecture_id: int) -> dict[str, Any]:
    """The surveys that follow this lecture. A POST, so that the visit's id is in no address."""
    watch, visit = _visit(course_id, lecture_id)
    surveys = []
    for survey in offers.after_lecture(watch):
        questions, glossed = (
            questions_of(db(), survey.id),
            survey.kind == "content" and visit.view != "transcript",
        )
        translations = {
            q.id: translated_questions().of(q, course_id, visit.lang) for q in questions if glossed
        }
        html = render_template(
            "study/surveys/poll.html",
            survey=survey,
            questions=questions,
            glosses=translations,
            lang=visit.lang,
        )
        surveys.append({"id": survey.id, "kind": survey.kind, "html": html})
    return {"surveys": surveys}


@blueprint.post("/c/<int:course_id>/lectures/<int:lecture_id>/poll/<int:survey_id>")
def answer_poll(course_id: int, lecture_id: int, survey_id: int) -> dict[str, Any]:
    watch, visit = _visit(course_id, lecture_id)
    survey = _still_open(
        survey_where(db(), "id = ? AND (kind = 'poll' OR lecture_id = ?)", survey_id, lecture_id)
    )
    answers = read_answers(db(), survey, request.form)
    _limit(survey, lecture_id)
    setting = Setting(watch.conditions.setup, course_id, watch.hall_id, visit.delay_band, visit.lang)
    # A midnight, so that a receipt does not tell when it was given.
    expires_at = midnight(day_of(watch.started_at + LONGEST_LECTURE_S + OPEN_AFTER_END_S) + DAY)
    receipt = f"{lecture_id} {request.form['visit']}"
    add_to_pool(db(), survey, offers.present_term().id, setting, answers, receipt, expires_at)
    return {}


@blueprint.route("/s/<code>", methods=["GET", "POST"])
def questionnaire(code: str) -> ResponseReturnValue:
    survey, term = (
        found(survey_where(db(), "code = ? AND kind = 'questionnaire'", code)),
        offers.present_term(),
    )
    mark, answered = f"{survey.id}.{term.id}", session.get("answered", [])
    course = get_course(db(), min(abs(request.args.get("course", 0, int)), 2**62))
    course = course if course and may_read(course) else None
    receipt, error = request.form.get("receipt", ""), None
    if request.method == "POST" and mark not in answered:
        try:
            answers = read_answers(db(), _still_open(survey), request.form)
            if not re.match(RANDOM_ID, receipt):
                abort(400)
            _limit(survey)
            expires_at = midnight((successor(db(), term) or term).starts_on)
            add_to_pool(
                db(),
                survey,
                term.id,
                Setting(course=course.id if course else None),
                answers,
                receipt,
                expires_at,
            )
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


def _visit(course_id: int, lecture_id: int) -> tuple[Watch, Visit]:
    readable_course(course_id)
    watch = counting().watch_of(course_id, lecture_id)
    visit = watch and counting().visit_of(watch, request.form.get("visit", ""))
    if not (watch and visit):
        raise AudimaxError(_("This survey is closed."))
    return watch, visit


def _still_open(survey: Survey | None) -> Survey:
    if not (survey and survey.is_open(now())):
        raise AudimaxError(_("This survey is closed."))
    return survey


def _limit(survey: Survey, lecture_id: int = 0) -> None:
    if not limiter.limiter.hit(ANSWERS, "answer", f"{survey.id} {lecture_id}", visitor_key()):
        raise AudimaxError(_("Too many answers have come from your network. Try again in an hour."))
