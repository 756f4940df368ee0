"""Halls, their keys, and notices of outages."""

import hashlib
import itertools
import re

from msgspec import Struct
from sqlite_utils import Database

from app.database import fetch_all, fetch_one, insert
from app.i18n import _
from app.typed import typed_line
from engine.errors import AudimaxError


class Hall(Struct, frozen=True):
    id: int
    name: str
    slug: str
    key_hash: str | None = None


class Notice(Struct, frozen=True):
    id: int
    hall_id: int | None
    text: str
    starts_at: int
    ends_at: int


def all_halls(db: Database) -> list[Hall]:
    return fetch_all(db, Hall, "SELECT * FROM halls ORDER BY name")


def get_hall(db: Database, hall_id: int) -> Hall | None:
    return fetch_one(db, Hall, "SELECT * FROM halls WHERE id = ?", [hall_id])


def hall_by_slug(db: Database, slug: str) -> Hall | None:
    return fetch_one(db, Hall, "SELECT * FROM halls WHERE slug = ?", [slug.lower()])


def hall_by_name(db: Database, name: str) -> Hall | None:
    return fetch_one(db, Hall, "SELECT * FROM halls WHERE name = ?", [name])


def hash_key(key: str) -> str:
    """Keys are long and random, so a quick hash protects them."""
    return hashlib.sha256(key.encode()).hexdigest()


def hall_by_key(db: Database, key: str) -> Hall | None:
    return fetch_one(db, Hall, "SELECT * FROM halls WHERE key_hash = ?", [hash_key(key)])


def create_hall(db: Database, name: str) -> Hall:
    name = typed_line(name, _("Name"))
    if hall_by_name(db, name):
        raise AudimaxError(_("There is a hall called %(name)s already.", name=name))
    stem = re.sub(r"\W+", "-", name.lower()).strip("-") or "hall"
    candidates = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    slug = next(slug for slug in candidates if not hall_by_slug(db, slug))
    return Hall(insert(db, "halls", name=name, slug=slug), name, slug)


def current_notices(db: Database, now: float) -> list[Notice]:
    return fetch_all(db, Notice, "SELECT * FROM notices WHERE starts_at <= ?1 AND ends_at > ?1", [now])
