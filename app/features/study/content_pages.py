"""A lecturer's content questions, which students get when the next lecture ends."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.campus.access import managed_course
from app.campus.courses import Course
from app.core.context import db, now
from app.core.database import update
from app.core.i18n import _
from app.core.pages import found
from app.features.study import totals
from app.features.study.counting import OPEN_AFTER_END_S
from app.features.study.rating_tables import content_results
from app.features.study.surveys import editing, store, timing
from app.features.study.surveys.store import Survey
from app.features.study.terms import all_terms
from app.lectures.records import get_lecture
from engine.errors import AudimaxError

blueprint = Blueprint("content", __name__, url_prefix="/teach/<int:course_id>/content-questions")

SHOWN_LECTURES = 60


@blueprint.route("", methods=["GET", "POST"])
def page(course_id: int) -> ResponseReturnValue:
    course, error = managed_course(course_id), None
    if request.method == "POST":
        try:
            _add(course)
            flash(_("Saved."))
            return redirect(url_for(".page", course_id=course_id), 303)
        except AudimaxError as refusal:
            error = str(refusal)
    figures = totals.Figures()
    with totals.release_lock:
        for term in all_terms(db()):
            figures.topics |= totals.whole(db(), term.id, f"course:{course_id}").topics
    asked = [
        (
            get_lecture(db(), survey.lecture_id or 0),
            survey.has_closed(now()),
            content_results(figures, questions),
        )
        for survey in store.surveys_where(db(), "course_id = ? AND lecture_id", course_id)[::-1][
            :SHOWN_LECTURES
        ]
        if (questions := store.questions_of(db(), survey.id))
    ]
    waiting = _waiting(course_id)
    html = render_template(
        "study/surveys/content.html",
        course=course,
        waiting=store.questions_of(db(), waiting.id) if waiting else [],
        asked=asked,
        questionnaire=timing.term_questionnaire(),
        most=store.MOST_QUESTIONS["content"],
        options=editing.MOST_OPTIONS["content"],
        minutes=OPEN_AFTER_END_S // 60,
        error=error,
    )
    return html, 400 if error else 200


@blueprint.post("/<int:question_id>/remove")
def remove(course_id: int, question_id: int) -> ResponseReturnValue:
    waiting = _waiting(managed_course(course_id).id)
    sql = "DELETE FROM survey_questions WHERE id = ? AND survey_id = ?"
    if not waiting or not db().execute(sql, [question_id, waiting.id]).rowcount:
        raise AudimaxError(_("This question has been asked or removed already."))
    if not store.questions_of(db(), waiting.id):
        db().execute("DELETE FROM surveys WHERE id = ?", [waiting.id])
    return redirect(url_for(".page", course_id=course_id), 303)


def _waiting(course_id: int) -> Survey | None:
    return store.survey_where(db(), "course_id = ? AND lecture_id IS NULL", course_id)


def _add(course: Course) -> None:
    question = editing.typed_content_question(course.lang)
    with db().atomic():
        if not _waiting(course.id):
            update(db(), "surveys", store.create_survey(db(), "content", {}, course.id), opens_at=now())
        store.add_question(db(), found(_waiting(course.id)), question)
