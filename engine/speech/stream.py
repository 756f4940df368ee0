"""One hall's speech. It says what Whisper should hear next, and turns the answer into captions."""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import takewhile

from engine.caption import SAMPLE_RATE, Caption
from engine.glossary import Glossary
from engine.languages import UNSPACED
from engine.models.prefix import CONTEXT_TOKENS
from engine.speech import coverage, display, policy
from engine.speech.backlog import Backlog, Lost, Switch
from engine.speech.echo import EchoFilter
from engine.speech.following import Follower
from engine.speech.lines import RUN_ON_FROM, Lines, longest_run
from engine.speech.pieces import Piece, tokens_of
from engine.speech.script import OPENINGS, PUNCTUATED
from engine.speech.terms import Terms
from engine.speech.voice import Break, Frame
from engine.speech.whisper import Hearing, Request
from engine.speech.window import FRAME_S, Window

TRIM_ABOVE_S, TRIM_TO_S = 10.0, 8.3
LONGEST_WINDOW_S = 16.0
QUICK_PASS_UP_TO_S = 2.0
SEARCH_UP_TO_S = 0.6  # longer steps mean that the worker is busy
BEAM = 4
LOOP_OVERDUE_AFTER_S = 7.0
UNCLEAR_AFTER_S, HEARD_AGAIN_S = 5.0, 1.5
SHORT_WORD_S = 0.15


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
        expected: Collection[str] = (),
    ) -> None:
        self.follower = Follower(lang, expected)
        self.backlog = Backlog(offset)
        self._tokenize = tokenize
        self._echo = EchoFilter()
        self._window = Window()
        self._lines = Lines(lang, first_line, offset / SAMPLE_RATE)
        self._history = tokenize(" " + context.strip()) if context else self._opening()
        self._recent = context
        """The end of the history, as text."""
        self._committed: list[Piece] = []
        self._draft: list[Piece] = []
        self._shown: list[Piece] = []
        self._withheld: list[Piece] = []
        """Committed, in the lecture's time, but shown as tentative while their language is in doubt."""
        self._closing = False
        self._beam = 0
        self._searched: list[Piece] | None = None
        """What a closing search found, while a greedy pass looks for more."""
        self._cut_at: int | None = None
        """Where the audio last stopped in mid-speech."""
        self.set_glossary(glossary)

    @property
    def lang(self) -> str:
        return self._lines.lang

    @property
    def settled(self) -> int:
        """Audio before this offset is silence or lies in final lines."""
        if (open_since := self._lines.open_since) is not None:
            return int(open_since * SAMPLE_RATE)
        if self._cut_at == self.backlog.received:  # half a word can be heard again with its other half
            return int(self._lines.spoken_until * SAMPLE_RATE)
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
        frames: list[Frame] = []
        while not self._closing and isinstance(self.backlog.first, Frame | Break):
            if before_s + len(frames) * FRAME_S >= max(LONGEST_WINDOW_S, before_s + 1):
                break
            if isinstance(item := self.backlog.take(), Frame):
                frames.append(item)
            else:
                self._closing = True
        window.frames += self._echo.clean(frames)
        if window.voiced_s(0) < policy.SHORTEST_SPEECH_S:
            return None
        step_s = window.seconds - before_s
        wanted = self._searched is None if self._closing else policy.wants_search(self._draft, window.seconds)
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
            identify=self.follower.wanted(window, self._closing),
            spectrogram=window.spectrogram,
        )

    def apply(self, hearing: Hearing | None, tentative: bool = True) -> list[Caption]:
        captions = self._advance(hearing, tentative) if hearing else self._close() if self._closing else []
        while not self._closing and isinstance(item := self.backlog.first, Lost | Switch):
            self.backlog.take()
            if isinstance(item, Lost):
                captions += self._lines.mark("lost", item.start / SAMPLE_RATE, item.end / SAMPLE_RATE)
            else:
                self.follower.switch(item.lang)
                captions += self._speak(item.lang)
        return captions

    def _speak(self, lang: str) -> list[Caption]:
        captions = self._lines.switch(lang)
        self._history, self._recent = self._opening(), ""
        self.set_glossary(self._glossary)
        return captions

    def _follow(self, hearing: Hearing) -> list[Caption] | None:
        """None if the words are in the right language."""
        window, follower, was_expected = self._window, self.follower, self.follower.is_expected
        if hearing.odds:
            follower.look(window, hearing.odds, window.voiced_s(0))
            follower.look_at_opening(window, hearing.odds, self._closing)
        written_s = window.time_of(int(self._lines.spoken_until * SAMPLE_RATE))
        if (cut_s := follower.change(window, self._closing, written_s)) is None:
            return None if was_expected else self._pass_over()
        if was_expected:
            draft = self._believed(hearing.pieces)
            heard = [*self._withheld, *map(window.in_lecture_time, draft)]
            captions = self._lines.update(_until(heard, window.lecture_time(cut_s) + SHORT_WORD_S))
        else:
            captions = self._lines.mark("language", *window.lecture_span(0, cut_s))
        window.drop_before(cut_s)
        self._committed, self._draft, self._shown, self._withheld, self._searched = [], [], [], [], None
        return captions + self._speak(follower.lang)

    def _pass_over(self) -> list[Caption]:
        """Speech in a language that is not expected. Its end is kept, where another may have begun."""
        window = self._window
        over_s = window.seconds if self._closing else max(window.seconds - TRIM_TO_S, 0.0)
        captions = self._lines.mark("language", *window.lecture_span(0, over_s))
        window.drop_before(over_s)
        return captions + (self._close() if self._closing else [])

    def _advance(self, hearing: Hearing, tentative: bool) -> list[Caption]:
        window = self._window
        self._committed = hearing.committed
        if (captions := self._follow(hearing)) is not None:
            return captions
        loop = policy.loop_start([*self._committed, *hearing.pieces])
        pieces = hearing.pieces if loop is None else hearing.pieces[: max(0, loop - len(self._committed))]
        pieces, again = self._terms.steer(self._believed(pieces))
        if self._closing:
            return self._finish(pieces)

        last_try = not self._explained_s(pieces) and self._history == self._opening()
        stuck = self._missed_s(pieces) > (UNCLEAR_AFTER_S if last_try else coverage.MISSED_SPEECH_S)
        overdue = window.seconds - (self._committed[-1].end if self._committed else 0) > LOOP_OVERDUE_AFTER_S
        if (stuck or (overdue and loop is not None)) and not self.follower.is_changing(window):
            return self._start_afresh(pieces)
        count = policy.committable(pieces[:again], window.seconds, searched=self._beam > 0)
        if (skipped := self._first_skipped(pieces[:count])) is not None:
            return self._start_afresh(pieces[:skipped])
        if window.seconds >= LONGEST_WINDOW_S and not count:
            return self._commit(pieces, len(pieces), []) + self._close()
        # Words should appear on the line where they will stay, so a break is settled before them.
        line_break = self._lines.next_break(
            [window.in_lecture_time(piece) for piece in pieces], self._withheld
        )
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
        captions = self._commit(pieces, count, shown, self.follower.doubted_from(window))
        if again is not None:
            del self._draft[max(0, again - count) :]
        self._trim()
        return captions

    def _believed(self, pieces: list[Piece]) -> list[Piece]:
        window, committed = self._window, self._committed
        pieces = coverage.with_voice(window, pieces, committed)
        if self._closing and window.quiet_s < display.WORD_OVER_AFTER_S:
            pieces = policy.without_cut_word(pieces, window.seconds)
        return pieces if policy.credible(pieces, committed) else []

    def _finish(self, pieces: list[Piece]) -> list[Caption]:
        """No more audio will come, so whatever voice is left over must be heard now, or marked."""
        searched, self._searched = self._searched, None
        if self._beam > 1 and self._missed_s(pieces) > SHORT_WORD_S:
            # A search prefers ending early to a doubtful word, and so loses what the draft had.
            self._searched = pieces
            return []
        if searched is not None and self._missed_s(searched) < self._missed_s(pieces) + SHORT_WORD_S:
            pieces = searched
        if (skipped := self._first_skipped(pieces)) is not None:
            return self._start_afresh(pieces[:skipped])
        heard = [*self._committed, *pieces]
        if any(hole.index == len(heard) for hole in coverage.holes(self._window, heard)):
            return self._start_afresh(pieces)
        if self._window.quiet_s < display.WORD_OVER_AFTER_S:
            self._cut_at = self.backlog.received
        return self._commit(pieces, len(pieces), []) + self._close()

    def _explained_s(self, pieces: list[Piece]) -> float:
        return min(policy.explained_until([*self._committed, *pieces]), self._window.seconds)

    def _missed_s(self, pieces: list[Piece]) -> float:
        """Voice after the last word."""
        return self._window.voiced_s(self._explained_s(pieces))

    def _skipped(self, pieces: list[Piece]) -> list[coverage.Hole]:
        """Voice before any of these words that Whisper passed over."""
        known = len(self._committed)
        holes = coverage.holes(self._window, [*self._committed, *pieces])
        return [replace(h, index=h.index - known) for h in holes if 0 <= h.index - known < len(pieces)]

    def _first_skipped(self, pieces: list[Piece]) -> int | None:
        """The first piece after passed-over voice that has not yet been heard without a prompt."""
        tried = not self._committed and self._history == self._opening()
        return next((hole.index for hole in self._skipped(pieces) if hole.start or not tried), None)

    def _commit(
        self, pieces: list[Piece], count: int, shown: list[Piece], doubted_s: float | None = None
    ) -> list[Caption]:
        window, captions, done = self._window, [], 0
        timed = [*self._withheld, *map(window.in_lecture_time, pieces[:count])]
        for hole in self._skipped(pieces[:count]):
            index = len(self._withheld) + hole.index
            captions += self._lines.update(timed[done:index])
            captions += self._lines.mark("unclear", *window.lecture_span(hole.start, hole.end))
            done = index
        self._committed = [*self._committed, *pieces[:count]]
        self._draft, self._shown = pieces[count:], shown
        stable = timed[done:] if doubted_s is None else _until(timed[done:], window.lecture_time(doubted_s))
        self._withheld = timed[done + len(stable) :]
        return captions + self._lines.update(stable, [*self._withheld, *map(window.in_lecture_time, shown)])

    def _trim(self) -> None:
        window, committed = self._window, self._committed
        if window.seconds <= TRIM_ABOVE_S:
            return
        if cut := policy.cut_point(committed, window.seconds - TRIM_TO_S, self.lang not in UNSPACED):
            gone_s = window.drop_before(committed[cut].start)
            self._remember(committed[:cut])
            self._committed, self._draft, self._shown = (
                [replace(piece, start=piece.start - gone_s, end=piece.end - gone_s) for piece in pieces]
                for pieces in (committed[cut:], self._draft, self._shown)
            )

    def _start_afresh(self, pieces: list[Piece]) -> list[Caption]:
        """After `pieces`, Whisper skips speech or loops. Try without the text that led it there, once."""
        window, explained_s = self._window, self._explained_s(pieces)
        captions = self._commit(pieces, len(pieces), [])
        if explained_s < FRAME_S and self._history == self._opening():
            # The newest audio may hold the start of something clear.
            explained_s = window.seconds - (0 if self._closing else HEARD_AGAIN_S)
            captions += self._lines.mark("unclear", *window.lecture_span(0, explained_s))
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
        self._recent = (self._recent + "".join(piece.text for piece in pieces))[-RUN_ON_FROM:]
        # As a prompt, text without punctuation would set the style for good.
        if longest_run(self._recent, self.lang) >= RUN_ON_FROM:
            self._history, self._recent = self._tokenize(PUNCTUATED.get(self.lang, "")), ""

    def _opening(self) -> list[int]:
        return self._tokenize(OPENINGS.get(self.lang, ""))


def _until(pieces: list[Piece], time: float) -> list[Piece]:
    """Punctuation goes with the word before it."""
    return list(takewhile(lambda piece: piece.end <= time or not piece.is_word, pieces))
