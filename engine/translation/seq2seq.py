"""Encoder-decoder models on CTranslate2: OPUS-MT, M2M100, MADLAD-400 and T5."""

import re
from collections.abc import Sequence
from pathlib import Path
from unicodedata import is_normalized

import ctranslate2

from engine.models.device import Device
from engine.translation.continuation import Continuation
from engine.translation.dialects import Dialect
from engine.translation.translator import Hypothesis, Request

# A step is bound by reading the weights, so four hypotheses cost a quarter more than one.
BEAM, HURRIED_BEAM = 4, 2
MOST_UNBATCHED = 3
SPACE = "▁"
_BYTES = re.compile(r"(?:<0x[0-9A-F]{2}>)+")


class Seq2Seq:
    follows_instructions = False
    continues = True
    remote = False

    def __init__(self, folder: Path, dialect: Dialect, device: Device) -> None:
        self.dialect = dialect
        # One thread: a second does nothing for decoding, and speech needs it.
        self._model = ctranslate2.Translator(
            str(folder), device.name, compute_type=device.text_compute_type, intra_threads=1
        )
        split = device.name == "cpu" and (folder / "decoder").is_dir()
        self._continuation = Continuation(folder, device) if split else None
        self._most = device.lines_at_once
        self.batch = 1 if split else self._most

    def translate(self, requests: Sequence[Request]) -> list[list[Hypothesis]]:
        dialect = self.dialect
        sources = [dialect.source_tokens(r.text, r.source, r.target) for r in requests]
        prefixes = [
            dialect.opening(r.target) + dialect.target_pieces.encode(r.prefix, out_type=str) for r in requests
        ]
        # Room for any real translation, but not for a model that repeats itself or runs on.
        longest = 3 * max(len(dialect.source_pieces.encode(request.text)) for request in requests)
        longest = max(longest, *map(len, prefixes)) + 6
        beam = HURRIED_BEAM if all(request.hurried for request in requests) else BEAM
        endings: dict[int, list[tuple[list[str], float]]] = {}
        if self._continuation and len(requests) <= MOST_UNBATCHED:
            for number, (source, prefix) in enumerate(zip(sources, prefixes, strict=True)):
                if found := self._continuation.finish(source, prefix, beam, longest - len(prefix)):
                    endings[number] = found
        if batch := [number for number in range(len(requests)) if number not in endings]:
            results = self._model.translate_batch(
                [sources[number] for number in batch],
                target_prefix=[prefixes[number] for number in batch],
                max_batch_size=self._most,
                beam_size=beam,
                num_hypotheses=beam,
                return_scores=True,
                disable_unk=True,
                max_decoding_length=longest,
            )
            for number, result in zip(batch, results, strict=True):
                rests = (tokens[len(prefixes[number]) :] for tokens in result.hypotheses)
                endings[number] = list(zip(rests, result.scores, strict=True))
        return [
            [Hypothesis(_joined(request.prefix, tokens), score) for tokens, score in endings[number]]
            for number, request in enumerate(requests)
        ]

    def likeliest(self, request: Request, texts: Sequence[str]) -> str:
        """Of these translations."""
        dialect = self.dialect
        source = dialect.source_tokens(request.text, request.source, request.target)
        targets = [
            dialect.opening(request.target) + dialect.target_pieces.encode(text, out_type=str)
            for text in texts
        ]
        scored = self._model.score_batch([source] * len(texts), targets)
        return max(zip(texts, scored, strict=True), key=lambda pair: sum(pair[1].log_probs))[0]

    def can_copy(self, text: str) -> bool:
        pieces = self.dialect.source_pieces
        return pieces.unk_id() not in pieces.encode(text) and is_normalized("NFKC", text)


def _joined(prefix: str, tokens: list[str]) -> str:
    """The prefix is kept letter for letter, whatever the tokenizer would make of it."""
    rest = "".join(token for token in tokens if not token.startswith(("<extra_id_", "<pad>")))
    return (prefix + _BYTES.sub(_characters, rest).replace(SPACE, " ")).strip()


def _characters(pieces: re.Match[str]) -> str:
    """A model spells a character that it has no piece for in bytes."""
    return bytes.fromhex(re.sub("<0x|>", "", pieces[0])).decode(errors="ignore")
