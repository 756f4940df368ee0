"""The privacy notice and the imprint, which staff write in Markdown, in each language of the interface."""

from flask import Blueprint, abort, render_template
from flask.typing import ResponseReturnValue
from markdown_it import MarkdownIt
from markupsafe import Markup
from msgspec import defstruct
from msgspec.structs import asdict

from app.campus.staff_pages import saved, section
from app.core.context import db, settings
from app.core.forms import read_form
from app.core.i18n import LOCALES, N_, _, current_locale
from app.core.security import limiter
from engine.errors import AudimaxError

blueprint = section("texts")
public = Blueprint("texts", __name__)
limiter.limit("6000/minute")(public)

TITLES = {"privacy": N_("Privacy notice"), "imprint": N_("Imprint")}
LONGEST_TEXT = 30_000
TextsForm = defstruct("TextsForm", [(locale, str) for locale in LOCALES])

# No HTML, and no images, which would come from other hosts.
_markdown = MarkdownIt("commonmark", {"html": False, "breaks": True}).disable("image")


@public.get("/privacy")
def privacy() -> str:
    return _show("privacy")


@public.get("/imprint")
def imprint() -> str:
    return _show("imprint")


@blueprint.get("")
def index() -> str:
    written = {name: _versions(name) for name in TITLES}
    return render_template("staff/texts.html", titles=TITLES, written=written, longest=LONGEST_TEXT)


@blueprint.post("/<name>")
def save(name: str) -> ResponseReturnValue:
    if name not in TITLES:
        abort(404)
    typed = asdict(read_form(TextsForm))
    rows = [(name, locale, text.replace("\r\n", "\n").strip()) for locale, text in typed.items()]
    if any(len(text) > LONGEST_TEXT for _name, _locale, text in rows):
        raise AudimaxError(
            _("%(label)s may have %(count)s characters at most.", label=_(TITLES[name]), count=LONGEST_TEXT)
        )
    with db().atomic():
        db().conn.executemany("INSERT OR REPLACE INTO site_texts VALUES (?, ?, ?)", rows)
    return saved()


def _versions(name: str) -> dict[str, str]:
    return dict(
        db()
        .execute("SELECT locale, markdown FROM site_texts WHERE name = ? AND markdown != ''", [name])
        .fetchall()
    )


def _show(name: str) -> str:
    """The operator's words in another language go before the built-in ones in the reader's."""
    versions = _versions(name)
    locale = next((each for each in (current_locale(), *LOCALES) if each in versions), None)
    return render_template(
        "staff/text.html",
        name=name,
        heading=_(TITLES[name]),
        written_in=locale,
        html=locale and Markup(_markdown.render(versions[locale])),
        log_minutes=settings().log_minutes,
        translator=settings().translation_url,
    )
