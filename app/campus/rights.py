"""Notices every change to what rights rest on, whoever makes it, and publishes one event for them all."""

from flask import Flask, Response

from app.core.context import db, provide, service
from app.core.events import Event, publish
from app.core.scheduler import scheduler

_TABLES = {
    "users": "role, active",
    "sign_ins": "user_id",
    "courses": "code, access",
    "course_members": "role",
    "halls": "key_hash",
    "bookings": "course_id, hall_id, starts_at, ends_at, cancelled, substitute_id",
}
"""With the columns that count."""
AT_LEAST_EVERY_S = 15
"""A substitute's rights end with time alone."""


class RightsChanged(Event, frozen=True):
    """Somebody may have lost the right to read, to control or to be captured."""


class _Watch:
    def __init__(self) -> None:
        self.written = True
        self.version = 0
        db().conn.create_function("rights_written", 0, lambda: setattr(self, "written", True))


def install(app: Flask) -> None:
    provide(_Watch())
    for table, columns in _TABLES.items():
        rest_on(table, columns)
    app.after_request(_after_request)
    scheduler().every(1, publish_changes)
    scheduler().every(AT_LEAST_EVERY_S, lambda: publish(RightsChanged()))


def rest_on(table: str, columns: str) -> None:
    """For a table's owner. The triggers belong to this connection, and are not stored."""
    for number, change in enumerate(("INSERT", "DELETE", f"UPDATE OF {columns}")):
        db().execute(f"""CREATE TEMP TRIGGER rights_{table}_{number} AFTER {change} ON main.{table}
                         BEGIN SELECT rights_written(); END""")


def publish_changes() -> None:
    """Any write by another connection counts: a command's, or an import's."""
    watch = service(_Watch)
    [(version,)] = db().execute("PRAGMA data_version")
    if watch.written or version != watch.version:
        watch.written, watch.version = False, version
        publish(RightsChanged())


def _after_request(response: Response) -> Response:
    """So that a page which says "Saved" is right."""
    if service(_Watch).written:
        publish_changes()
    return response
