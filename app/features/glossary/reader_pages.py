"""A course's terms for its students."""

from flask import Blueprint, Response, abort, jsonify, render_template, request

from app.campus.access import readable_course
from app.campus.terms import store
from app.core.context import db, service
from app.core.engine_state import engine_state
from app.core.security import limiter
from app.features.glossary.prepared import PreparedGlossaries
from app.features.glossary.suggestions import Suggestions

blueprint = Blueprint("terms", __name__, url_prefix="/c/<int:course_id>/terms")


@blueprint.get("")
@limiter.limit("6000/minute")
def listing(course_id: int) -> Response:
    course = readable_course(course_id)
    rows, starter = (
        service(PreparedGlossaries).of(course_id).table_rows(),
        store.uses_starter(db(), course_id),
    )
    page = render_template("glossary/terms.html", course=course, has_terms=bool(rows), starter=starter)
    # The rows may be a megabyte, which the template would copy and encode for each student.
    before, tag, after = page.encode().partition(b"<tbody>")
    return Response([before + tag, rows, after])


@blueprint.get("/spellings")
def for_highlighting(course_id: int) -> Response:
    readable_course(course_id)
    return Response(service(PreparedGlossaries).of(course_id).for_highlighting, mimetype="application/json")


@blueprint.get("/suggestion")
def suggestion(course_id: int) -> Response:
    """Only for the course's own terms: this is no translation service."""
    readable_course(course_id)
    text, source, target = (request.args[name] for name in ("text", "from", "to"))
    listed = (source, text) in service(PreparedGlossaries).of(course_id).spellings
    if not listed or target not in engine_state().targets(source):
        abort(404)
    return jsonify(text=service(Suggestions).translate(text, source, target))
