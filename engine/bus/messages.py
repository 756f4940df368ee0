"""Everything that passes between the app and an engine worker.

Offsets count 16 kHz samples from the start of a lecture's audio. A worker keeps nothing across a
restart: it announces `Ready` again, and the app opens its streams anew.
"""

from typing import Literal

from msgspec import Struct, msgpack

from engine.caption import Caption, Word
from engine.glossary import Glossary

Pace = Literal["live", "longer_steps", "stable_only", "smaller_model"]

LONGEST_PIECE_S = 120
"""The most audio in one `Transcribe`: 3.8 MB."""


class Message(Struct, frozen=True, tag=True):
    pass


class StreamOptions(Struct, frozen=True):
    lang: str
    targets: tuple[str, ...] = ()
    """The languages that somebody reads now."""
    glossary: Glossary = ()
    priority: bool = False
    """Under overload, this stream is served first."""
    expected: tuple[str, ...] = ()
    """Other languages that the speech may change to."""
    revise: bool = False
    """On spare capacity, a final translation may be followed by a better one, with a `revision`."""


class Open(Message, frozen=True):
    """Start a stream, or resume it. Replaces an open stream of the same name."""

    stream: str
    options: StreamOptions
    offset: int = 0
    first_line: int = 0
    context: str = ""
    """The text just before `offset`, when resuming."""


class Configure(Message, frozen=True):
    """Change a running stream's options. A new language applies from the audio sent after this."""

    stream: str
    options: StreamOptions


class Audio(Message, frozen=True):
    """Mono s16le. Samples heard already are ignored; a gap before `offset` is marked as lost."""

    stream: str
    offset: int
    pcm: bytes


class Close(Message, frozen=True):
    """Caption what is left, then answer `Closed`."""

    stream: str


class Translate(Message, frozen=True):
    """A background job, done on spare capacity and answered by `Translated` or `Failed`."""

    job: str
    source: str
    target: str
    texts: tuple[str, ...]
    glossary: Glossary = ()


class Transcribe(Message, frozen=True):
    """A background job on a piece of a recording, answered by `Transcribed` or `Failed`.

    Unless the worker has room to spare, it stands still while a hall speaks, which may be for hours.
    """

    job: str
    lang: str
    offset: int
    pcm: bytes
    """Mono s16le, `LONGEST_PIECE_S` at most."""
    glossary: Glossary = ()
    context: str = ""
    """The text just before `offset`."""
    more: bool = False
    """The recording goes on, so the worker stops at a pause and leaves the last line open."""
    open_line: tuple[Word, ...] = ()
    """From the answer to the piece before."""
    expected: tuple[str, ...] = ()


class Prefetch(Message, frozen=True):
    """Fetch the best models of these language pairs in the background. It goes to every worker."""

    pairs: tuple[tuple[str, str], ...]


class Cancel(Message, frozen=True):
    """Drop the stream or job of this name, with no further answer."""

    name: str


class RouteInfo(Struct, frozen=True, omit_defaults=True):
    """How one language pair is translated."""

    source: str
    target: str
    models: tuple[str, ...]
    note: str = ""
    """Why a preferred model is not used."""
    stand_in: tuple[str, ...] = ()
    """The models that serve while the better ones are not on disk."""
    fetched: int | None = None
    """In percent, while models are being downloaded for it."""
    weak: bool = False
    """What serves it now often gets the meaning wrong."""


class Ready(Message, frozen=True):
    """The models are warm. Sent again, with `first` false, when any of this changes."""

    speech_model: str
    device: str
    spoken_languages: tuple[str, ...]
    routes: tuple[RouteInfo, ...]
    capacity: int
    first: bool = True
    revises: bool = False
    """It has room to hear its halls' finished lines again, with a better result."""
    note: str = ""
    """Why it runs on the processor though it should have a GPU."""


class Captioned(Message, frozen=True):
    stream: str
    caption: Caption


class Progress(Message, frozen=True):
    """About twice a second while a stream gets audio."""

    stream: str
    heard: int
    """Audio before this offset has been listened to."""
    settled: int
    """Audio before this offset is silence or lies in final lines: the sender may forget it."""
    pace: Pace = "live"
    """Anything but `live` means that the worker is catching up."""


class LanguageHeard(Message, frozen=True):
    """The speech has changed to this language. If it is not expected, it is only marked."""

    stream: str
    lang: str


class Closed(Message, frozen=True):
    stream: str


class Translated(Message, frozen=True):
    job: str
    texts: tuple[str, ...]


class Transcribed(Message, frozen=True):
    job: str
    lines: tuple[Caption, ...]
    """Final, numbered from 0, with times in the recording."""
    until: int
    """The offset at which the next piece begins."""
    open_line: tuple[Word, ...] = ()


class Failed(Message, frozen=True):
    """A stream was refused or has ended, or a job failed."""

    name: str
    reason: str
    full: bool = False
    """The stream found no place, and nothing is wrong with it."""


class TranslationFailed(Message, frozen=True):
    """One language of a stream is not being translated. The transcript goes on."""

    stream: str
    lang: str
    reason: str


class Interrupted(Message, frozen=True):
    """The stream's worker or speech process is gone, but there are others: open it again."""

    stream: str


class Unavailable(Message, frozen=True):
    """There is no worker. Unless `fatal`, one is being started and will announce `Ready`."""

    reason: str
    fatal: bool = False


class Alive(Message, frozen=True):
    """The worker's loop is turning. The bus consumes these."""


class Worked(Message, frozen=True):
    """What a speech process has done in the last `seconds`. Its worker consumes these."""

    passes: int
    work_s: float
    """For how long that would have taken the whole device."""
    seconds: float


Command = Open | Configure | Audio | Close | Translate | Transcribe | Prefetch | Cancel
Event = (
    Ready
    | Captioned
    | Progress
    | LanguageHeard
    | Closed
    | Translated
    | Transcribed
    | Failed
    | TranslationFailed
    | Interrupted
    | Unavailable
    | Alive
    | Worked
)

COMMANDS: msgpack.Decoder[Command] = msgpack.Decoder(Command)
EVENTS: msgpack.Decoder[Event] = msgpack.Decoder(Event)
