"""How an instruction-tuned model is asked to translate, in the forms that the catalogue holds."""

from functools import cache

from jinja2 import Environment, Template

from engine.languages import english_name
from engine.models.catalogue import ChatForm
from engine.translation.translator import Request

THINK, THOUGHT = "<think>", "</think>"


def conversation(request: Request, form: ChatForm) -> list[dict[str, str]]:
    """What changes least comes first, so that a server finds most of it in its prefix cache."""
    values = {
        "source": english_name(request.source),
        "target": english_name(request.target),
        "context": [said for said, _ in request.context],
        "terms": request.terms,
        "text": request.text,
    }
    turns = [{"role": "system", "content": _template(form.system).render(values)}] if form.system else []
    for said, translated in (*request.context, *request.terms) if form.examples else ():
        turns += [{"role": "user", "content": said}, {"role": "assistant", "content": translated}]
    return [*turns, {"role": "user", "content": _template(form.user).render(values)}]


def most_tokens(request: Request) -> int:
    """Room for a script that takes several tokens a letter, but not for an essay."""
    return 2 * len(request.text.encode()) + 16


def without_reasoning(answer: str) -> str:
    """A thought may have been opened by the prompt, or cut off before its end."""
    rest = answer.rpartition(THOUGHT)[2].lstrip() if THOUGHT in answer else answer
    return rest.partition(THINK)[0]


def first_line(answer: str) -> str:
    """Less any remarks after the translation."""
    return next(iter(answer.strip().splitlines()), "").strip()


@cache
def _template(source: str) -> Template:
    return Environment(trim_blocks=True).from_string(source)
