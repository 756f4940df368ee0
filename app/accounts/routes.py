"""Signing in and out, and the one-time link that creates the first administrator."""

import hmac

from flask import Blueprint, abort, current_app, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_login import login_user

from app.accounts import users
from app.accounts.roles import TEACHING
from app.context import db
from app.i18n import _
from app.pages import local_path
from app.security import limiter, visitor_key
from engine.errors import AudimaxError

blueprint = Blueprint("accounts", __name__)


def setup_path() -> str | None:
    """Where the first administrator is created, as long as there is none."""
    return None if users.has_administrator(db()) else f"/setup/{current_app.config['SETUP_TOKEN']}"


def begin_session(user: users.User, lasting: bool = False) -> ResponseReturnValue:
    session.clear()
    session.permanent = lasting
    login_user(user)
    home = url_for("teach.home") if user.role in TEACHING else "/"
    return redirect(local_path(request.args.get("next"), home), 303)


@blueprint.route("/setup/<token>", methods=["GET", "POST"])
def setup(token: str) -> ResponseReturnValue:
    if (
        not hmac.compare_digest(token.encode(), current_app.config["SETUP_TOKEN"].encode())
        or not setup_path()
    ):
        abort(404)
    if request.method == "GET":
        return render_template("accounts/setup.html")
    try:
        password_hash = users.hash_password(request.form["password"])
        if not setup_path():  # somebody else finished while the password was hashed
            abort(404)
        user = users.create_user(
            db(), request.form["email"], request.form["name"], "administrator", password_hash
        )
    except AudimaxError as error:
        return render_template("accounts/setup.html", error=str(error)), 400
    return begin_session(user)


def _account_key() -> str:
    return f"{visitor_key()} {hash(request.form.get('email', '').strip().lower())}"


@blueprint.route("/sign-in", methods=["GET", "POST"])
@limiter.limit("60/minute", methods=["POST"])
@limiter.limit("10/minute", key_func=_account_key, methods=["POST"])
def sign_in() -> ResponseReturnValue:
    if request.method == "GET":
        return render_template("accounts/sign_in.html")
    user = users.authenticate(db(), request.form["email"], request.form["password"])
    if user is None:
        return render_template("accounts/sign_in.html", error=_("The address or the password is wrong.")), 401
    return begin_session(user, lasting="lasting" in request.form)


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    session.clear()
    return redirect("/", 303)
