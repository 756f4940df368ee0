"""A better model arrives while a lecture is being translated. The hub is a copy of t5-small behind a gate."""

import shutil
import threading

import pytest

from engine.bus.messages import StreamOptions
from engine.errors import AudimaxError
from engine.models import download, store
from engine.settings import EngineSettings
from engine.translation import library
from tests.models import tiny
from tests.translation.driving import finals, line, until

SMALL, OPUS = "google-t5/t5-small", "Helsinki-NLP/opus-mt-en-de"


class Hub:
    def __init__(self, folder):
        self.folder, self.asked, self.gate, self.fails = folder, [], threading.Event(), False

    def download(self, name, _commit, _files, folder, told):
        self.asked.append(name)
        told(0.42)
        assert self.gate.wait(60)
        if self.fails:
            raise AudimaxError("the hub cannot be reached")
        shutil.copytree(self.folder, folder)


@pytest.fixture
def hub(monkeypatch):
    hub = Hub(store.obtain(SMALL, EngineSettings()))
    monkeypatch.setattr(
        library, "obstacles", lambda models, _: {m.name: "403" for m in models if m.name not in (SMALL, OPUS)}
    )
    monkeypatch.setattr(download, "locate", lambda name, revision: ("c" * 40, []))
    monkeypatch.setattr(download, "download", hub.download)
    yield hub
    hub.gate.set()


@pytest.fixture
def with_small(hub, tmp_path):
    (tmp_path / hub.folder.name).symlink_to(hub.folder)
    return tmp_path


def route(service):
    return next(route for route in service.routes() if (route.source, route.target) == ("en", "de"))


def serving(service):
    return [leg.model for leg, _ in service._cache.route(("en", "de"))]


def lecture(start, folder):
    service = start(threaded=True, models_dir=folder)
    service.configure("hall", StreamOptions("en", ("de",)))
    service.update("hall", line("No."))
    return service


def test_the_next_best_serves_until_the_best_is_here(start, hub, with_small):
    service = lecture(start, with_small)
    until(lambda: finals(service) == ["Nein."] and route(service).fetched == 40)
    assert (route(service).models, route(service).stand_in, route(service).weak) == ((OPUS,), (SMALL,), True)
    hub.gate.set()
    until(lambda: service.update("hall", line("Yes.", id=1)) or serving(service) == [OPUS])
    assert (route(service).fetched, route(service).stand_in, route(service).weak) == (None, (), False)
    assert hub.asked == [OPUS]


def test_with_nothing_on_disk_the_line_waits_and_the_progress_is_told(start, hub, tmp_path):
    service = lecture(start, tmp_path)
    until(lambda: route(service).fetched == 40)
    assert (route(service).stand_in, service.events) == ((), [])
    hub.gate.set()
    until(lambda: finals(service) == ["Nein."])


def test_pairs_are_fetched_ahead_and_a_failure_names_its_cause(start, hub, with_small):
    changed = threading.Event()
    service = start(models_dir=with_small, routes_changed=changed.set)
    assert route(service).fetched is None and hub.asked == []
    hub.fails = True
    service.prefetch([("en", "de"), ("en", "ta")])
    assert changed.wait(30)
    hub.gate.set()
    until(lambda: "opus-mt-en-de (the hub cannot be reached)" in route(service).note)
    assert (route(service).models, route(service).fetched) == ((SMALL,), None)


def test_a_published_model_that_writes_nonsense_is_set_aside(start, hub, with_small, tmp_path_factory):
    hub.folder = tiny.write("marian", tmp_path_factory.mktemp("hub") / "random")
    hub.gate.set()
    service = start(models_dir=with_small)
    service.prepare("en", "de")
    assert route(service).models == (SMALL,) and "turns a plain date into nonsense" in route(service).note
