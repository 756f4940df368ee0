"""A course's terms for its students."""

from flask import Blueprint, Response, abort, current_app, jsonify, render_template, request

from app.context import db
from app.live.service import live
from app.materials import terms
from app.security import limiter
from app.timetable.access import readable_course
from engine.glossary import ENDINGS, Glossary, spellings

blueprint = Blueprint("terms", __name__, url_prefix="/c/<int:course_id>/terms")


@blueprint.get("")
@limiter.limit("6000/minute")
def listing(course_id: int) -> str:
    course = readable_course(course_id)
    glossary = sorted(terms.course_glossary(db(), course_id), key=lambda term: term.text.casefold())
    starter = terms.uses_starter(db(), course_id)
    return render_template("materials/terms.html", course=course, glossary=glossary, starter=starter)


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
    if not listed or target not in live().engine.targets(source):
        abort(404)
    return jsonify(text=current_app.extensions["term_suggestions"].translate(text, source, target))


def current_glossary(course_id: int) -> Glossary:
    """A hall full of readers asks at once, so a running lecture's copy is used."""
    session = live().running(course_id)
    return session.stream.options.glossary if session else terms.course_glossary(db(), course_id)
