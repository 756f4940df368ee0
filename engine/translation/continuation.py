"""Continue a translation from a prefix that is read in one pass. See engine/models/split.py."""

import json
from pathlib import Path

import ctranslate2

from engine.models.device import Device
from engine.models.prefix import NO_TIMESTAMPS

# With fewer tokens read in parallel, the extra pass saves nothing.
WORTHWHILE = 3


class Continuation:
    def __init__(self, folder: Path, device: Device) -> None:
        options = {"compute_type": device.text_compute_type, "intra_threads": 1}
        self._encoder = ctranslate2.Encoder(str(folder / "encoder"), device.name, **options)
        self._decoder = ctranslate2.models.Whisper(str(folder / "decoder"), device.name, **options)
        tokens = json.loads((folder / "decoder" / "vocabulary.json").read_bytes())
        self._ids = {token: number for number, token in enumerate(tokens)}
        self._shift = self._ids[NO_TIMESTAMPS]
        self._stand_ins = len(tokens) - self._shift - 1

    def finish(
        self, source: list[str], prefix: list[str], beam: int, most_tokens: int
    ) -> list[tuple[list[str], float]] | None:
        """The tokens after the prefix with their mean log probability; None if this way does not pay."""
        unknown = self._ids["<unk>"]
        prompt = [0, *(self._ids.get(token, unknown) for token in prefix)]
        parallel = max(place for place, token in enumerate(prompt) if token <= self._stand_ins)
        if parallel < WORTHWHILE:
            return None
        prompt[parallel] += self._shift
        forced = len(prompt) - parallel
        [result] = self._decoder.generate(
            self._encoder.forward_batch([source]).last_hidden_state,
            [prompt],
            beam_size=beam,
            num_hypotheses=beam,
            return_scores=True,
            suppress_blank=False,
            suppress_tokens=[unknown],
            # It decodes at most half of this, and at most what the prompt leaves of it.
            max_length=max(2 * (forced + most_tokens), len(prompt) + most_tokens),
        )
        return [
            (tokens[forced:], score) for tokens, score in zip(result.sequences, result.scores, strict=True)
        ]
