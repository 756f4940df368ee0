"""Messages on a byte pipe: four bytes of length, then MessagePack."""

from collections.abc import Iterator
from typing import IO, TypeVar

from msgspec import msgpack

from engine.bus.messages import Command, Event, Message

COMMANDS: msgpack.Decoder[Command] = msgpack.Decoder(Command)
EVENTS: msgpack.Decoder[Event] = msgpack.Decoder(Event)

T = TypeVar("T")


def write_message(pipe: IO[bytes], message: Message) -> None:
    body = msgpack.encode(message)
    pipe.write(len(body).to_bytes(4) + body)
    pipe.flush()


def read_messages(pipe: IO[bytes], decoder: msgpack.Decoder[T]) -> Iterator[T]:
    """Ends with the pipe, also when the other side died in mid-message."""
    while len(header := pipe.read(4)) == 4:
        size = int.from_bytes(header)
        if len(body := pipe.read(size)) < size:
            return
        yield decoder.decode(body)
