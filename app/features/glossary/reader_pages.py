"""A course's terms for its students."""

from flask import Blueprint, Response, abort, jsonify, render_template, request

from app.campus.access import readable_course
from app.campus.terms import store
from app.core.context import db, service
from app.core.engine_state import engine_state
from app.core.security import limiter
from app.features.glossary.suggestions import Suggestions
from app.live.streams import current_glossary
from engine.glossary import ENDINGS, spellings

blueprint = Blueprint("terms", __name__, url_prefix="/c/<int:course_id>/terms")


@blueprint.get("")
@limiter.limit("6000/minute")
def listing(course_id: int) -> str:
    course = readable_course(course_id)
    glossary = sorted(store.course_glossary(db(), course_id), key=lambda term: term.text.casefold())
    starter = store.uses_starter(db(), course_id)
    return render_template("glossary/terms.html", course=course, glossary=glossary, starter=starter)


@blueprint.get("/spellings")
def for_highlighting(course_id: int) -> Response:
    """Each term by language, `*` standing for every language."""
    readable_course(course_id)
    found = [
        {"*" if term.keep or lang is None else lang: text for lang, text in spellings(term).items()}
        for term in current_glossary(course_id)
    ]
    return jsonify(terms=found, endings=ENDINGS)


@blueprint.get("/suggestion")
def suggestion(course_id: int) -> Response:
    """Only for the course's own terms: this is no translation service."""
    readable_course(course_id)
    text, source, target = (request.args[name] for name in ("text", "from", "to"))
    listed = any(spellings(term).get(source) == text for term in current_glossary(course_id))
    if not listed or target not in engine_state().targets(source):
        abort(404)
    return jsonify(text=service(Suggestions).translate(text, source, target))
