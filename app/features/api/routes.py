"""The routes that openapi.json describes. The course's code stands in for the reader's cookie."""

from pathlib import Path
from typing import Any

from flask import Blueprint, abort, make_response, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response

from app.campus import access, codes, courses, frame_passes
from app.campus.courses import Course
from app.core.context import db, settings
from app.core.engine_state import engine_state
from app.core.i18n import _, local_time
from app.core.pages import error_headers, found, public_url
from app.core.security import HEADERS, limiter
from app.lectures import downloads
from app.lectures.access import kept_lecture
from app.lectures.records import Lecture, kept_lectures, spoken_seconds
from app.lectures.translations import complete_languages, offered_languages
from app.live.sessions import sessions
from engine.errors import AudimaxError

blueprint = Blueprint("api", __name__, url_prefix="/api/v1")

OPENAPI = Path(__file__).with_name("openapi.json")

limit_requests = limiter.shared_limit("6000/minute", "api")


@blueprint.get("/openapi.json")
def openapi() -> Response:
    return send_file(OPENAPI)


@blueprint.get("/courses/<int:course_id>")
@limit_requests
def course(course_id: int) -> dict[str, Any]:
    shown, running = _readable(course_id), sessions().running(course_id)
    lang = running.stream.options.lang if running else shown.lang
    return {
        "id": shown.id,
        "title": shown.title,
        "lang": lang,
        "languages": sorted(engine_state().targets(lang)),
        "live": running is not None,
        "page_url": _page_url(shown),
        "frame_url": address(".frame", shown),
        "lectures_url": address(".lectures", shown),
    }


@blueprint.get("/courses/<int:course_id>/lectures")
@limit_requests
def lectures(course_id: int) -> dict[str, Any]:
    shown, seconds = _readable(course_id), spoken_seconds(db(), course_id)
    return {"lectures": [_summary(shown, each, seconds[each.id]) for each in kept_lectures(db(), course_id)]}


@blueprint.get("/courses/<int:course_id>/lectures/<int:lecture_id>")
@limit_requests
def lecture(course_id: int, lecture_id: int) -> dict[str, Any]:
    shown = _readable(course_id)
    kept = kept_lecture(shown, lecture_id)
    complete = complete_languages(kept) if kept.transcribed else ()
    tracks = [
        {
            "lang": lang,
            "ready": lang in complete,
            "url": address(".subtitles", shown, lecture_id=kept.id, kind="vtt", lang=lang),
        }
        for lang in (offered_languages(kept) if kept.keep_text else ())
    ]
    return _summary(shown, kept, spoken_seconds(db(), course_id)[kept.id]) | {"subtitles": tracks}


@blueprint.get("/courses/<int:course_id>/lectures/<int:lecture_id>/subtitles.<kind>")
@limit_requests
def subtitles(course_id: int, lecture_id: int, kind: str) -> Response:
    shown = _readable(course_id)
    return downloads.download(shown, kept_lecture(shown, lecture_id), kind, request.args.get("lang"))


@blueprint.get("/courses/<int:course_id>/frame")
@limit_requests
def frame(course_id: int) -> Response:
    """The one page that other sites may frame. It has no form, so there is no click to steal."""
    shown = courses.get_course(db(), course_id)
    refusal = _refusal(shown) if shown else _("This course does not exist any more.")
    opened = shown if shown and _has_code(shown) else None
    page = render_template(
        "api/frame.html",
        course=shown,
        refusal=refusal,
        frame_pass=frame_passes.pass_for(opened) if opened else "",
        page_url=_page_url(opened) if opened else url_for("read.course", course_id=course_id),
    )
    response = make_response(page, 404 if not shown else 403 if refusal else 200)
    if origins := settings().embed_origins.strip():
        policy = HEADERS["Content-Security-Policy"]
        allowing = policy.replace("frame-ancestors 'none'", f"frame-ancestors {origins}")
        response.headers["Content-Security-Policy"] = allowing
    return response


@blueprint.after_request
def allow_platforms(response: Response) -> Response:
    """Their pages may read answers, as a video's `track` must, but never with the reader's cookies."""
    response.vary.add("Origin")
    if request.origin in settings().embed_origins.lower().split():
        response.access_control_allow_origin = request.origin
        response.headers["Access-Control-Expose-Headers"] = "Retry-After"
    return response


@blueprint.errorhandler(HTTPException)
def show_error(error: HTTPException) -> ResponseReturnValue:
    return {"error": error.description}, error.code or 500, error_headers(error)


@blueprint.errorhandler(AudimaxError)
def show_refusal(error: AudimaxError) -> ResponseReturnValue:
    return {"error": str(error)}, 400


def address(endpoint: str, course: Course, **values: Any) -> str:
    """With the code where the course needs one. Whoever may read such a course knows its code."""
    code = None if course.access == "public" else course.code
    return public_url(url_for(endpoint, course_id=course.id, **values, code=code))


def _readable(course_id: int) -> Course:
    shown = found(courses.get_course(db(), course_id))
    if refusal := _refusal(shown):
        abort(403, refusal)
    return shown


def _refusal(course: Course) -> str | None:
    has_code = _has_code(course)
    if access.may_read(course, access.visitor_of(course, course.code if has_code else None)):
        return None
    if has_code:
        return _("This course needs the campus’s sign-in.")
    return _("This needs the course’s code. It may have been renewed.")


def _has_code(course: Course) -> bool:
    return codes.course_for_code(request.args.get("code", "")) == course


def _page_url(course: Course, lecture_id: int | None = None) -> str:
    if course.access != "public":
        return public_url(url_for("read.join", code=course.code, lecture=lecture_id))
    endpoint = "archive.lecture" if lecture_id else "read.course"
    return public_url(url_for(endpoint, course_id=course.id, lecture_id=lecture_id))


def _summary(course: Course, lecture: Lecture, seconds: float | None) -> dict[str, Any]:
    return {
        "id": lecture.id,
        "title": lecture.title,
        "started_at": local_time(lecture.started_at).isoformat(timespec="seconds"),
        "seconds": seconds,
        "lang": lecture.lang,
        "origin": lecture.origin,
        "has_text": lecture.keep_text,
        "has_audio": lecture.keep_audio,
        "url": address(".lecture", course, lecture_id=lecture.id),
        "page_url": _page_url(course, lecture.id),
    }
