"""How each family of encoder-decoder models is told what to translate into."""

import json
import re
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from engine.errors import AudimaxError
from engine.languages import english_name

END = "</s>"
T5_PAIRS = "en-de en-fr en-ro"


class Dialect:
    pairs = ""
    """The pairs that the model's own files reveal; empty if it has them all."""

    def __init__(self, source_pieces: Path, target_pieces: Path | None = None) -> None:
        self.source_pieces = SentencePieceProcessor(str(source_pieces))
        self.target_pieces = (
            SentencePieceProcessor(str(target_pieces)) if target_pieces else self.source_pieces
        )

    def source_tokens(self, text: str, source: str, target: str) -> list[str]:
        return [*self.source_pieces.encode(text, out_type=str), END]

    def opening(self, target: str) -> list[str]:
        """The tokens that the output has to start with."""
        return []


class T5(Dialect):
    pairs = T5_PAIRS

    def source_tokens(self, text: str, source: str, target: str) -> list[str]:
        task = f"translate {english_name(source)} to {english_name(target)}: "
        return super().source_tokens(task + text, source, target)


class Madlad(Dialect):
    def source_tokens(self, text: str, source: str, target: str) -> list[str]:
        return super().source_tokens(f"<2{target}> {text}", source, target)


class M2M100(Dialect):
    def source_tokens(self, text: str, source: str, target: str) -> list[str]:
        return [f"__{source}__", *super().source_tokens(text, source, target)]

    def opening(self, target: str) -> list[str]:
        return [f"__{target}__"]


class Marian(Dialect):
    def __init__(self, folder: Path, tags: dict[str, str]) -> None:
        super().__init__(folder / "source.spm", folder / "target.spm")
        vocabulary = set(json.loads(next(folder.glob("s*_vocabulary.json")).read_bytes()))
        self._tags = {lang: tag for lang, tag in tags.items() if tag in vocabulary}
        # The OPUS-MT converter's models add the end token themselves.
        self._adds_end = json.loads((folder / "config.json").read_bytes()).get("add_source_eos", False)
        about = folder / "tokenizer_config.json"
        languages = json.loads(about.read_bytes()) if about.is_file() else {}
        self.pairs = f"{languages.get('source_lang')}-{languages.get('target_lang')}"
        if named := re.search(r"\b[a-z]{2}-[a-z]{2}(?=@|$)", folder.name):
            self.pairs = named[0]

    def source_tokens(self, text: str, source: str, target: str) -> list[str]:
        tokens = super().source_tokens(text, source, target)
        tag = [self._tags[target]] if target in self._tags else []
        return tag + (tokens[:-1] if self._adds_end else tokens)


def dialect_of(folder: Path, tags: dict[str, str]) -> Dialect:
    """Told by the tokenizer's files, so that folders from CTranslate2's own converters work too."""
    if (folder / "source.spm").is_file():
        return Marian(folder, tags)
    if (pieces := folder / "sentencepiece.bpe.model").is_file():
        return M2M100(pieces)
    if (pieces := folder / "spiece.model").is_file():
        t5 = T5(pieces)
        return t5 if t5.source_pieces.is_unknown(t5.source_pieces["<2en>"]) else Madlad(pieces)
    raise AudimaxError("it has no tokenizer of a translation model, such as source.spm or spiece.model")
