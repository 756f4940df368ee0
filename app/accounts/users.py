"""Accounts and their passwords."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Literal

from flask_login import UserMixin
from sqlite_utils import Database
from werkzeug.security import check_password_hash, generate_password_hash

from app.context import off_loop
from app.database import fetch_one, insert, update
from app.i18n import N_, _
from app.typed import typed_line
from engine.errors import AudimaxError

Role = Literal["administrator", "lecturer", "analyst"]

ROLE_NAMES: dict[Role, str] = {
    "lecturer": N_("Lecturer"),
    "analyst": N_("Analyst"),
    "administrator": N_("Administrator"),
}
SHORTEST_PASSWORD = 10
LINK_DAYS = 7


@dataclass(eq=False)
class User(UserMixin):  # type: ignore[misc]
    id: int
    email: str
    name: str
    role: Role
    password_hash: str | None
    session_token: str
    active: bool
    oidc_identity: str | None = None

    def get_id(self) -> str:
        return self.session_token


def get_user(db: Database, user_id: int) -> User | None:
    return fetch_one(db, User, "SELECT * FROM users WHERE id = ?", [user_id])


def user_by_email(db: Database, email: str) -> User | None:
    return fetch_one(db, User, "SELECT * FROM users WHERE email = ?", [email.strip()])


def user_by_session(db: Database, token: str) -> User | None:
    return fetch_one(db, User, "SELECT * FROM users WHERE session_token = ? AND active", [token])


def has_administrator(db: Database) -> bool:
    return db.execute("SELECT 1 FROM users WHERE role = 'administrator'").fetchone() is not None


def hash_password(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise AudimaxError(_("A password needs at least %(count)s characters.", count=SHORTEST_PASSWORD))
    return off_loop(generate_password_hash, password)


def create_user(db: Database, email: str, name: str, role: Role, password_hash: str | None = None) -> User:
    values = {"role": role, "password_hash": password_hash, "session_token": _token()}
    user = get_user(db, insert(db, "users", **_typed(db, email, name), **values))
    assert user
    return user


def change_user(db: Database, user: User, email: str, name: str, role: Role) -> None:
    if role != "administrator":
        spare_last_administrator(db, user)
    update(db, "users", user.id, **_typed(db, email, name, user), role=role)


def set_active(db: Database, user: User, active: bool) -> None:
    if not active:
        spare_last_administrator(db, user)
        sign_out_everywhere(db, user)
    update(db, "users", user.id, active=active)


def delete_user(db: Database, user: User) -> None:
    """What they had kept must be withdrawn first, since nobody could do so afterwards."""
    spare_last_administrator(db, user)
    sql = "SELECT 1 FROM lectures WHERE user_id = ? AND (keep_text OR keep_audio OR state != 'ended')"
    if db.execute(sql, [user.id]).fetchone():
        raise AudimaxError(
            _(
                "%(email)s has kept or running lectures. The staff pages can delete them too.",
                email=user.email,
            )
        )
    db.execute("DELETE FROM users WHERE id = ?", [user.id])


def set_password(db: Database, user: User, password_hash: str) -> None:
    update(db, "users", user.id, password_hash=password_hash)
    sign_out_everywhere(db, user)


def sign_out_everywhere(db: Database, user: User) -> None:
    """An open password link ends too."""
    user.session_token = _token()
    update(db, "users", user.id, session_token=user.session_token, link_hash=None)


def password_link(db: Database, user: User, now: float) -> str:
    """The path at which the user can choose a password, once."""
    token = _token()
    update(
        db, "users", user.id, link_hash=hash_secret(token), link_expires_at=int(now) + LINK_DAYS * 24 * 3600
    )
    return f"/password/{token}"


def user_by_link(db: Database, token: str, now: float) -> User | None:
    sql = "SELECT * FROM users WHERE link_hash = ? AND link_expires_at > ? AND active"
    return fetch_one(db, User, sql, [hash_secret(token), now])


def hash_secret(secret: str) -> str:
    """For what is long and random, which a quick hash protects."""
    return hashlib.sha256(secret.encode()).hexdigest()


def colleague(db: Database, email: str) -> User:
    """Somebody who can be given a course."""
    user = user_by_email(db, email)
    if user is None or not user.active or user.role == "analyst":
        raise AudimaxError(
            _("%(email)s has no lecturer's account. An administrator can create one.", email=email[:200])
        )
    return user


def authenticate(db: Database, email: str, password: str) -> User | None:
    user = user_by_email(db, email)
    if user and user.active and user.password_hash:
        return user if off_loop(check_password_hash, user.password_hash, password) else None
    off_loop(generate_password_hash, password)  # takes as long, so the time tells nobody who has an account
    return None


def _typed(db: Database, email: str, name: str, owner: User | None = None) -> dict[str, str]:
    email = typed_line(email, _("E-mail address"))
    if "@" not in email[1:-1] or " " in email:
        raise AudimaxError(_("%(email)s is not an e-mail address.", email=email))
    if (other := user_by_email(db, email)) and not (owner and other.id == owner.id):
        raise AudimaxError(_("There is an account for %(email)s already.", email=email))
    return {"email": email, "name": typed_line(name, _("Name"))}


def _token() -> str:
    return secrets.token_urlsafe(24)


def spare_last_administrator(db: Database, user: User) -> None:
    sql = "SELECT id FROM users WHERE role = 'administrator' AND active"
    if db.execute(sql).fetchall() == [(user.id,)]:
        raise AudimaxError(
            _("%(email)s is the only administrator. Name another one first.", email=user.email)
        )
