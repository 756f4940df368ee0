"""Whisper on CTranslate2: encode, decode and align batches of short windows."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import accumulate, groupby, pairwise, takewhile
from pathlib import Path
from typing import Any, Literal

import ctranslate2
import tokenizers
from faster_whisper.tokenizer import Tokenizer

from engine.caption import SAMPLE_RATE
from engine.errors import AudimaxError
from engine.languages import english_name
from engine.models.prefix import Prompt, PromptLayout, read_vocabulary
from engine.speech.encoding import STEP_S, encode, part_of
from engine.speech.identifier import JAVANESE, Identifier, Odds, Stretch, language_of
from engine.speech.pieces import Piece, group_tokens, tokens_of
from engine.speech.policy import judged, without_pile
from engine.speech.spectrogram import HOP, Sound, Spectrogram
from engine.speech.voice import Samples

LENGTH_PENALTY = 0.5  # at 1, reciting the prompt beats a short, true ending
TOKENS_A_SECOND = 9
THRIFTY_LANGUAGES = {"en", "de", "fr", "es", "it", "pt", "nl"}  # others take more tokens for a word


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
    """0 for a quick pass, which keeps the draft where it holds.
    Otherwise everything after `committed` is searched anew with this beam."""
    task: Literal["transcribe", "translate"] = "transcribe"
    identify: Stretch | None = None
    """A stretch whose language is wanted."""
    spectrogram: Spectrogram = field(default_factory=Spectrogram)

    @property
    def held(self) -> list[Piece]:
        """The start of the draft that is taken as given."""
        return [] if self.beam else list(takewhile(lambda piece: piece.holds, self.draft))

    @property
    def sound(self) -> Sound:
        return self.audio, self.spectrogram

    @property
    def seconds(self) -> float:
        return len(self.audio) / SAMPLE_RATE

    @property
    def width(self) -> int:
        return max(self.beam, 1)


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
        self.workers, self._made_from = workers, (folder, device, compute_type)
        self._beside = ThreadPoolExecutor(workers, "language")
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

    def copy(self, threads: int, workers: int) -> "Whisper":
        """The library fixes a model's threads when it loads it."""
        other = Whisper(*self._made_from, threads, workers)
        other.identifier = self.identifier
        return other

    def require(self, lang: str) -> None:
        if lang not in self.languages:
            raise AudimaxError(f"The speech model does not recognise {english_name(lang)}.")

    def tokenize(self, text: str) -> list[int]:
        return list(self._text.encode(text, add_special_tokens=False).ids)

    def hear(self, batch: Sequence[Request], encoded: Any = None) -> list[Hearing]:
        """One pass over requests of the same `width`, in any languages. They may be `encoded` ahead."""
        order, prompts = list(range(len(batch))), list(map(self._prompt, batch))
        if encoded is None:
            order.sort(key=lambda row: (prompts[row].parallel, batch[row].lang))
            batch, prompts = [batch[row] for row in order], [prompts[row] for row in order]
            encoded = self.encode([each.sound for each in batch])
        odds = self._beside.submit(self._odds, encoded, batch)
        found, hearings = self._decode(encoded, batch, prompts), []
        for rows in _runs([request.lang for request in batch]):
            hearings += self._align(part_of(encoded, rows), batch[rows], found[rows])
        placed = {order[row]: replace(each, odds=odds.result().get(row)) for row, each in enumerate(hearings)}
        return [placed[row] for row in range(len(batch))]

    def _odds(self, encoded: Any, batch: Sequence[Request]) -> dict[int, Odds]:
        asked = {row: request.identify for row, request in enumerate(batch) if request.identify}
        if not (asked and self.identifier):
            return {}
        sounds = self.identifier.sounds(encoded, {row: batch[row].sound for row in asked})
        return dict(
            zip(asked, self.identifier.odds(list(zip(sounds, asked.values(), strict=True))), strict=True)
        )

    def translate(self, batch: Sequence[Request]) -> list[list[Piece]]:
        """Untimed, since a translation does not follow the audio word by word."""
        encoded = self.encode([request.sound for request in batch])
        return self._decode(encoded, batch, list(map(self._prompt, batch)))

    def _task_tokens(self, task: str, lang: str) -> list[int]:
        spoken = lang.replace(JAVANESE[1], JAVANESE[0])
        return list(Tokenizer(self._text, self._model.is_multilingual, task, spoken).sot_sequence)

    def encode(self, sounds: Sequence[Sound]) -> Any:
        return encode(self._model, sounds)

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
            [len(request.audio) // HOP for request in batch],
        )
        hearings = []
        for request, pieces, result in zip(batch, texts, results, strict=True):
            starts = {token: step * STEP_S for token, step in reversed(result.alignments)}
            probabilities, timed, first = result.text_token_probs, [], 0
            for piece in pieces:
                last = first + len(piece.tokens)
                probability = min(probabilities[first:last])
                timed.append(Piece(piece.tokens, piece.text, probability, starts[first], starts[last]))
                first = last
            known = len(request.committed)
            draft = without_pile(timed[known:], request.seconds)
            hearings.append(Hearing(timed[:known], judged(draft, request.draft, request.seconds)))
        return hearings

    def _prompt(self, request: Request) -> Prompt:
        given = tokens_of([*request.committed, *request.held])
        return self._layout.prompt(
            request.hints, request.history, self._task(request.task, request.lang), given
        )

    def _decode(self, encoded: Any, batch: Sequence[Request], prompts: list[Prompt]) -> list[list[Piece]]:
        """The pieces that follow the committed ones."""
        found = []
        ends = [prompt.forced + _most_tokens(request) for prompt, request in zip(prompts, batch, strict=True)]
        # A stream with too little history to fill its prompt goes apart. Whisper would read any padding.
        for rows in _runs([prompt.parallel for prompt in prompts]):
            steps = max(ends[rows])
            found += self._model.generate(
                part_of(encoded, rows),
                [prompt.ids for prompt in prompts[rows]],
                beam_size=batch[0].width,
                # The library decodes min(max_length / 2, max_length - prompt) steps.
                max_length=min(448, max(2 * steps, prompts[rows.start].parallel - 1 + steps)),
                length_penalty=LENGTH_PENALTY,
                suppress_blank=False,
                suppress_tokens=self._suppressed,
            )
        return [
            group_tokens(
                tokens_of(request.held) + result.sequences_ids[0][prompt.forced : end],
                request.lang,
                self._text.decode,
            )
            for request, prompt, end, result in zip(batch, prompts, ends, found, strict=True)
        ]


def _runs(keys: Sequence[object]) -> list[slice]:
    """The stretches of rows that have the same key."""
    edges = list(accumulate((len(list(run)) for _, run in groupby(keys)), initial=0))
    return [slice(*pair) for pair in pairwise(edges)]


def _most_tokens(request: Request) -> int:
    """More than anybody says in the audio that is left."""
    known_s = next(
        (piece.start for piece in reversed([*request.committed, *request.held]) if piece.is_word), 0.0
    )
    rate = TOKENS_A_SECOND if request.lang in THRIFTY_LANGUAGES else 3 * TOKENS_A_SECOND
    return 3 + int(rate * max(0.0, request.seconds - known_s))
