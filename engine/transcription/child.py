"""The process that does a worker's `Transcribe` jobs: its device and then jobs in, answers out."""

from msgspec import msgpack

from engine.bus.messages import Failed, Transcribe
from engine.errors import AudimaxError
from engine.models.device import Device
from engine.processes import Parent
from engine.settings import EngineSettings
from engine.speech.loading import keep_freed_memory, load_recording_model, yield_to_speech
from engine.speech.recording import transcribe_piece


def main(parent: Parent) -> None:
    yield_to_speech()
    keep_freed_memory()
    device, whisper = next(parent.messages(msgpack.Decoder(Device))), None
    for job in parent.messages(msgpack.Decoder(Transcribe)):
        try:
            whisper = whisper or load_recording_model(EngineSettings(), device).whisper
            parent.send(transcribe_piece(job, whisper))
        except AudimaxError as error:
            parent.send(Failed(job.job, str(error)))
