"""Signing in and out, passwords, and the one-time link that creates the first administrator."""

import hmac

from flask import Blueprint, abort, current_app, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from msgspec import Struct

from app.campus.accounts import sign_ins, users
from app.campus.accounts.roles import (
    EVERY_ROLE,
    SIGN_IN,
    TEACHING,
    acting_user,
    roles_required,
    signed_in_user,
)
from app.core import submissions
from app.core.context import db, now
from app.core.forms import read_form
from app.core.i18n import _
from app.core.pages import found, local_path
from app.core.security import limiter, visitor_key
from engine.errors import AudimaxError

blueprint = Blueprint("accounts", __name__)
blueprint.record_once(lambda _state: submissions.identify_by(_rights))


class SignInForm(Struct):
    email: str
    password: str
    lasting: bool


class PasswordForm(Struct):
    password: str


class SetupForm(PasswordForm):
    name: str
    email: str


class PasswordChangeForm(PasswordForm):
    current: str


def setup_path() -> str | None:
    """Where the first administrator is created, as long as there is none."""
    return None if users.has_administrator(db()) else f"/setup/{current_app.config['SETUP_TOKEN']}"


def begin_session(user: users.User, target: str | None = None, lasting: bool = False) -> ResponseReturnValue:
    _end_session()
    session.permanent, session[SIGN_IN] = lasting, sign_ins.begin(user)
    home = url_for("teach.home") if user.role in TEACHING else url_for("staff.overview")
    return redirect(local_path(target, home), 303)


@blueprint.route("/setup/<token>", methods=["GET", "POST"])
def setup(token: str) -> ResponseReturnValue:
    if (
        not hmac.compare_digest(token.encode(), current_app.config["SETUP_TOKEN"].encode())
        or not setup_path()
    ):
        abort(404)
    if request.method == "GET":
        return render_template("campus/setup.html")
    form = read_form(SetupForm)
    password_hash = users.hash_password(form.password)
    if not setup_path():  # somebody else finished while the password was hashed
        abort(404)
    return begin_session(users.create_user(db(), form.email, form.name, "administrator", password_hash))


def _account_key() -> str:
    return f"{visitor_key()} {hash(read_form(SignInForm).email.strip().lower())}"


@blueprint.route("/sign-in", methods=["GET", "POST"])
@limiter.limit("60/minute", methods=["POST"])
@limiter.limit("10/minute", key_func=_account_key, methods=["POST"])
def sign_in() -> ResponseReturnValue:
    if request.method == "GET":
        return render_template("campus/sign_in.html")
    form = read_form(SignInForm)
    user = users.authenticate(db(), form.email, form.password)
    if user is None:
        return render_template("campus/sign_in.html", error=_("The address or the password is wrong.")), 401
    return begin_session(user, request.args.get("next"), form.lasting)


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    _end_session()
    return redirect("/", 303)


@blueprint.route("/password/<token>", methods=["GET", "POST"])
def choose_password(token: str) -> ResponseReturnValue:
    user = users.user_by_link(db(), token, now())
    if user is None:
        text = _("This link has been used or has expired. Ask an administrator for a new one.")
        return render_template("error.html", status=404, text=text), 404
    if request.method == "GET":
        return render_template("campus/password.html", user=user)
    password_hash = users.hash_password(read_form(PasswordForm).password)
    user = found(users.user_by_link(db(), token, now()))  # it may have been used while that was hashed
    users.set_password(db(), user, password_hash)
    return begin_session(user)


@blueprint.get("/account")
@roles_required(*EVERY_ROLE)
def account() -> str:
    return render_template("campus/account.html", role_name=users.ROLE_NAMES[acting_user().role])


@blueprint.post("/account/password")
@roles_required(*EVERY_ROLE)
@limiter.limit("10/minute", key_func=lambda: str(acting_user().id))
def change_password() -> ResponseReturnValue:
    form = read_form(PasswordChangeForm)
    user = users.authenticate(db(), acting_user().email, form.current)
    if user is None:
        raise AudimaxError(_("The current password is wrong."))
    users.set_password(db(), user, users.hash_password(form.password), acting_user().sign_in)
    return _stay_signed_in()


@blueprint.post("/account/sign-out-elsewhere")
@roles_required(*EVERY_ROLE)
def sign_out_elsewhere() -> ResponseReturnValue:
    users.sign_out_everywhere(db(), acting_user(), but=acting_user().sign_in)
    return _stay_signed_in()


def _stay_signed_in() -> ResponseReturnValue:
    session[SIGN_IN] = sign_ins.renew(acting_user().sign_in)
    flash(_("Saved. You are signed out on every other device."))
    return redirect(url_for(".account"), 303)


def _rights() -> tuple[int, users.Role] | None:
    """As they are now: `signed_in_user` answers as it did at the start of the request."""
    user = sign_ins.user_by_token(session[SIGN_IN]) if SIGN_IN in session else None
    return (user.sign_in, user.role) if user else None


def _end_session() -> None:
    if user := signed_in_user():
        sign_ins.end(user.sign_in)
    session.clear()
