"""What the main process and a reader process tell each other."""

from msgspec import msgpack

from app.live.status import Status
from engine.bus.messages import Message

CHILD = "app.reader_process"
BEAT_S = 0.25
LARGEST_HEAD = 64 * 1024
"""Of a request that is handed over with its connection."""


class Show(Message, frozen=True):
    course_id: int
    status: Status


class CheckReaders(Message, frozen=True):
    """Rights have changed."""


class AskStatus(Message, frozen=True):
    course_id: int


class Report(Message, frozen=True):
    """Sent with each beat, and sooner when readers have come or gone."""

    hears_queue: bool
    languages: dict[int, list[tuple[str | None, int]] | None]
    """Readers by language, for the courses where that has changed. None: nobody is admitted now."""


ORDERS: msgpack.Decoder[Show | CheckReaders] = msgpack.Decoder(Show | CheckReaders)
REPORTS: msgpack.Decoder[AskStatus | Report] = msgpack.Decoder(AskStatus | Report)
