"""A person's text in place of the machine's."""

from msgspec.structs import replace

from app.archive.translating import translations
from app.editing import flags
from app.editing.changes import announce
from app.editing.lines import Lines
from app.editing.wording import typed_wording
from app.i18n import _, language_name
from app.live.service import live
from engine.caption import Caption
from engine.errors import AudimaxError


class Conflict(AudimaxError):
    """The line is no longer what the person saw when they began to type."""

    def __init__(self, current: str) -> None:
        super().__init__(_("This line was changed while you were editing it."))
        self.current = current


def correct(lines: Lines, line_id: int, lang: str, typed: str, seen: str) -> None:
    """The machine's own text, typed again, makes the line the machine's again."""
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
        heard = live().log.line(lines.lecture.id, line_id) if old is spoken else None
        words = heard.words if heard else ()
        lines.replace(replace(old, text=text, machine=None if machine == text else machine, words=words))
        if old is spoken:
            _translate_anew(lines, [line for line in versions.values() if line.source])
        announce(lines, [line_id])
    flags.settle(lines.lecture, line_id, lang, "corrected")


def _untranslated(spoken: Caption, lang: str) -> Caption:
    if not spoken.text or lang not in live().engine.targets(spoken.lang):
        raise AudimaxError(_("This line has no text in %(language)s.", language=language_name(lang)))
    return replace(spoken, lang=lang, source=spoken.lang, text="", machine=None, words=(), revision=0)


def _translate_anew(lines: Lines, before: list[Caption]) -> None:
    """The log does so by itself for its readers. A translation that a person wrote stays."""
    lines.revise_log(*(line for line in before if line.machine is not None))
    if lines.archived:
        for line in before:
            translations().want(lines.lecture, line.lang)
