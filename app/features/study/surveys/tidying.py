"""Releases closed surveys, and drops what could tell one answer from another."""

from app.core.context import db, now
from app.core.database import empty_wal
from app.features.study.surveys import releasing


class Tidying:
    def __init__(self) -> None:
        self._pooled = 0

    def run(self) -> None:
        releasing.release_closed_surveys(db(), now())
        expired = db().execute("DELETE FROM survey_receipts WHERE expires_at <= ?", [now()]).rowcount
        [(pooled,)] = db().execute("SELECT total(n) FROM survey_pools")
        if expired or pooled != self._pooled:
            empty_wal(db())  # its pages hold each state of a pool, and so the answers in their order
            self._pooled = pooled
