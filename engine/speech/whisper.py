"""Whisper on CTranslate2: encode, align and decode batches of short windows."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

import ctranslate2
import numpy as np
import tokenizers
from faster_whisper.tokenizer import Tokenizer

from engine.caption import SAMPLE_RATE
from engine.errors import AudimaxError
from engine.languages import english_name
from engine.models.prefix import Prompt, PromptLayout, read_vocabulary
from engine.speech.encoding import STEP_S, encode, on_cpu, rows_of
from engine.speech.identifier import JAVANESE, Identifier, Odds, Stretch, language_of
from engine.speech.pieces import Piece, group_tokens, tokens_of
from engine.speech.policy import without_pile
from engine.speech.voice import Samples

LARGEST_BATCH = {"cpu": 8, "cuda": 16}
MEL_HOP = 160
LENGTH_PENALTY = 0.5  # at 1, reciting the prompt beats a short, true ending
TOKENS_A_SECOND = 9
THRIFTY_LANGUAGES = {"en", "de", "fr", "es", "it", "pt", "nl"}  # others take more tokens for a word
STANDS_ABOVE = 0.75


@dataclass(frozen=True)
class Request:
    """One window of audio, and what is known of it."""

    audio: Samples
    lang: str
    history: list[int]
    """Tokens of what came before the window."""
    committed: Sequence[Piece] = ()
    """The window's first pieces, which are forced."""
    draft: Sequence[Piece] = ()
    """The last pass's guess at what follows."""
    hints: Sequence[int] = ()
    """Tokens of terms that may be in the window."""
    beam: int = 0
    """0 for a quick pass, which keeps the draft where it still holds and leaves new pieces untimed.
    Otherwise everything after `committed` is searched anew with this beam, and timed."""
    task: Literal["transcribe", "translate"] = "transcribe"
    identify: Stretch | None = None
    """A stretch whose language is wanted."""

    @property
    def seconds(self) -> float:
        return len(self.audio) / SAMPLE_RATE

    @property
    def batch_key(self) -> tuple[str, int]:
        return self.lang, self.beam


@dataclass(frozen=True)
class Hearing:
    """Times are seconds from the start of the window."""

    committed: list[Piece]
    pieces: list[Piece]
    odds: Odds | None = None


