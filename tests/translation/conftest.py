import pytest

from engine.models.device import Device
from engine.settings import EngineSettings
from engine.translation import library
from engine.translation.service import TranslationService

SMALL, FLAN = "google-t5/t5-small", "google/flan-t5-base"


@pytest.fixture(scope="module", autouse=True)
def hub_with_only_t5():
    """The same models serve wherever the tests run, and the hub is asked only for those."""

    def obstacles(models, settings):
        return {model.name: "not on this hub" for model in models if model.name not in (SMALL, FLAN)}

    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("AUDIMAX_TRANSLATION_MODEL", raising=False)
        patch.setattr(library, "obstacles", obstacles)
        yield


@pytest.fixture
def start():
    """Starts a service, whose events gather in its `events`."""
    started = []

    def start(threaded=False, routes_changed=lambda: None, **settings):
        events = []
        service = TranslationService(
            EngineSettings(**settings), Device(), events.append, routes_changed, threaded=threaded
        )
        service.events = events
        started.append(service)
        return service

    yield start
    for service in started:
        service.stop()
