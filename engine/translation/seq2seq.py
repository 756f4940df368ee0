"""Encoder-decoder models on CTranslate2: OPUS-MT, M2M100, MADLAD-400 and T5."""

from collections.abc import Sequence
from pathlib import Path
from unicodedata import is_normalized

import ctranslate2

from engine.models.device import Device
from engine.translation.dialects import Dialect
from engine.translation.translator import Hypothesis, Request

# A step is bound by reading the weights, so four hypotheses cost a quarter more than one.
BEAM = 4
SPACE = "▁"


class Seq2Seq:
    follows_instructions = False
    continues = True

    def __init__(self, folder: Path, dialect: Dialect, device: Device) -> None:
        self.dialect = dialect
        # One thread: a second does nothing for decoding, and speech needs it.
        self._model = ctranslate2.Translator(
            str(folder), device.name, compute_type=device.compute_type, intra_threads=1
        )

    def translate(self, requests: Sequence[Request]) -> list[list[Hypothesis]]:
        dialect = self.dialect
        prefixes = [
            dialect.opening(r.target) + dialect.target_pieces.encode(r.prefix, out_type=str) for r in requests
        ]
        # Room for any real translation, but not for a model that repeats itself or runs on.
        longest = max(len(dialect.source_pieces.encode(request.text)) for request in requests)
        results = self._model.translate_batch(
            [dialect.source_tokens(r.text, r.source, r.target) for r in requests],
            target_prefix=prefixes,
            beam_size=BEAM,
            num_hypotheses=BEAM,
            return_scores=True,
            disable_unk=True,
            max_decoding_length=max(3 * longest, *map(len, prefixes)) + 6,
        )
        return [
            [
                Hypothesis(_joined(request.prefix, tokens[len(prefix) :]), score)
                for tokens, score in zip(result.hypotheses, result.scores, strict=True)
            ]
            for request, prefix, result in zip(requests, prefixes, results, strict=True)
        ]

    def can_copy(self, text: str) -> bool:
        pieces = self.dialect.source_pieces
        return pieces.unk_id() not in pieces.encode(text) and is_normalized("NFKC", text)


def _joined(prefix: str, tokens: list[str]) -> str:
    """The prefix is kept letter for letter, whatever the tokenizer would make of it."""
    rest = "".join(token for token in tokens if not token.startswith(("<extra_id_", "<pad>")))
    return (prefix + rest.replace(SPACE, " ")).strip()
