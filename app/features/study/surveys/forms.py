"""Questions as staff and lecturers type them."""

from collections.abc import Mapping, Sequence

from app.core.i18n import LOCALES, _, language_name
from app.core.typed import typed_line
from app.features.study.earlier import ITEMS
from app.features.study.surveys.store import SECTIONS, Question, Survey, Wording
from engine.errors import AudimaxError

LONGEST_TEXT = 300
LONGEST_OPTION = 150
MOST_OPTIONS = {"poll": 6, "content": 4, "questionnaire": 40}


def typed_wording(
    form: Mapping[str, str], field: str, label: str, languages: Sequence[str] = LOCALES
) -> Wording:
    typed = {lang: text for lang in languages if (text := form.get(f"{field}_{lang}", "").strip())}
    return {lang: typed_line(text, label, LONGEST_TEXT) for lang, text in (typed or {"en": ""}).items()}


def typed_question(form: Mapping[str, str], survey: Survey) -> Question:
    text, kind = typed_wording(form, "text", _("Question")), form.get("kind")
    section = form.get("section", "") if form.get("section") in SECTIONS else ""
    if kind == "choice":
        if extra := [
            lang for lang in LOCALES if lang not in text and form.get(f"options_{lang}", "").strip()
        ]:
            raise AudimaxError(
                _("The question is missing in %(language)s.", language=language_name(extra[0]))
            )
        return Question("choice", text, _typed_options(form, list(text), survey), section)
    if kind == "scale":
        return Question("scale", text, [], section, form["earlier"] if form.get("earlier") in ITEMS else "")
    if kind == "text" and survey.kind == "questionnaire":
        return Question("text", text, [], section)
    raise AudimaxError(_("This survey cannot have that kind of question."))


def typed_content_question(form: Mapping[str, str], lang: str) -> Question:
    text = typed_line(form.get("text", ""), _("Question"), LONGEST_TEXT)
    typed = {str(n): form.get(f"option_{n}", "").strip() for n in range(MOST_OPTIONS["content"])}
    options = {n: typed_line(each, _("Answer"), LONGEST_OPTION) for n, each in typed.items() if each}
    _check_count(len(options), "content")
    if form.get("correct") not in options:
        raise AudimaxError(_("Mark the right answer."))
    worded = [{lang: option} for option in options.values()]
    return Question("choice", {lang: text}, worded, correct=list(options).index(form["correct"]))


def _typed_options(form: Mapping[str, str], languages: Sequence[str], survey: Survey) -> list[Wording]:
    lines = [list(filter(str.strip, form.get(f"options_{lang}", "").splitlines())) for lang in languages]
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
