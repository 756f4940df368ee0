"""Signing in through the campus's OpenID Connect provider: the authorisation code flow with PKCE."""

import logging
from collections.abc import Mapping
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.flask_client import OAuth
from flask import Blueprint, Flask, abort, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from requests import RequestException

from app.campus.accounts import users
from app.campus.accounts.routes import begin_session
from app.core.context import db, provide, service, settings
from app.core.database import fetch_one
from app.core.i18n import _
from app.core.pages import local_path
from app.core.security import limiter
from engine.errors import AudimaxError

log = logging.getLogger(__name__)
blueprint = Blueprint("oidc", __name__, url_prefix="/sign-in/campus")
limiter.limit("6000/minute")(blueprint)

PROVIDER_TIMEOUT_S = 10


def install(app: Flask) -> None:
    app.register_blueprint(blueprint)
    issuer, secret = settings().oidc_issuer, settings().oidc_client_secret
    app.jinja_env.globals["has_oidc"] = bool(issuer)
    if issuer:
        provide(OAuth(app)).register(
            "campus",
            client_id=settings().oidc_client_id,
            client_secret=secret and secret.get_secret_value(),
            server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"code_challenge_method": "S256", "default_timeout": PROVIDER_TIMEOUT_S},
        )


@blueprint.get("/<any(student, staff):who>")
def start(who: str) -> ResponseReturnValue:
    session["oidc"] = who, local_path(request.args.get("next"), "")[:500]
    # The session's cookie must come back with the answer, so a guessed network address would not do.
    origin = str(settings().public_url or request.host_url).rstrip("/")
    scope = settings().oidc_scope if who == "staff" else "openid"
    response: ResponseReturnValue = _provider().authorize_redirect(origin + url_for(".finish"), scope=scope)
    return response


@blueprint.get("/callback")
def finish() -> ResponseReturnValue:
    token = _provider().authorize_access_token()
    who, target = session.pop("oidc", ("student", ""))
    claims = token.get("userinfo")  # the ID token's, once signature, issuer, audience and nonce are checked
    if not claims:
        raise AuthlibBaseError("missing_id_token")
    if who == "student":
        session["campus"] = True
        return redirect(target or "/", 303)
    if "userinfo_endpoint" in _provider().server_metadata:
        claims = {**claims, **_provider().userinfo(token=token)}
    try:
        return begin_session(_staff_member(claims), target)
    except AudimaxError as error:
        return _refuse(str(error), 403)


@blueprint.errorhandler(AuthlibBaseError)
def refused(error: AuthlibBaseError) -> ResponseReturnValue:
    if "error" in request.args:  # anybody can write a link with these, so they are not shown
        return _refuse(_("The campus did not sign you in."), 401)
    return _refuse(_("The campus’s answer was not accepted (%(cause)s). Try again.", cause=error.error), 401)


@blueprint.errorhandler(RequestException)
def unreachable(error: RequestException) -> ResponseReturnValue:
    log.warning("The OpenID provider cannot be reached: %s", error)
    return _refuse(_("The campus’s sign-in cannot be reached. Try again later."), 502)


def _provider() -> Any:
    return service(OAuth).campus if settings().oidc_issuer else abort(404)


def _refuse(cause: str, status: int) -> ResponseReturnValue:
    return render_template("campus/sign_in.html", error=cause), status


def _staff_member(claims: Mapping[str, Any]) -> users.User:
    """An address finds the account once. Then only the subject does, which nobody else ever gets."""
    identity = f"{claims['iss']} {claims['sub']}"
    user = fetch_one(db(), users.User, "SELECT * FROM users WHERE oidc_identity = ?", [identity])
    user = user or _by_address(claims)
    if not user.active:
        raise AudimaxError(_("Your account is disabled."))
    # An account that a timetable created knows only its address.
    name = str(claims.get("name") or user.name)[:200] if user.name == user.email else user.name
    users.link_identity(db(), user, identity, name)
    return user


def _by_address(claims: Mapping[str, Any]) -> users.User:
    email = str(claims.get("email") or "")
    verified = claims.get("email_verified", settings().oidc_trust_email)
    if not email or verified not in (True, "true"):
        raise AudimaxError(_("The campus has not confirmed your e-mail address, so no account can be found."))
    user = users.user_by_email(db(), email)
    if user is None and _is_lecturer(claims):
        return users.create_user(db(), email, str(claims.get("name") or email), "lecturer")
    if user is None:
        raise AudimaxError(_("%(email)s has no account here. An administrator can create one.", email=email))
    if user.oidc_identity:
        raise AudimaxError(
            _("%(email)s is linked to another campus account. An administrator can unlink it.", email=email)
        )
    return user


def _is_lecturer(claims: Mapping[str, Any]) -> bool:
    name, _equals, wanted = (settings().oidc_lecturer_claim or "").partition("=")
    held = claims.get(name)
    return bool(wanted) and wanted in (held if isinstance(held, list) else [held])
