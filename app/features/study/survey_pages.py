"""Staff edit, preview and schedule the exit poll and the questionnaires."""

from typing import Literal

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from msgspec import Struct

from app.campus.accounts.roles import require_role
from app.campus.staff_pages import STAFF
from app.core.context import db, now
from app.core.database import update
from app.core.forms import read_form
from app.core.i18n import N_, _, local_time
from app.core.pages import found
from app.core.typed import typed_moment
from app.features.study.earlier import ITEMS
from app.features.study.surveys import editing, releasing, store, timing
from app.features.study.surveys.schema import to_json
from app.features.study.surveys.store import Question, Survey
from app.features.study.terms import present_term
from app.features.study.totals import release_lock
from engine.errors import AudimaxError

blueprint = Blueprint("surveys", __name__, url_prefix="/staff/surveys")
blueprint.before_request(lambda: require_role(*STAFF))

KINDS: dict[store.SurveyKind, str] = {"poll": N_("Exit poll"), "questionnaire": N_("Questionnaire")}
QUESTION_KINDS = {"scale": N_("Scale from 1 to 5"), "choice": N_("Choice"), "text": N_("Free text")}
MOST_SURVEYS = 200


class NewSurvey(Struct):
    kind: Literal["poll", "questionnaire"] | None = None
    copy: int | None = None


class Schedule(Struct):
    published: bool = False
    opens: str = ""
    closes: str = ""
    at_term_end: bool = False


@blueprint.context_processor
def shared() -> dict[str, object]:
    return {"kinds": KINDS, "question_kinds": QUESTION_KINDS, "now": now(), "local_time": local_time}


@blueprint.get("")
def index() -> str:
    surveys = store.staff_surveys(db())
    asked = store.newest_open([each for each in surveys if each.kind == "poll"], now())
    return render_template("study/surveys/index.html", listed=surveys, asked=asked)


@blueprint.post("")
def create() -> ResponseReturnValue:
    """Empty, or as a copy. Either is a draft."""
    if len(store.staff_surveys(db())) >= MOST_SURVEYS:
        raise AudimaxError(_("There may be %(count)s surveys at most.", count=MOST_SURVEYS))
    form = read_form(NewSurvey)
    original = None if form.copy is None else _survey(form.copy)
    kind = original.kind if original else form.kind or abort(400)
    with db().atomic():
        title = original.title if original else editing.typed_wording("title", _("Title"))
        survey = _survey(store.create_survey(db(), kind, title))
        for question in store.questions_of(db(), original.id) if original else ():
            store.add_question(db(), survey, question)
    return _saved(survey)


@blueprint.get("/<int:survey_id>")
def edit(survey_id: int) -> str:
    survey, term = _survey(survey_id), present_term()
    return render_template(
        "study/surveys/edit.html",
        survey=survey,
        questions=store.questions_of(db(), survey_id),
        most=store.MOST_QUESTIONS[survey.kind],
        answers=releasing.answers_at_least(db(), survey_id, term.id),
        term=term,
        days_before=timing.DAYS_BEFORE_TERM_END,
    )


@blueprint.post("/<int:survey_id>")
def schedule(survey_id: int) -> ResponseReturnValue:
    survey, form = _survey(survey_id), read_form(Schedule)
    opens_at, closes_at = (typed_moment(text) if text else None for text in (form.opens, form.closes))
    # One that was closed within its first minute comes back from the form with two equal times.
    if closes_at and opens_at and (closes_at < opens_at or closes_at == opens_at > now()):
        raise AudimaxError(_("A survey must close after it opens."))
    if not form.published:
        opens_at = None
    elif opens_at is None:  # as it stands, or from now on
        opens_at = 0 if survey.opens_at == 0 else int(now())
    title = to_json(editing.typed_wording("title", _("Title")))
    update(
        db(),
        "surveys",
        survey_id,
        title=title,
        opens_at=opens_at,
        closes_at=closes_at,
        at_term_end=form.at_term_end,
    )
    releasing.release_closed_surveys(db(), now())
    return _saved(survey)


