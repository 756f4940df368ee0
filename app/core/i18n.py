"""The interface's language. Catalogues are read from their .po files, so there is no build step."""

import functools
import io
from collections.abc import Iterator
from datetime import datetime

from babel import Locale, dates, localedata
from babel.messages import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.support import Translations
from flask import Flask, has_request_context, request

from app.core.context import settings
from app.core.paths import APP_DIR
from engine.languages import RIGHT_TO_LEFT, english_name

LOCALES = ("en", "de", "zh")
LOCALE_COOKIE = "interface"


def current_locale() -> str:
    if not has_request_context():
        return "en"
    if (chosen := request.cookies.get(LOCALE_COOKIE)) in LOCALES:
        return str(chosen)
    accepted = (tag.lower().partition("-")[0] for tag in request.accept_languages.values())
    return next((code for code in accepted if code in LOCALES), "en")


def _(message: str, /, **values: object) -> str:
    return _translations(current_locale()).gettext(message) % values


def ngettext(singular: str, plural: str, num: int, /, **values: object) -> str:
    return _translations(current_locale()).ngettext(singular, plural, num) % {"num": num, **values}


def N_(message: str) -> str:
    """Marks a message that is translated later, where it is shown."""
    return message


def language_name(code: str) -> str:
    """In the interface's language."""
    return str(_locale(current_locale()).languages.get(code) or english_name(code))


@functools.cache
def own_name(code: str) -> str:
    """As its speakers write it, so that they find it in a list."""
    name = str(_locale(code).languages.get(code, code)) if localedata.exists(code) else english_name(code)
    return name[:1].upper() + name[1:]


def local_time(moment: float) -> datetime:
    return datetime.fromtimestamp(moment, settings().timezone)


def format_clock(moment: float) -> str:
    return f"{local_time(moment):%H:%M}"


def format_day(moment: float) -> str:
    return _format_day(local_time(moment).toordinal(), current_locale())


def format_moment(moment: float) -> str:
    day = dates.format_date(local_time(moment), "medium", current_locale())
    return f"{day}, {format_clock(moment)}"


def install(app: Flask) -> None:
    jinja = app.jinja_env
    jinja.add_extension("jinja2.ext.i18n")
    jinja.install_gettext_callables(  # type: ignore[attr-defined]
        lambda message: _translations(current_locale()).gettext(message),
        lambda singular, plural, num: _translations(current_locale()).ngettext(singular, plural, num),
        newstyle=True,
    )
    jinja.policies["ext.i18n.trimmed"] = True
    jinja.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    jinja.globals.update(
        locale=current_locale,
        locales=LOCALES,
        script_messages=_script_messages,
        timezone=settings().timezone.key,
    )
    jinja.filters.update(
        clock=format_clock,
        day=format_day,
        moment=format_moment,
        language_name=language_name,
        own_name=own_name,
        direction=lambda lang: "rtl" if lang in RIGHT_TO_LEFT else "auto",
    )


_locale = functools.cache(Locale.parse)


@functools.lru_cache(1024)
def _format_day(ordinal: int, locale: str) -> str:
    return dates.format_skeleton("MMMEd", datetime.fromordinal(ordinal), locale=locale)


def _catalogues(locale: str) -> Iterator[Catalog]:
    for path in sorted(APP_DIR.glob(f"**/locale/{locale}.po")):
        with path.open("rb") as file:
            yield read_po(file, locale)


@functools.cache
def _translations(locale: str) -> Translations:
    merged = Translations()
    for catalogue in _catalogues(locale):
        compiled = io.BytesIO()
        write_mo(compiled, catalogue)
        compiled.seek(0)
        merged = Translations(compiled).merge(merged)
    return merged


@functools.cache
def _script_messages(locale: str) -> dict[str, str]:
    return {
        str(message.id): str(message.string)
        for catalogue in _catalogues(locale)
        for message in catalogue
        if message.string and any(path.endswith(".js") for path, _line in message.locations)
    }
