"""What waits for a course's team, for the cards and banners on other features' pages."""

from msgspec import Struct

from app.campus.accounts.roles import signed_in_user
from app.core.context import db
from app.features.editing import cut_requests, flags
from app.features.editing.access import may_correct, may_cut
from app.lectures.records import Lecture, kept_lectures
from app.live.sessions import sessions


class Row(Struct, frozen=True):
    lecture: Lecture
    flagged: int
    requests: int


def editable_lectures(course_id: int) -> list[Row]:
    """Newest first."""
    lectures = {each.id: each for each in kept_lectures(db(), course_id)}
    if session := sessions().latest(course_id):
        lectures[session.lecture.id] = session.lecture
    newest_first = sorted(lectures.values(), key=lambda each: (each.started_at, each.id), reverse=True)
    return [row for each in newest_first if (row := editable(each))]


def editable(lecture: Lecture) -> Row | None:
    user = signed_in_user()
    if not may_correct(user, lecture):
        return None
    requests = cut_requests.open_requests(lecture.id) if may_cut(user, lecture) else []
    has_text = lecture.keep_text or sessions().get(lecture.id)
    return Row(lecture, flags.open_count(lecture.id) if has_text else 0, len(requests))


def latest(course_id: int) -> Row | None:
    """The lecture that is in the live log."""
    session = sessions().latest(course_id)
    return editable(session.lecture) if session else None


def requests_waiting() -> list[cut_requests.Waiting]:
    user = signed_in_user()
    return cut_requests.waiting_for(user) if user else []
