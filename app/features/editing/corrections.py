"""A person's text in place of the machine's."""

from msgspec.structs import replace

from app.core.engine_state import engine_state
from app.core.i18n import _, language_name
from app.features.editing import flags
from app.features.editing.wording import typed_wording
from app.lectures.lines import Lines
from app.lectures.log import live_log
from app.lectures.translations import translations
from engine.caption import Caption
from engine.errors import AudimaxError


class Conflict(AudimaxError):
    """The line is no longer what the person saw when they began to type."""

    def __init__(self, current: str) -> None:
        super().__init__(_("This line was changed while you were editing it."))
        self.current = current


def correct(lines: Lines, line_id: int, lang: str, typed: str, seen: str) -> list[Caption]:
    """The machine's own text, typed again, makes the line the machine's again.

    Returns the translations that people had written and that are now made anew.
    """
    versions = lines.versions(line_id)
    if not versions:
        raise AudimaxError(_("This line was cut, or is not finished yet."))
    spoken = next(iter(versions.values()))
    old = versions.get(lang) or _untranslated(spoken, lang)
    text = typed_wording(typed)
    if text != old.text:
        if seen != old.text:
            raise Conflict(old.text)
        machine = old.text if old.machine is None else old.machine
        heard = live_log().line(lines.lecture.id, line_id) if old is spoken else None
        words = heard.words if heard else ()
        lines.replace(replace(old, text=text, machine=None if machine == text else machine, words=words))
        if old is spoken and lines.archived:  # the log does so by itself for its readers
            for translated in versions.keys() - {lang}:
                translations().want(lines.lecture, translated)
    flags.settle(lines.lecture, line_id, lang, "corrected")
    renewed = versions.values() if old is spoken and text != old.text else ()
    return [line for line in renewed if line.source and line.machine is not None]


def _untranslated(spoken: Caption, lang: str) -> Caption:
    if not spoken.text or lang not in engine_state().targets(spoken.lang):
        raise AudimaxError(_("This line has no text in %(language)s.", language=language_name(lang)))
    return replace(spoken, lang=lang, source=spoken.lang, text="", machine=None, words=(), revision=0)
