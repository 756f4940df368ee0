"""Guards for pages that need an account."""

import functools
from collections.abc import Callable
from typing import ParamSpec

from flask import abort, g, redirect, request, session, url_for
from flask.typing import ResponseReturnValue
from werkzeug.wrappers import Response

from app.campus.accounts import sign_ins
from app.campus.accounts.users import Role, User

P = ParamSpec("P")

TEACHING: tuple[Role, ...] = ("administrator", "lecturer")
EVERY_ROLE: tuple[Role, ...] = (*TEACHING, "analyst")


SIGN_IN = "_user_id"
"""The session's key for the token of a sign-in."""


def signed_in_user() -> User | None:
    token = session.get(SIGN_IN)
    if token != g.get("sign_in", (None,))[0]:  # a page asks many times
        g.sign_in = token, token and sign_ins.user_by_token(token)
    user: User | None = g.sign_in[1] if token else None
    return user


def acting_user() -> User:
    """For views behind `roles_required`."""
    return signed_in_user() or abort(403)


def to_sign_in() -> Response:
    return redirect(
        url_for("accounts.sign_in", next=request.full_path.rstrip("?") if request.method == "GET" else None)
    )


def require_role(*roles: Role) -> None:
    user = signed_in_user()
    if user is None:
        abort(to_sign_in())
    if user.role not in roles:
        abort(403)


def roles_required(
    *roles: Role,
) -> Callable[[Callable[P, ResponseReturnValue]], Callable[P, ResponseReturnValue]]:
    def guard(view: Callable[P, ResponseReturnValue]) -> Callable[P, ResponseReturnValue]:
        @functools.wraps(view)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> ResponseReturnValue:
            require_role(*roles)
            return view(*args, **kwargs)

        return guarded

    return guard
