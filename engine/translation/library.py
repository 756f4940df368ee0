"""The translators at hand: which route serves a pair now, and its models, loaded."""

import logging
import threading
import time
from collections.abc import Callable, Collection
from itertools import permutations, product
from pathlib import Path
from weakref import WeakValueDictionary

from msgspec.structs import replace

from engine.bus.messages import RouteInfo
from engine.errors import AudimaxError
from engine.languages import english_name
from engine.models import store
from engine.models.catalogue import TRANSLATION_MODELS, Model, find
from engine.models.device import Device
from engine.models.store import ModelUnavailable
from engine.settings import EngineSettings
from engine.translation.availability import obstacles
from engine.translation.chat_client import ENDPOINT
from engine.translation.dialects import dialect_of
from engine.translation.downloads import Downloads
from engine.translation.endpoint import Endpoint
from engine.translation.generator import Generator
from engine.translation.offer import Offer, names
from engine.translation.ranking import SCORED, Leg, Plan, Ranking
from engine.translation.seq2seq import Seq2Seq
from engine.translation.translator import Translator
from engine.translation.warming import warm_up

log = logging.getLogger(__name__)

Route = tuple[tuple[Leg, Translator], ...]

# A start with its models on disk does not wait longer than this for a hub that does not answer.
HUB_PATIENCE_S = 3.0
# Nor does an announcement wait longer than this: a lecture may be waiting for this worker's restart.
ANNOUNCING_PATIENCE_S = 1.5
SURVEY_AGE_S = 600.0
ENDPOINT_RETRY_S = 15.0


