"""What students' browsers report, and the page on which students read about it and opt out."""

import msgspec
from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from limits import parse

from app.campus.access import may_read
from app.campus.courses import get_course
from app.core.context import db, now
from app.core.forms import read_form
from app.core.i18n import _
from app.core.pages import COOKIE_SECONDS, found
from app.core.security import csrf, limiter, visitor_key
from app.features.study.counting import OPEN_AFTER_END_S, counting
from app.features.study.terms import day_of
from app.features.study.usage import ArchiveUse
from app.features.study.visits import Heartbeat, Visit, visit_key
from app.lectures.events import ArchiveUsed
from engine.errors import AudimaxError
from engine.languages import language_code

blueprint = Blueprint("counting", __name__)

OPT_OUT_COOKIE = "uncounted"
LARGEST_HEARTBEAT = 1024
NEW_VISITS = parse("6000/hour")
"""From one address, in one lecture."""
ARCHIVE_USES = parse("6000/hour")


class CountingChoice(msgspec.Struct):
    counted: str = "no"


def sends_privacy_control() -> bool:
    return request.headers.get("Sec-GPC") == "1"


def may_count() -> bool:
    return not sends_privacy_control() and OPT_OUT_COOKIE not in request.cookies


@blueprint.post("/c/<int:course_id>/visit")
@csrf.exempt  # type: ignore[untyped-decorator]  # a token would tie the visit to a session
def heartbeat(course_id: int) -> ResponseReturnValue:
    request.max_content_length = LARGEST_HEARTBEAT
    if not may_read(found(get_course(db(), course_id))):
        abort(403)
    if not may_count():
        return {"counted": False}
    try:
        beat = msgspec.json.decode(request.get_data(), type=Heartbeat)
        beat.lang = language_code(beat.lang)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, AudimaxError) as error:
        return {"error": str(error)}, 400
    if (lecture := counting().open_lecture(course_id, beat.lecture)) is None:
        return {"counted": False}
    if (visit := lecture.visit(beat.id)) is None:
        allowed = limiter.limiter.hit(NEW_VISITS, "visit", str(lecture.lecture_id), visitor_key())
        if not allowed or not counting().has_room(lecture):
            abort(429)
        visit = lecture.visits[visit_key(beat.id)] = Visit(beat.lang, beat.view)
    visit.update(beat, max((lecture.ended_at or now()) - lecture.started_at, 0))
    return {"counted": True, "now": now(), "next": counting().heartbeat_s}


def count_archive_use(used: ArchiveUsed) -> None:
    if may_count() and request.method != "HEAD" and limiter.limiter.hit(ARCHIVE_USES, "use", visitor_key()):
        counting().archive_use[ArchiveUse(day_of(now()), used.course_id, used.use, used.format)] += 1


@blueprint.get("/counted")
def explanation() -> str:
    return render_template(
        "study/counted.html",
        opted_out=OPT_OUT_COOKIE in request.cookies,
        minutes=OPEN_AFTER_END_S // 60,
    )


@blueprint.post("/counted")
def choose() -> ResponseReturnValue:
    response = redirect(url_for(".explanation"), 303)
    if read_form(CountingChoice).counted == "yes":
        response.delete_cookie(OPT_OUT_COOKIE)
    else:  # not HttpOnly: open pages see it, and send nothing more
        response.set_cookie(OPT_OUT_COOKIE, "1", COOKIE_SECONDS, secure=request.is_secure, samesite="Lax")
    flash(_("Saved."))
    return response
