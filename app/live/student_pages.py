"""The pages that students open. None needs an account."""

from typing import Any

from flask import (
    Blueprint,
    abort,
    flash,
    redirect,
    render_template,
    request,
    session,
    url_for,
)
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from werkzeug.exceptions import HTTPException

from app.campus import access, codes, courses, halls
from app.campus.courses import Course
from app.core.context import db, now, service
from app.core.i18n import _, current_locale
from app.core.pages import error_headers, found, go_back, local_path, show_error
from app.core.security import limiter
from app.lectures.records import has_kept
from app.live import board
from app.live.sessions import sessions

blueprint = Blueprint("read", __name__)

VIEWS = ("projector", "overlay")
WEEK_ROWS = 200
MOST_ASKED = 50
HALL_LIST_FRESH_S = 2


class HallLists(dict[str, tuple[float, Markup]]):
    """The front page's list in each language, with the time at which it was made."""


@blueprint.get("/")
def front() -> str:
    mine = codes.remembered_courses()
    slots = {}
    for each in sessions().all_running():
        course = courses.get_course(db(), each.lecture.course_id)
        if course and (course in mine or (course.access == "public" and each.lecture.hall_id is None)):
            slots[course.id] = board.running_slot(each)
    for course in mine:
        if course.id not in slots and (slot := board.next_slot(course.id)):
            slots[course.id] = slot
    return render_template(
        "live/board.html" if "board" in request.args else "live/front.html",
        hall_list=_hall_list(may_be_stale="board" in request.args),
        mine=mine,
        with_archive={course.id for course in mine if has_kept(db(), course.id)},
        slots=slots,
        notices=[each for each in halls.current_notices(db(), now()) if each.hall_id is None],
        now=now(),
    )


def _hall_list(may_be_stale: bool) -> Markup:
    """Every open front page asks again and again, and all of them get the same list."""
    lists = service(HallLists)
    made_at, html = lists.get(current_locale(), (0, Markup()))
    if not may_be_stale or now() - made_at >= HALL_LIST_FRESH_S:
        rows = board.hall_rows(halls.all_halls(db()))
        html = Markup(render_template("live/hall_list.html", rows=rows, now=now()))
        lists[current_locale()] = now(), html
    return html


@blueprint.get("/h/<slug>")
def hall(slug: str) -> ResponseReturnValue:
    shown = found(halls.hall_by_slug(db(), slug))
    running = sessions().in_hall(shown.id)
    course = running and courses.get_course(db(), running.lecture.course_id)
    readable = (
        course if course and (access.may_read(course) or course.code in codes.remembered_codes()) else None
    )
    if readable and "board" not in request.args:
        return redirect(url_for(".course", course_id=readable.id))
    return render_template(
        "live/hall_board.html" if "board" in request.args else "live/hall.html",
        row=board.hall_rows([shown])[0],
        readable=readable,
        notices=[each for each in halls.current_notices(db(), now()) if each.hall_id is None],
        now=now(),
    )


@blueprint.get("/h/<slug>/poster")
@limiter.limit("6000/minute")
def poster(slug: str) -> str:
    return render_template("live/poster.html", hall=found(halls.hall_by_slug(db(), slug)))


@blueprint.get("/week")
@limiter.limit("6000/minute")
def week() -> str:
    search = request.args.get("q", "").strip()[:100]
    captioned, uncaptioned = board.week(search, True, WEEK_ROWS), board.week(search, False, WEEK_ROWS)
    others = {each.course_id: each for each in reversed(uncaptioned)}
    return render_template(
        "live/week.html",
        search=search,
        captioned=captioned,
        others=sorted(others.values(), key=lambda each: each.title),
        asked=session.get("asked", []),
        shortened=WEEK_ROWS in (len(captioned), len(uncaptioned)),
    )


@blueprint.post("/c/<int:course_id>/ask")
@limiter.limit("3000/minute")
def ask_for_captions(course_id: int) -> ResponseReturnValue:
    asked = session.get("asked", [])
    if found(courses.get_course(db(), course_id)).id not in asked:
        courses.count_request(db(), course_id)
        session["asked"] = [*asked[-MOST_ASKED:], course_id]
    flash(_("The lecturer will see that somebody asked, and not who."))
    return go_back()


@blueprint.get("/join")
@blueprint.get("/j/<code>")
def join(code: str | None = None) -> ResponseReturnValue:
    typed = code or request.args.get("code")
    if not typed:
        return render_template("campus/join.html")
    joined = codes.course_for_code(typed)
    if joined is None and _view():
        abort(404)
    if joined is None:
        return render_template(
            "campus/join.html", error=_("No course has this code. It may have been renewed.")
        ), 404
    return codes.remember_course(redirect(_destination(joined)), joined)


@blueprint.get("/c/<int:course_id>")
@blueprint.get("/c/<int:course_id>/<any(projector, overlay):view>")
def course(course_id: int, view: str | None = None) -> ResponseReturnValue:
    shown = found(courses.get_course(db(), course_id))
    # Whoever sets a projector up can pass the campus's sign-in there.
    may_sign_in = view == "projector" and shown.code in codes.remembered_codes()
    if view and not (may_sign_in or access.may_read(shown)):
        abort(403)
    access.readable_course(course_id)
    if view:
        return _display(shown)
    return render_template(
        "live/reader.html",
        course=shown,
        has_kept=has_kept(db(), course_id),
        remembered=shown.code in codes.remembered_codes(),
    )


@blueprint.post("/c/<int:course_id>/forget")
def forget(course_id: int) -> ResponseReturnValue:
    return codes.forget_course(redirect("/", 303), found(courses.get_course(db(), course_id)))


@blueprint.errorhandler(HTTPException)
def show_refusal(error: HTTPException) -> ResponseReturnValue:
    """A live stream or a hall's wall is no place for a form or an error page."""
    if _view() == "overlay" or (_view() and error.code in (403, 404)):
        return _display(None), error.code or 500, error_headers(error)
    return show_error(error)


def _view() -> str | None:
    view = (request.view_args or {}).get("view") or request.args.get("view")
    return view if view in VIEWS else None


def _display(shown: Course | None) -> str:
    course_id = (request.view_args or {}).get("course_id")
    return render_template(
        "live/display.html",
        course=shown,
        course_id=course_id,
        view=_view(),
        join_again=url_for(".join", next=request.full_path.rstrip("?") if course_id else None),
    )


def _destination(joined: Course) -> str:
    """The lecture that the link names, or the course's page that asked for the code, or else the captions."""
    if lecture_id := request.args.get("lecture", type=int):
        return url_for("archive.lecture", course_id=joined.id, lecture_id=lecture_id)
    wanted, home = local_path(request.args.get("next")), url_for(".course", course_id=joined.id)
    if wanted.startswith((f"{home}/", f"{home}?")):
        return wanted
    shown: dict[str, Any] = {name: request.args.get(name) for name in ("lang", "show")}
    return url_for(".course", course_id=joined.id, view=_view(), **shown)
