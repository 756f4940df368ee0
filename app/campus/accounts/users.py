"""Accounts and their passwords."""

import hashlib
import secrets
from typing import Literal

from msgspec import Struct
from sqlite_utils import Database
from werkzeug.security import check_password_hash, generate_password_hash

from app.core.context import off_loop
from app.core.database import fetch_one, insert, update
from app.core.i18n import N_, _
from app.core.typed import typed_line
from engine.errors import AudimaxError

Role = Literal["administrator", "lecturer", "analyst"]

ROLE_NAMES: dict[Role, str] = {
    "lecturer": N_("Lecturer"),
    "analyst": N_("Analyst"),
    "administrator": N_("Administrator"),
}
SHORTEST_PASSWORD = 10
LINK_DAYS = 7


class User(Struct, frozen=True):
    id: int
    email: str
    name: str
    role: Role
    password_hash: str | None
    active: bool
    oidc_identity: str | None = None
    sign_in: int = 0
    """The one by which the user was found, if any."""


def get_user(db: Database, user_id: int) -> User | None:
    return fetch_one(db, User, "SELECT * FROM users WHERE id = ?", [user_id])


def user_by_email(db: Database, email: str) -> User | None:
    return fetch_one(db, User, "SELECT * FROM users WHERE email = ?", [email.strip()])


def has_administrator(db: Database) -> bool:
    return db.execute("SELECT 1 FROM users WHERE role = 'administrator'").fetchone() is not None


def hash_password(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise AudimaxError(_("A password needs at least %(count)s characters.", count=SHORTEST_PASSWORD))
    return off_loop(generate_password_hash, password)


def create_user(db: Database, email: str, name: str, role: Role, password_hash: str | None = None) -> User:
    values = {"role": role, "password_hash": password_hash}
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
    db.execute("DELETE FROM users WHERE id = ?", [user.id])


def set_password(db: Database, user: User, password_hash: str, here: int = 0) -> None:
    update(db, "users", user.id, password_hash=password_hash)
    sign_out_everywhere(db, user, but=here)


def link_identity(db: Database, user: User, identity: str, name: str) -> None:
    update(db, "users", user.id, oidc_identity=identity, name=name)


def unlink_identity(db: Database, user: User) -> None:
    update(db, "users", user.id, oidc_identity=None)
    sign_out_everywhere(db, user)


def sign_out_everywhere(db: Database, user: User, but: int = 0) -> None:
    """An open password link ends too."""
    db.execute("DELETE FROM sign_ins WHERE user_id = ? AND id != ?", [user.id, but])
    update(db, "users", user.id, link_hash=None)


def password_link(db: Database, user: User, now: float) -> str:
    """The path at which the user can choose a password, once."""
    token = new_token()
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
        is_right = off_loop(check_password_hash, user.password_hash, password)
        return user if is_right and get_user(db, user.id) == user else None  # it may have changed meanwhile
    off_loop(generate_password_hash, password)  # takes as long, so the time tells nobody who has an account
    return None


def _typed(db: Database, email: str, name: str, owner: User | None = None) -> dict[str, str]:
    email = typed_line(email, _("E-mail address"))
    if "@" not in email[1:-1] or " " in email:
        raise AudimaxError(_("%(email)s is not an e-mail address.", email=email))
    if (other := user_by_email(db, email)) and not (owner and other.id == owner.id):
        raise AudimaxError(_("There is an account for %(email)s already.", email=email))
    return {"email": email, "name": typed_line(name, _("Name"))}


def new_token() -> str:
    return secrets.token_urlsafe(24)


def spare_last_administrator(db: Database, user: User) -> None:
    sql = "SELECT id FROM users WHERE role = 'administrator' AND active"
    if db.execute(sql).fetchall() == [(user.id,)]:
        raise AudimaxError(
            _("%(email)s is the only administrator. Name another one first.", email=user.email)
        )
