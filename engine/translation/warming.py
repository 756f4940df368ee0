"""A translator's first sentence, before any reader gets one."""

from datetime import date

from babel.dates import format_date

from engine.models.store import ModelUnavailable
from engine.translation.quantities import digits
from engine.translation.ranking import Leg
from engine.translation.translator import Request, Translator

DAY = date(2021, 3, 15)


def warm_up(translator: Translator, leg: Leg, strict: bool) -> None:
    """Some models on the hub have been published with weights that give nonsense.

    A date is real text that can be had in every language, and any sound model keeps its day or its year.
    """
    text = f"{format_date(DAY, 'full', leg.source)}."
    try:
        [[best, *_]] = translator.translate([Request(leg.source, leg.target, text)])
    except (RuntimeError, ValueError) as error:
        raise ModelUnavailable(leg.model, error) from error
    if strict and not any(str(number) in digits(best.text) for number in (DAY.day, DAY.year)):
        raise ModelUnavailable(leg.model, "it turns a plain date into nonsense")