class Library:
    def __init__(
        self, settings: EngineSettings, device: Device, changed: Callable[[], None] = lambda: None
    ) -> None:
        self._settings, self._device, self._changed = settings, device, changed
        self._endpoint = Endpoint(settings) if settings.translation_url else None
        self._extras = {ENDPOINT: Model(ENDPOINT, "", rank=-1)} if self._endpoint else {}
        self._rank()
        self._downloads = Downloads(settings, self._tell)
        self._prefetching, self._telling = threading.Lock(), threading.Lock()
        self.version = 0
        """Changes whenever a pair's best route may have changed."""
        self._obstacles = {
            name: "no answer yet" for name in self._ranking.models if not store.cached(name, settings)
        }
        # A model stays in memory for as long as somebody holds a route with it.
        self._loaded: WeakValueDictionary[str, Translator] = WeakValueDictionary()
        self._loading = threading.Lock()
        self._chosen: Translator | None = None
        self._chosen_tried = threading.Event()
        self._chosen_error: ModelUnavailable | None = None
        self._announced: tuple[RouteInfo, ...] | None = None
        self._logged: dict[tuple[str, str], Plan] = {}
        self._stopped = threading.Event()
        self._start_survey()

    def refresh(self) -> None:
        """Ask the hub again about models that could not be had, unless that was done lately."""
        if (
            self._obstacles
            and time.monotonic() > self._survey_began + SURVEY_AGE_S
            and self._surveyed.is_set()
        ):
            self._start_survey()

    def routes(self) -> tuple[RouteInfo, ...]:
        self._await(self._chosen_tried, HUB_PATIENCE_S)
        self._await(self._surveyed, ANNOUNCING_PATIENCE_S)
        self._announced = self._offer().routes()
        return self._announced

    def obstacles(self) -> dict[str, str]:
        """Why each model that cannot be had cannot."""
        self._surveyed.wait()
        return self._obstacles

    def load(self, source: str, target: str, patient: bool = True) -> Route:
        """Fetch, load and warm up the best route, going down the ranking past models that fail.

        Unless `patient`, a route that can be had sooner stands in while the best is fetched.
        """
        while True:
            offer = self._offer_with(source, target)
            plans = offer.plans(source, target)
            plan = plans[0] if patient else offer.soonest(plans)
            try:
                route = tuple((leg, self._translator(leg)) for leg in plan)
            except ModelUnavailable as error:
                self.set_aside(error.name, error.cause)
                continue
            if plan != plans[0]:
                _in_background(self._fetch, plans[0])
            if self._logged.get((source, target)) != plan:
                self._logged[source, target], note = plan, offer.note(source, target)
                level, models = logging.WARNING if note else logging.INFO, " and ".join(names(plan))
                log.log(level, "Translating %s to %s with %s. %s", source, target, models, note)
            return route

    def prefetch(self, pairs: Collection[tuple[str, str]]) -> None:
        """In the background, one model at a time. Where a server translates, those that stand in for it."""

        def fetch(pair: tuple[str, str], stand_in: bool) -> None:
            while not self._stopped.is_set():
                offer = self._offer()
                plans = [plan for plan in offer.plans(*pair) if ENDPOINT not in names(plan)]
                if not plans or self._fetch(offer.soonest(plans) if stand_in else plans[0]):
                    return

        def fetch_all() -> None:
            self._surveyed.wait()
            with self._prefetching:
                for stand_in, pair in product((True, False), pairs):
                    fetch(pair, stand_in)

        self.refresh()
        _in_background(fetch_all)

    def require_chosen(self) -> None:
        """A model that was asked for by name is not replaced in silence."""
        self._chosen_tried.wait()
        if self._chosen_error:
            raise self._chosen_error

    def set_aside(self, name: str, cause: str) -> None:
        newly = name not in self._obstacles
        self._obstacles = self._obstacles | {name: cause}
        if name == ENDPOINT and newly:
            _in_background(self._await_endpoint)
        self._announce()

    def stop(self) -> None:
        self._stopped.set()

    def _try_endpoint(self) -> None:
        assert self._endpoint
        try:
            self._endpoint.connect()
        except ModelUnavailable as error:
            self._obstacles = self._obstacles | {ENDPOINT: error.cause}
        else:
            pairs = " ".join(map("-".join, permutations(self._endpoint.languages, 2)))
            self._loaded[ENDPOINT] = self._endpoint
            self._extras[ENDPOINT] = Model(ENDPOINT, "", rank=-1, pairs=pairs)
            self._rank()
            self._obstacles = {name: cause for name, cause in self._obstacles.items() if name != ENDPOINT}

    def _await_endpoint(self) -> None:
        while ENDPOINT in self._obstacles and not self._stopped.wait(ENDPOINT_RETRY_S):
            self._try_endpoint()
        self._announce()

    def _start_survey(self) -> None:
        self._survey_began, self._surveyed = time.monotonic(), threading.Event()
        _in_background(self._survey)

    def _await(self, done: threading.Event, patience_s: float) -> None:
        done.wait(max(0.0, self._survey_began + patience_s - time.monotonic()))

    def _survey(self) -> None:
        first = not self.version
        try:
            if self._endpoint and first:
                self._try_endpoint()
            if self._settings.translation_model and not self._chosen:
                self._adopt(self._settings.translation_model)
            self._chosen_tried.set()
            listed = [model for model in self._ranking.models.values() if model.name not in self._extras]
            found = obstacles(listed, self._settings)
            self._obstacles = found | {name: why for name, why in self._obstacles.items() if name == ENDPOINT}
        finally:
            self._chosen_tried.set()
            self._surveyed.set()
        self._announce()
        if first and ENDPOINT in self._obstacles:
            self._await_endpoint()

    def _adopt(self, name: str) -> None:
        """Put a model of the operator's choice first in the ranking."""
        # A folder named like a catalogued model is taken for a copy of it.
        folder_name = Path(name).name
        entry = find(name) or next(
            (m for m in TRANSLATION_MODELS if m.name.endswith(f"/{folder_name}")), None
        )
        try:
            self._chosen, pairs = self._open(name, entry.tags if entry else {})
        except ModelUnavailable as error:
            log.warning("%s", error)
            self._chosen_error = error
            return
        self._chosen_error = None
        self._loaded[name] = self._chosen
        chosen = (
            replace(entry, name=name, rank=0, least_card_gb=0)
            if entry
            else Model(name, "", rank=0, pairs=pairs)
        )
        self._extras[name] = chosen
        self._rank()
        self._obstacles = {other: cause for other, cause in self._obstacles.items() if other != name}

    def _rank(self) -> None:
        self._ranking = Ranking([*TRANSLATION_MODELS, *self._extras.values()], self._device)

    def _open(self, name: str, tags: dict[str, str]) -> tuple[Translator, str]:
        folder = store.obtain(name, self._settings)
        try:
            if (folder / "vocabulary.json").is_file() and (folder / "tokenizer_config.json").is_file():
                return Generator(folder, self._device), ""
            dialect = dialect_of(folder, tags)
            return Seq2Seq(folder, dialect, self._device), dialect.pairs
        except (AudimaxError, RuntimeError, ValueError, OSError) as error:
            raise ModelUnavailable(name, error) from error

    def _translator(self, leg: Leg) -> Translator:
        if translator := self._loaded.get(leg.model):
            return translator
        self._obtain(leg.model)  # outside the lock: a download holds up no other language
        with self._loading:
            if not (translator := self._loaded.get(leg.model)):
                model = self._ranking.models[leg.model]
                translator, _ = self._open(leg.model, model.tags)
                warm_up(translator, leg, strict=model.rank == SCORED)
                self._loaded[leg.model] = translator
            return translator

    def _obtain(self, name: str) -> None:
        if name not in self._extras and self._downloads.obtain(name):
            self._announce()

    def _fetch(self, plan: Plan) -> bool:
        try:
            for name in names(plan):
                self._obtain(name)
        except ModelUnavailable as error:
            log.warning("%s", error)
            self.set_aside(error.name, error.cause)
            return False
        return True

    def _offer(self) -> Offer:
        models, settings = self._ranking.models, self._settings
        at_hand = {name for name in models if name in self._extras or store.cached(name, settings)}
        remark = str(self._chosen_error or "")
        return Offer(self._ranking, self._obstacles, at_hand, dict(self._downloads.percent), remark)

    def _offer_with(self, source: str, target: str) -> Offer:
        """One that has a plan for the pair."""
        self._await(self._surveyed, HUB_PATIENCE_S)
        self._chosen_tried.wait()
        if not (offer := self._offer()).plans(source, target):
            self._surveyed.wait()
            offer = self._offer()
        if offer.plans(source, target):
            return offer
        pair = f"{english_name(source)} to {english_name(target)}"
        raise AudimaxError(
            f"Translation from {pair} is not offered. {offer.note(source, target) or 'No model has it.'}"
        )

    def _announce(self) -> None:
        self.version += 1
        self._tell()

    def _tell(self) -> None:
        with self._telling:
            if self._announced is not None and self._announced != (routes := self._offer().routes()):
                self._announced = routes
                self._changed()


def _in_background(work: Callable[..., object], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, name="model library", daemon=True).start()