@blueprint.post("/<int:survey_id>/close")
def close(survey_id: int) -> ResponseReturnValue:
    if (survey := _survey(survey_id)).is_open(now()):
        update(db(), "surveys", survey_id, closes_at=int(now()))
    releasing.release_closed_surveys(db(), now())
    return _saved(survey)


@blueprint.post("/<int:survey_id>/delete")
def delete(survey_id: int) -> ResponseReturnValue:
    sql = """SELECT 1 FROM survey_pools WHERE survey_id = ?1 UNION ALL SELECT 1 FROM study_totals
             WHERE term_id IN (SELECT id FROM study_terms) AND (scope, dimension, value) = ('', '', '')
             AND topic = 'survey:' || ?1"""
    with release_lock:
        if db().execute(sql, [_survey(survey_id).id]).fetchone():
            raise AudimaxError(_("This survey has answers, so it stays. You can close it."))
        db().execute("DELETE FROM surveys WHERE id = ?", [survey_id])
    flash(_("Deleted."))
    return redirect(url_for(".index"), 303)


@blueprint.get("/<int:survey_id>/preview")
def preview(survey_id: int) -> str:
    survey = _survey(survey_id)
    page = "study/surveys/poll_preview.html" if survey.kind == "poll" else "study/surveys/questionnaire.html"
    return render_template(
        page, survey=survey, questions=store.questions_of(db(), survey_id), state="preview"
    )


@blueprint.get("/<int:survey_id>/poster")
def poster(survey_id: int) -> str:
    return render_template("study/surveys/poster.html", survey=_survey(survey_id))


@blueprint.route("/<int:survey_id>/questions/new", methods=["GET", "POST"])
@blueprint.route("/<int:survey_id>/questions/<int:question_id>", methods=["GET", "POST"])
def question(survey_id: int, question_id: int | None = None) -> ResponseReturnValue:
    survey, error = _survey(survey_id), None
    old = None if question_id is None else _question(survey, question_id)
    if request.method == "POST":
        try:
            new = editing.typed_question(survey)
            if old is None:
                store.add_question(db(), survey, new)
            elif store.edit_question(db(), old, new):
                flash(_("Answers to the earlier wording stay with it, and are shown apart."))
            return _saved(survey)
        except AudimaxError as refusal:
            error = str(refusal)
    values = _form_values(old or Question("scale", {}))
    html = render_template(
        "study/surveys/question.html", survey=survey, old=old, values=values, items=ITEMS, error=error
    )
    return html, 400 if error else 200


@blueprint.post("/<int:survey_id>/questions/<int:question_id>/up")
def move_up(survey_id: int, question_id: int) -> ResponseReturnValue:
    store.move_up(db(), _question(_survey(survey_id), question_id))
    return redirect(url_for(".edit", survey_id=survey_id, _anchor=f"question-{question_id}"), 303)


@blueprint.post("/<int:survey_id>/questions/<int:question_id>/remove")
def remove(survey_id: int, question_id: int) -> ResponseReturnValue:
    survey = _survey(survey_id)
    store.retire_question(db(), _question(survey, question_id))
    return _saved(survey)


def _survey(survey_id: int) -> Survey:
    return found(next((each for each in store.staff_surveys(db()) if each.id == survey_id), None))


def _question(survey: Survey, question_id: int) -> Question:
    return found(next((each for each in store.questions_of(db(), survey.id) if each.id == question_id), None))


def _form_values(question: Question) -> dict[str, str]:
    values = {"kind": question.kind, "section": question.section, "earlier": question.earlier}
    for lang, text in question.text.items():
        values |= {
            f"text_{lang}": text,
            f"options_{lang}": "\n".join(each[lang] for each in question.options),
        }
    return values


def _saved(survey: Survey) -> ResponseReturnValue:
    flash(_("Saved."))
    return redirect(url_for(".edit", survey_id=survey.id), 303)
