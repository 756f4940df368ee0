"""Each browser in which somebody is signed in. The server knows them all, so that it can end any."""

import time

from msgspec import Struct
from msgspec.structs import asdict, replace

from app.campus.accounts.users import User, get_user, hash_secret, new_token
from app.core.context import db, service
from app.core.database import fetch_one, insert, update
from app.core.deferred_writes import writes

MOST_FOR_A_USER = 100
"""Browsers that were simply closed leave theirs behind. The oldest go."""


class SignIn(Struct, frozen=True):
    id: int
    user_id: int
    token_hash: str


class Unstored(dict[int, SignIn]):
    """Staff must be able to sign in while the disk is full."""


def begin(user: User) -> str:
    """Returns the token for the cookie."""
    token = new_token()
    sign_in = SignIn(time.time_ns() // 1000, user.id, hash_secret(token))
    service(Unstored)[sign_in.id] = sign_in

    def store() -> None:
        oldest = "SELECT id FROM sign_ins WHERE user_id = ? ORDER BY id DESC LIMIT -1 OFFSET ?"
        with db().atomic():
            insert(db(), "sign_ins", **asdict(sign_in))
            db().execute(f"DELETE FROM sign_ins WHERE id IN ({oldest})", [user.id, MOST_FOR_A_USER])
        del service(Unstored)[sign_in.id]

    writes().write(("sign-in", sign_in.id), store)
    return token


def renew(sign_in_id: int) -> str:
    """A copy of the old cookie is worthless, while the browser's open pages go on."""
    token = new_token()
    update(db(), "sign_ins", sign_in_id, token_hash=hash_secret(token))
    return token


def end(sign_in_id: int) -> None:
    service(Unstored).pop(sign_in_id, None)
    sql = "DELETE FROM sign_ins WHERE id = ?"
    writes().write(("sign-in", sign_in_id), lambda: db().execute(sql, [sign_in_id]))


def user_by_token(token: str) -> User | None:
    return _user_by("token_hash", hash_secret(token))


def user_by_sign_in(sign_in_id: int) -> User | None:
    return _user_by("id", sign_in_id) if sign_in_id else None


def _user_by(column: str, value: object) -> User | None:
    unstored = (each for each in service(Unstored).values() if getattr(each, column) == value)
    sign_in = fetch_one(db(), SignIn, f"SELECT * FROM sign_ins WHERE {column} = ?", [value]) or next(
        unstored, None
    )
    user = sign_in and get_user(db(), sign_in.user_id)
    return replace(user, sign_in=sign_in.id) if sign_in and user and user.active else None
