"""Which of the catalogue's models can be had here, so that no language is offered in vain."""

from collections.abc import Iterable

from engine.errors import AudimaxError
from engine.models import store
from engine.models.catalogue import Model
from engine.settings import EngineSettings


def obstacles(models: Iterable[Model], settings: EngineSettings) -> dict[str, str]:
    """Why each model that is neither on disk nor on the hub cannot be had.

    The hub is asked about one model of each series, such as OPUS-MT, and its answer stands for all.
    """
    from engine.models.download import locate

    answers: dict[tuple[str, int | None], str] = {}
    found = {}
    for model in models:
        if store.cached(model.name, settings):
            continue
        series = model.family, model.rank
        if series not in answers:
            try:
                locate(model.name, model.revision)
                answers[series] = ""
            except AudimaxError as error:
                answers[series] = str(error)
        if answers[series]:
            found[model.name] = answers[series]
    return found
