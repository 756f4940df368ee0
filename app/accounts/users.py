"""Accounts and their passwords."""

import secrets
import sqlite3
from dataclasses import dataclass
from typing import Literal

from flask_login import UserMixin
from sqlite_utils import Database
from werkzeug.security import check_password_hash, generate_password_hash

from app.context import off_loop
from app.database import fetch_one, insert
from app.i18n import _
from app.typed import typed_line
from engine.errors import AudimaxError

Role = Literal["administrator", "lecturer", "analyst"]

SHORTEST_PASSWORD = 10


@dataclass(eq=False)
class User(UserMixin):  # type: ignore[misc]
    id: int
    email: str
    name: str
    role: Role
    password_hash: str | None
    session_token: str
    active: bool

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
    email = typed_line(email, _("E-mail address"))
    if "@" not in email[1:-1] or " " in email:
        raise AudimaxError(_("%(email)s is not an e-mail address.", email=email))
    try:
        user_id = insert(
            db,
            "users",
            email=email,
            name=typed_line(name, _("Name")),
            role=role,
            password_hash=password_hash,
            session_token=secrets.token_urlsafe(24),
        )
    except sqlite3.IntegrityError:
        raise AudimaxError(_("There is an account for %(email)s already.", email=email)) from None
    user = get_user(db, user_id)
    assert user
    return user


def authenticate(db: Database, email: str, password: str) -> User | None:
    user = user_by_email(db, email)
    if user and user.active and user.password_hash:
        return user if off_loop(check_password_hash, user.password_hash, password) else None
    off_loop(generate_password_hash, password)  # takes as long, so the time tells nobody who has an account
    return None
