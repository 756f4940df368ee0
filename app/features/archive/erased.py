"""Tells a browser which of the text that it holds has been erased, also where it may no longer read."""

import re
from typing import Any

from flask import Blueprint, request

from app.campus.access import may_read
from app.campus.courses import get_course
from app.core.context import db
from app.core.i18n import _
from app.lectures.erasure import recorded_cuts
from app.lectures.records import get_lecture
from app.live.sessions import sessions
from engine.errors import AudimaxError

blueprint = Blueprint("erased", __name__)

MOST_LECTURES = 100
_ID_AND_START = re.compile(r"([0-9]{1,18})@(-?[0-9]{1,18}(?:\.[0-9]{1,18})?)")


@blueprint.get("/archive/erased")
def among() -> dict[str, Any]:
    """By id, for each of `lectures`: whether its text is `gone`, and its `cuts`. Never any text."""
    asked = request.args.get("lectures", "").split(",")
    named = [match for each in asked[:MOST_LECTURES] if (match := _ID_AND_START.fullmatch(each))]
    if len(named) < len(asked):
        raise AudimaxError(_("Name 1 to %(count)s lectures, each as ID@STARTED_AT.", count=MOST_LECTURES))
    return {match[1]: _erased(int(match[1]), float(match[2])) for match in named}


def _erased(lecture_id: int, started_at: float) -> dict[str, Any]:
    """Only its readers have been told a lecture's exact start. To anybody else, every lecture is gone."""
    lecture = get_lecture(db(), lecture_id)
    course = lecture and get_course(db(), lecture.course_id)
    has_text = lecture and (lecture.keep_text or sessions().get(lecture_id))
    if not (lecture and course and has_text and (lecture.started_at == started_at or may_read(course))):
        return {"gone": True, "cuts": []}
    cuts = recorded_cuts(db(), lecture_id)
    return {"gone": False, "cuts": [(cut.first_line, cut.last_line) for cut in cuts]}
