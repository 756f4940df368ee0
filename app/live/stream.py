"""One lecture's stream through the engine: audio in, numbered and stored captions out."""

import secrets
import statistics
from collections import defaultdict, deque
from collections.abc import Callable, Collection
from functools import partial

from msgspec.structs import replace

from app.core.context import services
from app.core.engine_state import engine_state
from app.lectures.log import Entry, Position, live_log, track_of
from app.live.backfill import Backfill
from app.live.revisions import outdated, revision
from app.live.rules import NO_AUDIO_AFTER_S
from engine.bus import messages as m
from engine.caption import SAMPLE_RATE, Caption
from engine.passages import partners

RETRY_AFTER_S = 10
CONTEXT_LINES = 2
MOST_TRIES = 3
"""Audio over which this many workers have died is given up, lest it end all the others too."""
SHORTEST_MARKED_LOSS = SAMPLE_RATE
MOST_HELD, LONGEST_HOLD_S = 180 * SAMPLE_RATE, 90
"""So much audio is held while there is no engine, and so long after the last of it."""
FULL = "The engine is full. The captions begin as soon as it has room."


def lecture_id_of(name: str) -> int | None:
    """None for the name of a job."""
    kind, _dash, number = name.partition("-")
    return int(number) if kind == "lecture" else None


class DelayMeter:
    """How long after it was spoken a word first appears, over the last few updates."""

    def __init__(self) -> None:
        self._spoken_until = 0.0
        self._recent: deque[float] = deque(maxlen=9)

    def note(self, caption: Caption, audio_now_s: float) -> None:
        if caption.text and caption.end > self._spoken_until:
            # From the middle of the new words: the last of them alone would flatter the figure.
            spoken_at = (max(self._spoken_until, caption.start) + caption.end) / 2
            self._spoken_until = caption.end
            self._recent.append(max(audio_now_s - spoken_at, 0.1))

    @property
    def seconds(self) -> float | None:
        return round(statistics.median(self._recent), 1) if self._recent else None


