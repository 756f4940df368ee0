"""The chat as the course's team runs it."""

from typing import Literal

from flask import Blueprint, Response, flash, jsonify, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from msgspec import Struct

from app.campus.access import managed_course, standing, team_course
from app.campus.accounts.roles import acting_user
from app.core.forms import read_form
from app.core.i18n import _
from app.features.classroom import messages
from app.features.classroom.chat import chat
from app.features.classroom.chat_pages import add_message, change_message, listing, message_of

blueprint = Blueprint("moderation", __name__, url_prefix="/teach/<int:course_id>/chat")

ACTIONS: dict[str, dict[str, object]] = {
    "show": {"state": "shown"},
    "hide": {"state": "hidden"},
    "answered": {"answered": True},
    "reopen": {"answered": False},
}


class ActionForm(Struct):
    action: Literal["show", "hide", "answered", "reopen", "delete"]


class ModeForm(Struct):
    mode: messages.Mode


@blueprint.get("")
def page(course_id: int) -> str:
    course = team_course(course_id)
    return render_template(
        "classroom/moderation.html",
        course=course,
        standing=standing(acting_user(), course_id),
        kept_days=messages.KEPT_DAYS,
    )


@blueprint.get("/messages")
def read(course_id: int) -> Response:
    return listing(team_course(course_id), team=True)


@blueprint.post("/messages")
def write(course_id: int) -> Response:
    course = team_course(course_id)
    return add_message(
        course, "assistant" if standing(acting_user(), course_id) == "assistant" else "lecturer"
    )


@blueprint.post("/messages/<int:message_id>")
def moderate(course_id: int, message_id: int) -> Response:
    course, action = team_course(course_id), read_form(ActionForm).action
    message = message_of(course, message_id, team=True)
    if action == "delete":
        messages.delete(course_id, message.id)
        chat().changed(course_id, [message.id])
    else:
        change_message(course, message, **ACTIONS[action])
    return jsonify({})


@blueprint.post("/mode")
def set_mode(course_id: int) -> Response:
    managed_course(course_id)
    mode = read_form(ModeForm).mode
    messages.set_mode(course_id, mode)
    chat().start_anew(course_id)
    return jsonify(mode=mode)


@blueprint.post("/clear")
def clear(course_id: int) -> ResponseReturnValue:
    messages.delete(managed_course(course_id).id)
    chat().start_anew(course_id)
    flash(_("All messages are deleted."))
    return redirect(url_for(".page", course_id=course_id), 303)
