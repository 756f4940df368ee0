"""Proposed translations for the terms that lack one, which the lecturer approves in one pass."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from msgspec import Struct

from app.campus.access import team_course
from app.campus.terms import store
from app.core.context import db, let_captions_pass, service
from app.core.engine_state import engine_state
from app.core.events import publish
from app.core.forms import read_form
from app.core.i18n import language_name, ngettext
from app.features.glossary.suggestions import Suggestions
from engine.languages import language_code

blueprint = Blueprint("proposals", __name__, url_prefix="/teach/<int:course_id>/glossary/proposals")

PAGE = 300
PATIENCE_S = 3


class Approval(Struct):
    to: str
    id: list[int] = []
    translation: list[str] = []
    approved: list[int] = []
    more: bool = False


@blueprint.get("")
def page(course_id: int) -> str:
    course, engine = team_course(course_id), engine_state()
    offered = sorted({each for lang in course.expected for each in engine.targets(lang)}, key=language_name)
    target = language_code(request.args.get("to") or ("de" if course.lang == "en" else "en"))
    before = request.args.get("before", type=int)
    lacking = [
        entry
        for entry in sorted(store.entries(db(), course_id), key=lambda entry: -entry.id)
        if _lacks(entry, target)
        and target in engine.targets(entry.term.lang or "")
        and (before is None or entry.id < before)
    ]
    entries = lacking[:PAGE]
    terms = [(entry.term.text, str(entry.term.lang)) for entry in entries]
    proposed = service(Suggestions).translate_all(terms, target, PATIENCE_S)
    return render_template(
        "glossary/proposals.html",
        course=course,
        offered=offered,
        target=target,
        rows=list(zip(entries, proposed, strict=True)),
        missing=proposed.count(None),
        stuck=bool(engine.outage) or service(Suggestions).has_failed(target),
        more=len(lacking) > PAGE,
    )


@blueprint.post("")
def approve(course_id: int) -> ResponseReturnValue:
    team_course(course_id)
    form = read_form(Approval)
    target, ticked = language_code(form.to), set(form.approved)
    typed = {each: text for each, text in zip(form.id, form.translation, strict=False) if each in ticked}
    # What has got a translation meanwhile, in another tab, keeps it.
    terms = [
        store.typed_term(entry.term.text, entry.term.lang, {target: typed[entry.id]}, keep=False)
        for entry in store.entries(db(), course_id)
        if typed.get(entry.id, "").strip() and _lacks(entry, target)
    ]
    store.add(db(), course_id, terms)
    flash(ngettext("%(num)s translation is now fixed.", "%(num)s translations are now fixed.", len(terms)))
    let_captions_pass()
    publish(store.GlossaryChanged(course_id))
    if form.more and form.id:
        return redirect(url_for(".page", course_id=course_id, to=target, before=min(form.id)), 303)
    return redirect(url_for("glossary.page", course_id=course_id), 303)


def _lacks(entry: store.Entry, target: str) -> bool:
    return not (entry.term.keep or target in entry.term.translations)
