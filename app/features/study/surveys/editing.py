"""Questions as staff and lecturers type them."""

from collections.abc import Sequence

from msgspec import Struct, defstruct
from msgspec.structs import astuple

from app.core.forms import read_form
from app.core.i18n import LOCALES, _, language_name
from app.core.typed import typed_line
from app.features.study.earlier import ITEMS
from app.features.study.surveys.store import SECTIONS, Question, Survey, Wording
from engine.errors import AudimaxError

LONGEST_TEXT = 300
LONGEST_OPTION = 150
MOST_OPTIONS = {"poll": 6, "content": 4, "questionnaire": 40}


class QuestionForm(Struct):
    kind: str = ""
    section: str = ""
    earlier: str = ""


class ContentForm(Struct):
    text: str = ""
    correct: str = ""


def typed_wording(field: str, label: str) -> Wording:
    typed = _filled(field, LOCALES) or {"en": ""}
    return {lang: typed_line(text, label, LONGEST_TEXT) for lang, text in typed.items()}


def typed_question(survey: Survey) -> Question:
    form, text = read_form(QuestionForm), typed_wording("text", _("Question"))
    section = form.section if form.section in SECTIONS else ""
    if form.kind == "choice":
        return Question("choice", text, _typed_options(list(text), survey), section)
    if form.kind == "scale":
        return Question("scale", text, [], section, form.earlier if form.earlier in ITEMS else "")
    if form.kind == "text" and survey.kind == "questionnaire":
        return Question("text", text, [], section)
    raise AudimaxError(_("This survey cannot have that kind of question."))


def typed_content_question(lang: str) -> Question:
    form, typed = read_form(ContentForm), _filled("option", [str(n) for n in range(MOST_OPTIONS["content"])])
    text = typed_line(form.text, _("Question"), LONGEST_TEXT)
    options = [{lang: typed_line(each, _("Answer"), LONGEST_OPTION)} for each in typed.values()]
    _check_count(len(options), "content")
    if form.correct not in typed:
        raise AudimaxError(_("Mark the right answer."))
    return Question("choice", {lang: text}, options, correct=list(typed).index(form.correct))


def _filled(field: str, suffixes: Sequence[str]) -> dict[str, str]:
    """Of fields such as `title_en` and `title_de`, those that are not empty, by suffix."""
    form = read_form(defstruct("Fields", [(f"{field}_{suffix}", str, "") for suffix in suffixes]))
    return {suffix: text for suffix, text in zip(suffixes, astuple(form), strict=True) if text.strip()}


def _typed_options(languages: Sequence[str], survey: Survey) -> list[Wording]:
    typed = _filled("options", LOCALES)
    if extra := [lang for lang in typed if lang not in languages]:
        raise AudimaxError(_("The question is missing in %(language)s.", language=language_name(extra[0])))
    lines = [list(filter(str.strip, typed.get(lang, "").splitlines())) for lang in languages]
    if len({len(each) for each in lines}) > 1:
        raise AudimaxError(_("Each language needs the same answers, in the same order."))
    _check_count(len(lines[0]), survey.kind)
    return [
        {
            lang: typed_line(text, _("Answer"), LONGEST_OPTION)
            for lang, text in zip(languages, texts, strict=True)
        }
        for texts in zip(*lines, strict=True)
    ]


def _check_count(options: int, kind: str) -> None:
    if not 2 <= options <= MOST_OPTIONS[kind]:
        raise AudimaxError(
            _("Give between 2 and %(count)s answers to choose from.", count=MOST_OPTIONS[kind])
        )
