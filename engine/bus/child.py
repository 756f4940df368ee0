"""The child process of the embedded bus: commands in, events out."""

import logging

from engine.bus.inbox import Inbox, inbox_from, serve
from engine.bus.messages import Command, Prefetch, Ready, Transcribe, Translate, Unavailable
from engine.errors import AudimaxError
from engine.halls import Halls
from engine.lanes import Lanes
from engine.models.device import choose_device
from engine.processes import Parent
from engine.settings import EngineSettings
from engine.speech.loading import load_speech_model
from engine.worker import Worker


def main(parent: Parent, role: str, capacity: str) -> None:
    """`capacity` is what the process before this one had measured, or 0."""
    logging.basicConfig(format="%(asctime)s %(levelname)s engine: %(message)s")
    logging.getLogger("engine").setLevel(logging.INFO)
    inbox = inbox_from(parent)
    try:
        if role == "speech":
            _hear_halls(parent, inbox)
        else:
            Worker(EngineSettings(), parent.send, capacity=int(capacity)).run(inbox)
    except AudimaxError as error:
        parent.send(Unavailable(str(error)))


def _hear_halls(parent: Parent, inbox: Inbox) -> None:
    """As one of a worker's further speech processes."""
    settings = EngineSettings()
    model = load_speech_model(settings, choose_device(settings), timed=False)
    halls = Halls(Lanes(model, settings), parent.send)

    def handle(command: Command) -> None:
        assert not isinstance(command, Translate | Transcribe | Prefetch)
        halls.send(command)

    parent.send(Ready(model.name, model.device.name, model.whisper.languages, (), 0))
    serve(inbox, handle, halls.turn)
