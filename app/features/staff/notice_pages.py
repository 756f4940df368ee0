"""Notices of outages, which students see on the front page and while they read."""

from flask import render_template
from flask.typing import ResponseReturnValue
from msgspec import Struct

from app.campus import halls
from app.campus.staff_pages import saved, section
from app.core.context import db, now
from app.core.forms import read_form
from app.core.i18n import local_time
from app.core.pages import found
from app.core.typed import typed_moment
from app.live import status

blueprint = section("notices")

USUAL_LENGTH_S = 4 * 3600


class NoticeForm(Struct):
    text: str
    hall: str
    start: str
    end: str


@blueprint.get("")
def index() -> str:
    return render_template(
        "staff/notices.html",
        notices=halls.open_notices(db(), now()),
        halls={hall.id: hall for hall in halls.all_halls(db())},
        start=local_time(now()),
        end=local_time(now() + USUAL_LENGTH_S),
        longest=halls.LONGEST_NOTICE,
    )


@blueprint.post("")
def create() -> ResponseReturnValue:
    form = read_form(NoticeForm)
    hall_id = found(halls.hall_by_slug(db(), form.hall)).id if form.hall else None
    halls.create_notice(db(), hall_id, form.text, typed_moment(form.start), typed_moment(form.end))
    return _announced()


@blueprint.post("/<int:notice_id>/delete")
def delete(notice_id: int) -> ResponseReturnValue:
    halls.delete_notice(db(), notice_id)
    return _announced()


def _announced() -> ResponseReturnValue:
    status.announce_to_all_readers()
    return saved()
