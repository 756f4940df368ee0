"""The process that does a worker's `Transcribe` jobs: its device and then jobs in, answers out."""

import os
import sys

from msgspec import msgpack

from engine.bus.messages import Failed, Transcribe
from engine.errors import AudimaxError
from engine.models.device import Device
from engine.processes import Parent
from engine.settings import EngineSettings
from engine.speech.loading import keep_freed_memory, load_recording_model
from engine.speech.recording import transcribe_piece


def main(parent: Parent) -> None:
    if sys.platform == "linux":  # unlike a nice one, it leaves a core the moment that a hall's pass wants it
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    keep_freed_memory()
    device, whisper = next(parent.messages(msgpack.Decoder(Device))), None
    for job in parent.messages(msgpack.Decoder(Transcribe)):
        try:
            whisper = whisper or load_recording_model(EngineSettings(), device).whisper
            parent.send(transcribe_piece(job, whisper))
        except AudimaxError as error:
            parent.send(Failed(job.job, str(error)))
