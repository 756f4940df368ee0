"""Halls, their keys, and notices of outages."""

import itertools
import re
import secrets
import unicodedata

from msgspec import Struct
from sqlite_utils import Database

from app.campus.accounts.users import hash_secret as hash_key
from app.core.database import fetch_all, fetch_one, insert, update
from app.core.i18n import _
from app.core.typed import typed_line
from engine.errors import AudimaxError

LONGEST_NOTICE = 300

_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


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


def issue_key(db: Database, hall_id: int) -> str:
    """It replaces the hall's last one, and only its hash is stored."""
    key = f"hall_{secrets.token_urlsafe(32)}"
    update(db, "halls", hall_id, key_hash=hash_key(key))
    return key


def revoke_key(db: Database, hall_id: int) -> None:
    update(db, "halls", hall_id, key_hash=None)


def hall_by_key(db: Database, key: str) -> Hall | None:
    return fetch_one(db, Hall, "SELECT * FROM halls WHERE key_hash = ?", [hash_key(key)])


def create_hall(db: Database, name: str) -> Hall:
    name = _free_name(db, name)
    # Without accents, since people type the address from a poster.
    letters = re.sub(
        "[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.casefold().translate(_UMLAUTS))
    )
    stem = re.sub(r"\W+", "-", unicodedata.normalize("NFC", letters)).strip("-") or "hall"
    candidates = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    slug = next(slug for slug in candidates if not hall_by_slug(db, slug))
    return Hall(insert(db, "halls", name=name, slug=slug), name, slug)


def rename_hall(db: Database, hall: Hall, name: str) -> None:
    update(db, "halls", hall.id, name=_free_name(db, name, hall))


def delete_hall(db: Database, hall_id: int) -> None:
    db.execute("DELETE FROM halls WHERE id = ?", [hall_id])


def delete_notice(db: Database, notice_id: int) -> None:
    db.execute("DELETE FROM notices WHERE id = ?", [notice_id])


def create_notice(db: Database, hall_id: int | None, text: str, starts_at: int, ends_at: int) -> None:
    if ends_at <= starts_at:
        raise AudimaxError(_("A notice must end after it starts."))
    text = typed_line(text, _("Text"), LONGEST_NOTICE)
    insert(db, "notices", hall_id=hall_id, text=text, starts_at=starts_at, ends_at=ends_at)


def open_notices(db: Database, now: float) -> list[Notice]:
    """Those that are shown now or will be."""
    return fetch_all(db, Notice, "SELECT * FROM notices WHERE ends_at > ? ORDER BY starts_at", [now])


def current_notices(db: Database, now: float) -> list[Notice]:
    return fetch_all(db, Notice, "SELECT * FROM notices WHERE starts_at <= ?1 AND ends_at > ?1", [now])


def _free_name(db: Database, name: str, owner: Hall | None = None) -> str:
    name = typed_line(name, _("Name"))
    if hall_by_name(db, name) not in (None, owner):
        raise AudimaxError(_("There is a hall called %(name)s already.", name=name))
    return name