class Whisper:
    def __init__(self, folder: Path, device: str, compute_type: str, threads: int, workers: int = 1) -> None:
        self._model = ctranslate2.models.Whisper(
            str(folder), device, compute_type=compute_type, intra_threads=threads, inter_threads=workers
        )
        self.workers = workers
        self._side_by_side = ThreadPoolExecutor(workers, "pass")
        self._text = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._text.encode_special_tokens = True  # "<|endoftext|>" in a glossary stays text
        vocabulary = read_vocabulary(folder)
        config = json.loads((folder / "config.json").read_bytes())
        self._layout = PromptLayout(vocabulary)
        self._suppressed = [*config["suppress_ids"], *self._layout.to_suppress]
        self.languages: tuple[str, ...] = ("en",)
        self.identifier: Identifier | None = None
        """Without one, no change of language is noticed."""
        if self._model.is_multilingual:
            self.languages = tuple(language_of(vocabulary[token]) for token in config["lang_ids"])
        self._task = cache(self._task_tokens)

    def require(self, lang: str) -> None:
        if lang not in self.languages:
            raise AudimaxError(f"The speech model does not recognise {english_name(lang)}.")

    def tokenize(self, text: str) -> list[int]:
        return list(self._text.encode(text, add_special_tokens=False).ids)

    def hear(self, batch: Sequence[Request], encoded: Any = None) -> list[Hearing]:
        """One pass over requests that have the same `batch_key`. Their audio may be `encoded` ahead."""
        if encoded is None:
            encoded = self.encode([request.audio for request in batch])
        asked = {row: request.identify for row, request in enumerate(batch) if request.identify}
        odds = {}
        if asked and self.identifier:
            sounds = self.identifier.sounds(encoded, {row: batch[row].audio for row in asked})
            odds = dict(
                zip(asked, self.identifier.odds(list(zip(sounds, asked.values(), strict=True))), strict=True)
            )
        return [replace(each, odds=odds.get(row)) for row, each in enumerate(self._words(encoded, batch))]

    def _words(self, encoded: Any, batch: Sequence[Request]) -> list[Hearing]:
        if batch[0].beam:
            found = self._decode(encoded, batch, [[] for _ in batch])
            timed = zip(self._align(encoded, batch, found), batch, strict=True)
            return [
                Hearing(now.committed, without_pile(now.pieces, request.seconds)) for now, request in timed
            ]
        checked = self._align(encoded, batch, [request.draft for request in batch])
        drafts = [
            without_pile(now.pieces, request.seconds) for now, request in zip(checked, batch, strict=True)
        ]
        kept = [_still_holding(draft, request.draft) for draft, request in zip(drafts, batch, strict=True)]
        return [
            Hearing(hearing.committed, _with_times(pieces, draft))
            for hearing, draft, pieces in zip(
                checked, drafts, self._decode(encoded, batch, kept), strict=True
            )
        ]

    def hear_all(self, requests: Sequence[Request]) -> Iterator[tuple[list[int], list[Hearing]]]:
        """Sort requests into batches, and give each batch's positions in `requests` with its hearings."""
        alike = defaultdict(list)
        for row, request in enumerate(requests):
            alike[request.batch_key].append(row)
        size = LARGEST_BATCH[self._model.device]
        batches = [rows[at : at + size] for rows in alike.values() for at in range(0, len(rows), size)]
        # On a GPU, the processor's share of one batch overlaps the card's share of another.
        each = self._side_by_side.map if self.workers > 1 else map
        return each(lambda rows: (rows, self.hear([requests[row] for row in rows])), batches)

    def translate(self, batch: Sequence[Request]) -> list[list[Piece]]:
        """Untimed, since a translation does not follow the audio word by word."""
        return self._decode(self.encode([request.audio for request in batch]), batch, [[] for _ in batch])

    def _task_tokens(self, task: str, lang: str) -> list[int]:
        spoken = lang.replace(JAVANESE[1], JAVANESE[0])
        return list(Tokenizer(self._text, self._model.is_multilingual, task, spoken).sot_sequence)

    def encode(self, windows: list[Samples]) -> Any:
        return encode(self._model, windows)

    def _align(
        self, encoded: Any, batch: Sequence[Request], drafts: Sequence[Sequence[Piece]]
    ) -> list[Hearing]:
        """Time and score all pieces against the audio, in one parallel pass."""
        texts = [[*request.committed, *draft] for request, draft in zip(batch, drafts, strict=True)]
        if not any(texts):
            return [Hearing([], []) for _ in batch]
        results = self._model.align(
            encoded,
            self._task(batch[0].task, batch[0].lang),
            [self._layout.inputs(tokens_of(pieces)) for pieces in texts],
            [len(request.audio) // MEL_HOP for request in batch],
        )
        hearings = []
        for request, pieces, result in zip(batch, texts, results, strict=True):
            starts = {token: step * STEP_S for token, step in reversed(result.alignments)}
            probabilities, timed, first = result.text_token_probs, [], 0
            for piece in pieces:
                last = first + len(piece.tokens)
                probability = min(probabilities[first:last])
                timed.append(replace(piece, probability=probability, start=starts[first], end=starts[last]))
                first = last
            hearings.append(Hearing(timed[: len(request.committed)], timed[len(request.committed) :]))
        return hearings

    def _decode(self, encoded: Any, batch: Sequence[Request], kept: list[list[Piece]]) -> list[list[Piece]]:
        """The pieces that follow the committed ones, starting with those `kept`."""
        prompts = [
            self._layout.prompt(
                request.hints,
                request.history,
                self._task(request.task, request.lang),
                tokens_of([*request.committed, *held]),
            )
            for request, held in zip(batch, kept, strict=True)
        ]
        limits = list(map(_most_tokens, batch, kept))
        found = []
        for request, held, (tokens, probabilities) in zip(
            batch, kept, self._generate(encoded, prompts, limits, batch[0].beam), strict=True
        ):
            known = [piece.probability for piece in held for _ in piece.tokens]
            found.append(
                group_tokens(tokens_of(held) + tokens, known + probabilities, request.lang, self._text.decode)
            )
        return found

    def _generate(
        self, encoded: Any, prompts: list[Prompt], limits: list[int], beam: int
    ) -> list[tuple[list[int], list[float]]]:
        # Early in a lecture a stream has too little history to fill the prompt, and goes apart.
        by_length = defaultdict(list)
        for row, prompt in enumerate(prompts):
            by_length[prompt.parallel].append(row)
        outputs = {}
        for parallel, rows in by_length.items():
            steps = max(prompts[row].forced + limits[row] for row in rows)
            # The library decodes min(max_length / 2, max_length - prompt) steps.
            results = self._model.generate(
                encoded if len(by_length) == 1 else rows_of(encoded, rows),
                [prompts[row].ids for row in rows],
                beam_size=max(beam, 1),
                max_length=min(448, max(2 * steps, parallel - 1 + steps)),
                length_penalty=LENGTH_PENALTY,
                suppress_blank=False,
                suppress_tokens=self._suppressed,
                return_logits_vocab=not beam,
            )
            for row, result in zip(rows, results, strict=True):
                forced = prompts[row].forced
                tokens = result.sequences_ids[0][forced : forced + limits[row]]
                probabilities = [1.0] * len(tokens)
                if not beam:
                    logits = result.logits[0][forced : forced + len(tokens)]
                    probabilities = [_top_probability(step, self._layout.end) for step in logits]
                outputs[row] = tokens, probabilities
        return [outputs[row] for row in range(len(prompts))]


def _top_probability(logits: Any, end: int) -> float:
    scores = on_cpu(logits).ravel()[: end + 1]
    return float(1 / np.exp(scores - scores.max()).sum())


def _most_tokens(request: Request, held: list[Piece]) -> int:
    """More than anybody says in the audio that is left."""
    known_s = next((piece.start for piece in reversed([*request.committed, *held]) if piece.is_word), 0.0)
    rate = TOKENS_A_SECOND if request.lang in THRIFTY_LANGUAGES else 3 * TOKENS_A_SECOND
    return 3 + int(rate * max(0.0, request.seconds - known_s))


def _still_holding(draft: list[Piece], before: Sequence[Piece]) -> list[Piece]:
    """The start of the draft that decoding again would most likely repeat."""
    for index, (now, then) in enumerate(zip(draft, before, strict=False)):
        # A token with more than half the probability is the one that a greedy search picks. A rare
        # name never gets there; once found twice, it stands until new audio speaks against it.
        if now.probability <= 0.5 and not (then.timed and now.probability > STANDS_ABOVE * then.probability):
            return draft[:index]
    return draft


def _with_times(pieces: list[Piece], checked: list[Piece]) -> list[Piece]:
    """Carry the draft's times and probabilities over to the pieces that repeat it."""
    carried = []
    for new, old in zip(pieces, checked, strict=False):
        if new.spelling != old.spelling:
            break
        carried.append(replace(old, tokens=new.tokens, text=new.text))
    return carried + pieces[len(carried) :]