class Stream:
    def __init__(
        self,
        lecture_id: int,
        options: m.StreamOptions,
        publish: Callable[[Entry, float | None], None],
    ) -> None:
        bus, engine, log, clock = services().bus, engine_state(), live_log(), services().clock
        self.name = f"lecture-{lecture_id}"
        self.options = options
        self.position = log.position(lecture_id) or Position(0, 0, clock())
        self.expected = self.position.received
        """Where the sender should go on from. Behind `received` while audio is being sent again."""
        self.heard = self.position.received
        """How far the engine has listened."""
        self.run = secrets.token_hex(4)
        """Audio names the run that it was sent for, so what was under way at a restart is dropped."""
        self.problem: str | None = None
        self.pace: m.Pace = "live"
        self.failed_languages: set[str] = set()
        self.delays: defaultdict[str | None, DelayMeter] = defaultdict(DelayMeter)
        """By target language; None for the transcript."""
        self._lecture_id, self._bus, self._engine, self._log = lecture_id, bus, engine, log
        self._clock, self._publish = clock, publish
        self._seq = log.last_seq(lecture_id)
        self._backfill = Backfill(self._store_translation)
        self._retry_at: float | None = None
        self._held: deque[m.Audio] = deque()
        """The sender has it too, but only until the lecture ends."""
        self._resumes = False
        self._closed_at: int | None = None
        """How much audio the engine had when it was told to close. It gets no more until it opens again."""
        self._all_tentative = False
        """The open line has no stable word. Its start is a guess, and resuming there would clip a word."""
        self._setbacks = 0
        """How often it has lost its worker since it last got further."""
        self._revised: set[int] = set()
        """Spoken lines whose live translation, if it is still to come, is of a text that is gone."""
        self._partners: set[int] = set()
        """Their other halves. A second translation of one may hold words that are gone."""
        log.save_position(lecture_id, self.position)

    @property
    def is_open(self) -> bool:
        return self.name in self._engine.open_streams

    @is_open.setter
    def is_open(self, value: bool) -> None:
        (self._engine.open_streams.add if value else self._engine.open_streams.discard)(self.name)

    @property
    def waits_for_room(self) -> bool:
        """The sender holds the audio meanwhile."""
        return self.problem == FULL and self._retry_at is not None

    @property
    def holds_audio(self) -> bool:
        return bool(self._held) and self.without_audio_s < LONGEST_HOLD_S

    @property
    def catching_up(self) -> bool:
        return self.pace != "live"

    @property
    def without_audio_s(self) -> float:
        return self._clock() - self.position.received_at

    @property
    def next_offset(self) -> int:
        """Where a sender with no audio of its own begins. The engine marks the gap before it as lost."""
        missed_s = self.without_audio_s if self.position.received else 0
        return self.position.received + (int(missed_s * SAMPLE_RATE) if missed_s > NO_AUDIO_AFTER_S else 0)

    def open(self, rewind: bool = True) -> None:
        """Start, or resume after the last stable word."""
        self._close_open_line()
        recent = self._log.last_spoken(self._lecture_id, CONTEXT_LINES)
        offset, next_line = self._resume_point()
        context = " ".join(line.text for line in reversed(recent) if line.lang == self.options.lang)
        self._bus.send(m.Open(self.name, self.options, offset, next_line, context))
        self.is_open, self._retry_at, self._closed_at, self.heard = True, None, None, offset
        self._held.clear()
        self.position.received = max(self.position.received, offset)
        if rewind and self._setbacks < MOST_TRIES:
            self.expected, self.run = offset, secrets.token_hex(4)

    def open_or_wait(self) -> None:
        if self._engine.has_room:
            self.open()
        else:
            self.problem, self._retry_at = FULL, self._clock()

    def finish_held(self) -> None:
        """The lecture ended or was paused while there was no engine."""
        held = list(self._held)
        self.open(rewind=False)
        for audio in held:
            self._bus.send(audio)
        self.close()

    def retry(self, at_once: bool = False) -> None:
        """Open it again if it was refused or has failed, and the engine has room."""
        if (
            self._retry_at is not None
            and (at_once or self._clock() >= self._retry_at)
            and self._engine.has_room
        ):
            # The audio of a stream that failed might break it again in the same way.
            self.open(rewind=self._setbacks > 0 or self.waits_for_room)

    def new_take(self, was_paused: bool) -> None:
        self.run = secrets.token_hex(4)
        if was_paused:
            self.position.received_at = self._clock()
        self._log.save_position(self._lecture_id, self.position)

    def feed(self, offset: int, pcm: bytes) -> None:
        self.expected = max(self.expected, offset + len(pcm) // 2)
        self.position.received = max(self.position.received, self.expected)
        self.position.received_at = self._clock()
        if self.is_open and self._closed_at is None:
            self._bus.send(m.Audio(self.name, offset, pcm))
        elif self._engine.outage and not self._engine.outage.fatal:
            self._held.append(m.Audio(self.name, offset, pcm))
            while offset - self._held[0].offset > MOST_HELD:
                self._held.popleft()

    def configure(self, options: m.StreamOptions, read: Collection[str]) -> None:
        """`read` holds the languages that somebody reads now."""
        options = replace(options, targets=tuple(sorted(set(read) & set(self._engine.targets(options.lang)))))
        if options != self.options and self.is_open:
            self._bus.send(m.Configure(self.name, options))
        if options.lang == self.options.lang:  # one that is read but no longer on offer has failed too
            self.failed_languages |= set(self.options.targets) - set(options.targets)
            self.failed_languages &= set(read)
        else:
            self.failed_languages.clear()
        self.options = options
        self._backfill.want(read, lambda lang: self._log.untranslated(self._lecture_id, lang))
        self._backfill.send_jobs(options.glossary)

    def close(self, resumes: bool = False) -> None:
        """`is_open` turns false once the engine has captioned what is left.

        If it `resumes` after a restart, half a word at the end stays with the sender, to be heard again.
        """
        self._retry_at, self._resumes = None, resumes
        if self.problem == FULL:  # it no longer waits
            self.problem = None
        if not self.is_open:
            self._close_open_line()
        elif self._closed_at is None:
            self._closed_at = self.expected
            self._bus.send(m.Close(self.name))

    def mark_unheard(self) -> None:
        """The lecture is over. Say so if it ended with audio that the engine never got to."""
        self._held.clear()
        offset, next_line = self._resume_point()
        if self.position.received - offset < SHORTEST_MARKED_LOSS:
            return
        start, end = offset / SAMPLE_RATE, self.position.received / SAMPLE_RATE
        lang = self.options.lang
        self._store(
            Caption(lang=lang, id=next_line, text="", stable=0, final=True, start=start, end=end, mark="lost")
        )

    def cancel(self) -> None:
        self._held.clear()
        if self.is_open:
            self._bus.send(m.Cancel(self.name))
        self.interrupt()

    def interrupt(self) -> None:
        """The engine has forgotten this stream and its jobs."""
        self._setbacks += self.is_open
        self.is_open, self.pace, self._retry_at = False, "live", None
        self._close_open_line()
        self._backfill.want((), lambda _lang: [])

    def revise(self, caption: Caption, by_machine: bool = False) -> None:
        """Replace a final line, or with empty text cut it. A spoken line's translations are made anew."""
        line_at = partial(self._log.line, self._lecture_id)
        spoken = line_at(caption.id)
        if not (spoken and spoken.final) or (caption.source and not spoken.text):
            return
        old = line_at(caption.id, track_of(caption))
        revised = revision(caption, caption.text, old.revision if old else 0)
        changed = [revised]
        if caption.source:
            self._backfill.note_final(revised)
        else:
            halves = partners(caption.id, line_at)
            self._partners.update(halves)
            # With a partner the old text cannot stay: a later cut might no longer find it.
            changed += self._renew(revised, keeps_text=by_machine and not halves, keeps_corrections=False)
            for half in filter(None, map(line_at, halves)):
                if half.final and half.text:
                    changed += self._renew(half, keeps_text=False, keeps_corrections=True)
        self._replace(changed)
        self._backfill.send_jobs(self.options.glossary)

    def _renew(self, line: Caption, keeps_text: bool, keeps_corrections: bool) -> list[Caption]:
        """Has a spoken line translated anew, and returns what stands for its translations until then."""
        translations = self._log.between(self._lecture_id, line.id, line.id + 1)[1:]
        staying = {each.lang for each in translations if keeps_corrections and each.machine is not None}
        self._revised.add(line.id)
        self._backfill.note_revised(line, but=staying)
        return [outdated(each, line, keeps_text) for each in translations if each.lang not in staying]

    def _replace(self, captions: list[Caption]) -> None:
        entries = [Entry(seq, each) for seq, each in enumerate(captions, self._seq + 1)]
        for entry in entries:
            self._log.replace(self._lecture_id, entry)
        self._seq = entries[-1].seq
        for entry in entries:
            self._publish(entry, None)

    def _take_revision(self, caption: Caption) -> None:
        """Of the engine's own translation. A person's work stays."""
        old = self._log.line(self._lecture_id, caption.id, caption.lang)
        if old and old.final and not old.revision and caption.id not in self._partners:
            self._replace([caption])

    def tick(self) -> None:
        self.failed_languages |= self._backfill.stalled()
        self._backfill.send_jobs(self.options.glossary)

    def handle(self, event: m.Event) -> None:
        match event:
            case m.Captioned(caption=caption) if not self.is_open or caption.id in self._revised:
                pass
            case m.Captioned(caption=caption) if caption.revision:
                self._take_revision(caption)
            case m.Captioned(caption=caption):
                delay = self.delays[caption.lang if caption.source else None]
                delay.note(caption, self.position.received / SAMPLE_RATE + self.without_audio_s)
                if caption.lang in self.options.targets:
                    self.failed_languages.discard(caption.lang)
                self._store(caption, delay.seconds)
            case m.Progress():
                self.problem, self.pace, self.heard = None, event.pace, event.heard
                if event.settled > self.position.settled and not self._all_tentative:
                    self.position.settled, self._setbacks = event.settled, 0
                self._log.save_position(self._lecture_id, self.position)
            case m.Closed():
                self.is_open = False
                if not self._resumes:  # short of `received` if audio was being sent again
                    self.position.settled = max(self.position.settled, self._closed_at or 0)
                self._log.save_position(self._lecture_id, self.position)
                self._close_open_line()
            case m.Failed():
                self.is_open, self.problem = False, FULL if event.full else event.reason
                self._retry_at = self._clock() + RETRY_AFTER_S
                self._close_open_line()
            case m.TranslationFailed():
                self.failed_languages.add(event.lang)

    def _store_translation(self, caption: Caption) -> None:
        self.failed_languages.discard(caption.lang)
        old = self._log.line(self._lecture_id, caption.id, caption.lang)
        self._store(replace(caption, revision=old.revision if old else 0))

    def _resume_point(self) -> tuple[int, int]:
        """The first sample and the first line id that no stored line covers."""
        for last in self._log.last_spoken(self._lecture_id, 1):
            return max(self.position.settled, round(last.end * SAMPLE_RATE)), last.id + 1
        return self.position.settled, 0

    def _close_open_line(self) -> None:
        recent = self._log.last_spoken(self._lecture_id, 2)
        if not recent or recent[0].final:
            return
        line, *earlier = recent
        text, start, end = line.text[: line.stable], line.start, line.stable_end
        if not text or end is None:  # all of it is heard again, from before its first word
            settled_s = max([self.position.settled / SAMPLE_RATE, *(each.end for each in earlier)])
            start = end = min(start, settled_s)
        self._store(replace(line, text=text, final=True, start=start, end=end, stable_end=None))

    def _store(self, caption: Caption, delay: float | None = None) -> None:
        entry = Entry(self._seq + 1, caption)
        if self._log.write(self._lecture_id, entry):
            self._seq = entry.seq
            if not caption.source:
                self._all_tentative = not (caption.final or caption.stable)
            if caption.final:
                self._backfill.note_final(caption)
            self._publish(entry, delay)
