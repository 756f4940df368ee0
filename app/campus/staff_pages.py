"""What the staff's pages share."""

from dataclasses import dataclass
from typing import Any

from flask import Blueprint, flash, redirect, request
from werkzeug.wrappers import Response

from app.campus.accounts.roles import require_role
from app.campus.accounts.users import Role
from app.core.context import db
from app.core.database import scrub
from app.core.i18n import _
from app.core.pages import go_back

ADMINISTRATORS: tuple[Role, ...] = ("administrator",)
STAFF: tuple[Role, ...] = ("administrator", "analyst")
PAGE_ROWS = 100


def administrators_only() -> None:
    require_role(*ADMINISTRATORS)


def section(name: str) -> Blueprint:
    """Pages for administrators: none of them can be left unguarded."""
    blueprint = Blueprint(f"staff_{name}", __name__, url_prefix=f"/staff/{name}")
    blueprint.before_request(administrators_only)
    return blueprint


def saved(target: str | None = None) -> Response:
    flash(_("Saved."))
    return redirect(target, 303) if target else go_back()


def deleted(target: str) -> Response:
    scrub(db())
    flash(_("Deleted."))
    return redirect(target, 303)


@dataclass(frozen=True)
class Page:
    rows: list[dict[str, Any]]
    number: int
    has_more: bool


def page_of(sql: str, **parameters: object) -> Page:
    """The page that the address asks for. In `sql`, `sought(text)` is true for what the search box finds."""
    words = request.args.get("q", "")[:100].casefold().split()
    db().conn.create_function("sought", 1, lambda text: all(word in text.casefold() for word in words))
    number = min(max(request.args.get("page", 1, int), 1), 1_000_000)
    rows = list(db().query(f"{sql} LIMIT {PAGE_ROWS + 1} OFFSET {(number - 1) * PAGE_ROWS}", parameters))
    return Page(rows[:PAGE_ROWS], number, len(rows) > PAGE_ROWS)
