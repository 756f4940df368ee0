"""One hall's speech. It says what Whisper should hear next, and turns the answer into captions."""

from collections.abc import Callable
from dataclasses import replace

from engine.caption import SAMPLE_RATE, Caption
from engine.glossary import Glossary
from engine.languages import UNSPACED
from engine.models.prefix import CONTEXT_TOKENS
from engine.speech import display, policy
from engine.speech.backlog import Backlog, Lost, Switch
from engine.speech.lines import Lines
from engine.speech.pieces import Piece, tokens_of
from engine.speech.script import OPENINGS
from engine.speech.terms import Terms
from engine.speech.voice import Break, Frame
from engine.speech.whisper import Hearing, Request
from engine.speech.window import Window

TRIM_ABOVE_S, TRIM_TO_S = 10.0, 8.3
LONGEST_WINDOW_S = 16.0
QUICK_PASS_UP_TO_S = 2.0
SEARCH_UP_TO_S = 0.6  # longer steps mean that the worker is busy
BEAM = 4
LOOP_OVERDUE_AFTER_S = 7.0
UNCLEAR_AFTER_S, HEARD_AGAIN_S = 5.0, 1.5


class SpeechStream:
    """Feed `backlog`; whenever it is due, pass `request()` to Whisper and its answer to `apply`."""

    def __init__(
        self,
        lang: str,
        tokenize: Callable[[str], list[int]],
        offset: int = 0,
        first_line: int = 0,
        context: str = "",
        glossary: Glossary = (),
    ) -> None:
        self.backlog = Backlog(offset)
        self._tokenize = tokenize
        self._window = Window()
        self._lines = Lines(lang, first_line, offset / SAMPLE_RATE)
        self._history = tokenize(" " + context.strip()) if context else self._opening()
        self._committed: list[Piece] = []
        self._draft: list[Piece] = []
        self._shown: list[Piece] = []
        self._closing = False
        self._beam = 0
        self.set_glossary(glossary)

    @property
    def lang(self) -> str:
        return self._lines.lang

    @property
    def settled(self) -> int:
        """Audio before this offset is silence or lies in final lines."""
        if (open_since := self._lines.open_since) is not None:
            return int(open_since * SAMPLE_RATE)
        if not self._window.frames:
            return self.backlog.first_offset
        return max(self._window.frames[0].offset, int(self._lines.spoken_until * SAMPLE_RATE))

    @property
    def idle(self) -> bool:
        return not self.backlog and not self._closing

    def set_glossary(self, glossary: Glossary) -> None:
        self._glossary, self._terms = glossary, Terms(glossary, self.lang, self._tokenize)

    def due(self, step_s: float) -> bool:
        return self._closing or self.backlog.due(step_s)

    def request(self) -> Request | None:
        """Take in waiting audio. None when Whisper has nothing to do: call `apply(None)`."""
        window, before_s = self._window, self._window.seconds
        while not self._closing and isinstance(self.backlog.first, Frame | Break):
            if window.seconds >= max(LONGEST_WINDOW_S, before_s + 1):
                break
            if isinstance(item := self.backlog.take(), Frame):
                window.frames.append(item)
            else:
                self._closing = True
        if window.voiced_s(0) < policy.SHORTEST_SPEECH_S:
            return None
        step_s = window.seconds - before_s
        wanted = self._closing or policy.wants_search(self._draft, window.seconds)
        self._beam = (
            BEAM if wanted and step_s <= SEARCH_UP_TO_S else int(self._closing or step_s > QUICK_PASS_UP_TO_S)
        )
        return Request(
            window.audio(),
            self.lang,
            self._history,
            self._committed,
            self._draft,
            self._terms.hints,
            self._beam,
        )

    def apply(self, hearing: Hearing | None, tentative: bool = True) -> list[Caption]:
        captions = self._advance(hearing, tentative) if hearing else self._close() if self._closing else []
        while not self._closing and isinstance(item := self.backlog.first, Lost | Switch):
            self.backlog.take()
            if isinstance(item, Lost):
                captions += self._lines.mark("lost", item.start / SAMPLE_RATE, item.end / SAMPLE_RATE)
            else:
                self._lines.lang = item.lang
                self._history = self._opening()
                self.set_glossary(self._glossary)
        return captions

    def _advance(self, hearing: Hearing, tentative: bool) -> list[Caption]:
        window = self._window
        self._committed, pieces = hearing.committed, hearing.pieces
        loop = policy.loop_start([*self._committed, *pieces])
        if loop is not None:
            pieces = pieces[: max(0, loop - len(self._committed))]
        starts = [piece.start for piece in [*self._committed, *pieces] if piece.is_word and piece.timed]
        pieces = policy.sayable(pieces, window.voiced_s(max(starts, default=0.0)))
        if not policy.credible(pieces, self._committed):
            pieces = []
        pieces, again = self._terms.steer(pieces)
        explained_s = min(policy.explained_until([*self._committed, *pieces]), window.seconds)
        missed_s = window.voiced_s(explained_s)
        last_try = not explained_s and self._history == self._opening()
        stuck = missed_s > (UNCLEAR_AFTER_S if last_try and not self._closing else policy.MISSED_SPEECH_S)
        overdue = window.seconds - (self._committed[-1].end if self._committed else 0) > LOOP_OVERDUE_AFTER_S
        if stuck or (overdue and loop is not None):
            return self._commit(pieces, len(pieces), []) + self._start_afresh(explained_s)
        if self._closing:
            return self._commit(pieces, len(pieces), []) + self._close()

        count = policy.committable(pieces[:again], window.seconds, searched=self._beam > 0)
        if window.seconds >= LONGEST_WINDOW_S and not count:
            return self._commit(pieces, len(pieces), []) + self._close()
        # Words should appear on the line where they will stay, so a break is settled before them.
        line_break = self._lines.next_break(pieces)
        if line_break and display.count_words(pieces[:line_break]) < display.count_words(self._shown):
            line_break = None
        if line_break and line_break > count and policy.settles_break(pieces, line_break):
            count = line_break
        shown = []
        if tentative:
            done = display.count_words(pieces[:count])
            before, on_screen = display.after_words(self._draft, done), display.after_words(self._shown, done)
            shown = display.tentative(pieces[count:], before, on_screen, window.quiet_s)
            if line_break and line_break > count:
                shown = shown[: line_break - count]
        captions = self._commit(pieces, count, shown)
        if again is not None:
            del self._draft[max(0, again - count) :]
        self._trim()
        return captions

    def _commit(self, pieces: list[Piece], count: int, shown: list[Piece]) -> list[Caption]:
        self._committed = [*self._committed, *pieces[:count]]
        self._draft, self._shown = pieces[count:], shown
        stable, tentative = (
            [self._window.in_lecture_time(p) for p in part] for part in (pieces[:count], shown)
        )
        return self._lines.update(stable, tentative)

    def _trim(self) -> None:
        window, committed = self._window, self._committed
        if window.seconds <= TRIM_ABOVE_S:
            return
        if cut := policy.cut_point(committed, window.seconds - TRIM_TO_S, self.lang not in UNSPACED):
            gone_s = window.drop_before(committed[cut].start)
            self._remember(committed[:cut])
            self._committed = [
                replace(p, start=p.start - gone_s, end=p.end - gone_s) for p in committed[cut:]
            ]

    def _start_afresh(self, explained_s: float) -> list[Caption]:
        """Whisper is passing over speech, or looping. Try without the text that led it there, once."""
        window, captions = self._window, []
        if not self._committed and self._history == self._opening():
            # The newest audio may hold the start of something clear.
            explained_s = window.seconds - (0 if self._closing else HEARD_AGAIN_S)
            captions = self._lines.mark("unclear", window.lecture_time(0), window.lecture_time(explained_s))
        window.drop_before(explained_s)
        self._committed, self._history = [], self._opening()
        return captions

    def _close(self) -> list[Caption]:
        self._remember(self._committed)
        self._window, self._closing = Window(), False
        self._committed, self._draft, self._shown = [], [], []
        return self._lines.close()

    def _remember(self, pieces: list[Piece]) -> None:
        self._history = [*self._history, *tokens_of(pieces)][-CONTEXT_TOKENS:]

    def _opening(self) -> list[int]:
        return self._tokenize(OPENINGS.get(self.lang, ""))
