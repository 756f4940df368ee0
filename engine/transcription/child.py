"""The process that does a worker's `Transcribe` jobs: its settings and then jobs in, answers out."""

import ctypes
import os
import pickle
import signal
import sys

PR_SET_PDEATHSIG = 1


def main() -> None:
    _step_back(worker=int(sys.argv[1]))
    # Only now, since importing takes a second of processor time.
    from engine.bus.framing import COMMANDS, read_messages, write_message
    from engine.bus.messages import Failed, Transcribe
    from engine.errors import AudimaxError
    from engine.settings import EngineSettings
    from engine.speech.loading import load_speech_model
    from engine.speech.recording import transcribe_piece

    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not land among the answers
    values, device = pickle.load(sys.stdin.buffer)
    whisper = None
    for job in read_messages(sys.stdin.buffer, COMMANDS):
        assert isinstance(job, Transcribe)
        try:
            whisper = whisper or load_speech_model(EngineSettings(**values), device, live=False).whisper
            write_message(answers, transcribe_piece(job, whisper))
        except AudimaxError as error:
            write_message(answers, Failed(job.job, str(error)))


def _step_back(worker: int) -> None:
    """Take only idle cores, and end with the worker: a stopped process would never notice its death."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if hasattr(os, "nice"):
        os.nice(19)
    if os.getppid() != worker:
        sys.exit()


if __name__ == "__main__":
    main()
