"""Audio from consoles and from halls' own computers. docs/live-protocol.md describes the exchange."""

from typing import Annotated

from msgspec import Meta, Struct

from app.campus.halls import hall_by_key
from app.core.context import db, now
from app.core.deferred_writes import writes
from app.core.events import publish
from app.core.sockets import Count, on_connect, on_disconnect, on_event, on_frequent_event, socket_id
from app.lectures.audio import audio_store
from app.lectures.events import AudioArrived
from app.live import control, streams
from app.live.senders import CONSOLE, HALL, HallComputer, senders
from app.live.sessions import Session, sessions
from engine.caption import SAMPLE_RATE
from engine.errors import AudimaxError

SenderName = Annotated[str, Meta(min_length=8, max_length=64)]

LARGEST_CHUNK = 4 * SAMPLE_RATE
"""Bytes: two seconds."""
AHEAD_OF_CLOCK_S = 120
FASTEST_CLOCK = 1.05
"""A sound card counts its own seconds."""


class Hello(Struct):
    key: str
    name: SenderName
    take_over: bool = False


class Chunk(Struct):
    run: str
    offset: Count
    pcm: bytes


def register() -> None:
    on_connect(HALL, Hello, connect_hall)
    for namespace in (HALL, CONSOLE):
        on_frequent_event(namespace, "audio", Chunk, audio)
        on_disconnect(namespace, lambda sid: senders().leave(sid))
    on_event(HALL, "ready", Struct, lambda _nothing: streams.send_order(senders().by_socket(socket_id())))


def connect_hall(hello: Hello) -> None:
    hall = hall_by_key(db(), hello.key)
    if hall is None or hall.key_hash is None:
        raise AudimaxError("This key belongs to no hall, or it has been revoked.")
    if other := senders().halls.get(hall.id):
        # The same name is the same sender, whose old connection has not timed out yet.
        if other.name != hello.name and not hello.take_over:
            raise AudimaxError(f"Another sender is connected for {hall.name}.")
        senders().dismiss(other, f"Another sender has taken over {hall.name}.")
    senders().join(HallComputer(socket_id(), hello.name, hall.id, hall.key_hash))


def audio(chunk: Chunk) -> None:
    if not 0 < len(chunk.pcm) <= LARGEST_CHUNK or len(chunk.pcm) % 2:
        raise AudimaxError(
            f"Audio must be whole 16-bit samples, {LARGEST_CHUNK} bytes at most, not {len(chunk.pcm)}."
        )
    sender = senders().by_socket(socket_id())
    session = sender and streams.session_of(sender)
    if not session:
        raise AudimaxError("No lecture takes its audio from this sender.")
    if chunk.run == session.stream.run and session.lecture.state == "live":
        take_audio(session, chunk.offset, chunk.pcm)


def take_audio(session: Session, offset: int, pcm: bytes) -> None:
    lecture = session.lecture
    if offset / SAMPLE_RATE > (now() - lecture.started_at) * FASTEST_CLOCK + AHEAD_OF_CLOCK_S:
        control.new_take(session)  # or all that it sends from now on would be ahead too
        raise AudimaxError("The audio runs ahead of the clock: it must be sent in real time, at 16 kHz.")
    if offset + len(pcm) // 2 <= session.stream.expected or sessions().shutting_down:
        return
    session.stream.feed(offset, pcm)
    session.sound.measure(pcm)
    publish(AudioArrived(lecture, offset, pcm))
    if lecture.keep_audio and not audio_store().write(lecture.id, offset, pcm):
        writes().failed("the disk does not take a lecture's audio")
    for console in senders().consoles_of(lecture.course_id):
        if console.name != lecture.sender:
            senders().send(console, "level", round(session.sound.peak, 3))
