"""Guards for pages that need an account."""

import functools
from collections.abc import Callable
from typing import ParamSpec

from flask import abort, redirect, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user
from werkzeug.wrappers import Response

from app.accounts.users import Role, User

P = ParamSpec("P")

TEACHING: tuple[Role, ...] = ("administrator", "lecturer")
EVERY_ROLE: tuple[Role, ...] = (*TEACHING, "analyst")


def signed_in_user() -> User | None:
    user = current_user._get_current_object()
    return user if isinstance(user, User) else None


def acting_user() -> User:
    """For views behind `roles_required`."""
    return signed_in_user() or abort(403)


def is_campus_member() -> bool:
    """Students who pass the campus's sign-in get this one flag in their session, and no account."""
    return session.get("campus") is True or signed_in_user() is not None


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
