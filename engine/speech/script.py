"""Chinese and Japanese as readers expect them: one script, no spaces, full-width punctuation."""

from dataclasses import replace
from functools import cache

from opencc import OpenCC

from engine.speech.pieces import Piece

# Whisper goes on in the script and punctuation of the text before.
OPENINGS = {"zh": "同学们好，我们现在开始上课。", "ja": "皆さん、こんにちは。講義を始めます。"}

_FULL_WIDTH = {"zh": {",": "，", "?": "？", "!": "！", ";": "；"}, "ja": {",": "、", "?": "？", "!": "！"}}


@cache
def _simplifier() -> OpenCC:
    return OpenCC("t2s")


def in_script(piece: Piece, lang: str) -> Piece:
    if lang not in _FULL_WIDTH:
        return piece
    text = _FULL_WIDTH[lang].get(piece.text, piece.text)
    if not text.isascii():
        text = text.lstrip()
    return replace(piece, text=_simplifier().convert(text) if lang == "zh" else text)
