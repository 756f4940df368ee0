"""Students ask for a language that is not on offer."""

from functools import cache

from flask import Blueprint, session
from msgspec import Struct

from app.campus.access import readable_course
from app.core.context import db
from app.core.forms import read_form
from app.core.i18n import _, own_name
from app.core.security import limiter
from engine.errors import AudimaxError
from engine.languages import language_code
from engine.models.catalogue import M2M100_LANGUAGES

blueprint = Blueprint("language_requests", __name__)

MOST_ASKED = 5
"""For one browser."""


class Wish(Struct):
    lang: str = ""


@blueprint.get("/languages/all")
def listing() -> dict[str, list[tuple[str, str]]]:
    return {"languages": _well_known()}


@blueprint.post("/c/<int:course_id>/language-request")
@limiter.limit("3000/minute")
def ask(course_id: int) -> dict[str, str]:
    readable_course(course_id)
    lang, asked = language_code(read_form(Wish).lang[:40]), session.get("asked_languages", [])
    if lang not in asked:
        if len(asked) >= MOST_ASKED:
            raise AudimaxError(_("You have asked for %(count)s languages already.", count=MOST_ASKED))
        sql = "INSERT INTO language_requests VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1"
        db().execute(sql, [lang])
        session["asked_languages"] = [*asked, lang]
    return {"message": _("The staff will see that somebody asked, and not who.")}


def counts() -> list[tuple[str, int]]:
    return list(db().execute("SELECT lang, count FROM language_requests ORDER BY count DESC, lang"))


@cache
def _well_known() -> list[tuple[str, str]]:
    """Each with its own name."""
    more = ("ku", "ky", "te", "tg", "ti", "tk", "ug")
    return [(code, own_name(code)) for code in sorted({*M2M100_LANGUAGES, *more} - {"ns"})]
