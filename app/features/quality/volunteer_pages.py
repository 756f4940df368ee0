"""The page on which a volunteer rates, one item at a time. It needs the link, and no account."""

import hmac
import re
import secrets

from flask import Blueprint, abort, current_app, make_response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from msgspec import Struct

from app.core.context import db
from app.core.forms import read_form
from app.core.i18n import _
from app.core.security import limiter
from app.features.quality import tasks
from app.features.quality.tasks import TIE, Answers, Task
from engine.errors import AudimaxError

blueprint = Blueprint("rate", __name__, url_prefix="/rate/<token>")
limiter.limit("1200/minute")(blueprint)

COOKIE_SECONDS = 90 * 24 * 3600


class Rating(Struct):
    item: int = 0
    skip: bool = False
    score: int = -1
    adequacy: int = -1
    fluency: int = -1
    preference: int = -1


@blueprint.get("")
def page(token: str) -> ResponseReturnValue:
    """Everybody gets the items in one order, so that those who stop early still overlap."""
    task = _task(token)
    key = _key(task) or secrets.token_hex(16)
    ids, given = tasks.item_ids(db(), task), tasks.answers_by(db(), tasks.rater_id(db(), task, key))
    asked = request.args.get("item", 0, int)
    place = (
        ids.index(asked)
        if asked in given
        else next((n for n, each in enumerate(ids) if each not in given), len(ids))
    )
    item = tasks.get_item(db(), ids[place]) if place < len(ids) else None
    texts, answers = [], {}
    if item:
        texts = [item.text] if item.other is None else [item.text, item.other]
        texts = texts[::-1] if _is_swapped(key, item.id) else texts
        answers = _other_way(given.get(item.id, {}), key, item.id)
    html = render_template(
        "quality/rate.html",
        task=task,
        item=item,
        texts=texts,
        answers=answers,
        place=place,
        count=len(ids),
        previous=ids[place - 1] if place else None,
    )
    response = make_response(html)
    response.set_cookie(
        _cookie(task),
        key,
        COOKIE_SECONDS,
        path="/rate/",
        secure=request.is_secure,
        httponly=True,
        samesite="Lax",
    )
    return response


@blueprint.post("")
def answer(token: str) -> ResponseReturnValue:
    task, form = _task(token), read_form(Rating)
    key, item_id = _key(task), form.item
    if key is None:
        raise AudimaxError(_("This page needs its cookie, to remember how far you are."))
    questions = {} if form.skip else tasks.QUESTIONS[task.kind]
    answers = {question: getattr(form, question) for question in questions}
    if any(value not in questions[question] for question, value in answers.items()):
        raise AudimaxError(_("Answer every question, or skip the line."))
    if item_id in tasks.item_ids(db(), task):  # otherwise it was withdrawn while it was on the screen
        tasks.rate(db(), task, key, item_id, _other_way(answers, key, item_id))
    return redirect(url_for(".page", token=token), 303)


def _task(token: str) -> Task:
    if not (task := tasks.task_by_token(db(), token)):
        text = _("This rating task is closed, or the link is incomplete.")
        abort(make_response(render_template("error.html", status=404, text=text), 404))
    return task


def _cookie(task: Task) -> str:
    return f"rater-{task.id}"


def _key(task: Task) -> str | None:
    key = request.cookies.get(_cookie(task), "")
    return key if re.fullmatch("[0-9a-f]{32}", key) else None


def _is_swapped(key: str, item_id: int) -> bool:
    """Fixed for a rater and an item, and known to the server alone."""
    secret = current_app.config["SECRET_KEY"].encode()
    return hmac.digest(secret, f"sides {key} {item_id}".encode(), "sha256")[0] % 2 == 1


def _other_way(answers: Answers, key: str, item_id: int) -> Answers:
    """From a preferred side to the preferred system, and back."""
    if answers.get("preference", TIE) == TIE or not _is_swapped(key, item_id):
        return answers
    return {"preference": 1 - answers["preference"]}
