"""Text as readers expect it: with punctuation; Chinese and Japanese in one script and without spaces."""

from dataclasses import replace
from functools import cache

from opencc import OpenCC

from engine.speech.pieces import Piece

# Whisper goes on in the script and punctuation of the text before.
OPENINGS = {"zh": "同学们好，我们现在开始上课。", "ja": "皆さん、こんにちは。講義を始めます。"}
PUNCTUATED = OPENINGS | {
    "cs": " Dobrý den, vítejte. Takže, začneme.",
    "de": " Guten Tag, und willkommen zurück. Also, fangen wir an.",
    "en": " Hello, everyone. Welcome back. So, let's begin.",
    "es": " Hola a todos, y bienvenidos. Bueno, vamos a empezar.",
    "fr": " Bonjour à tous, et bienvenue. Alors, commençons.",
    "it": " Buongiorno a tutti, e bentornati. Allora, cominciamo.",
    "nl": " Hallo allemaal, en welkom terug. Goed, we beginnen.",
    "pl": " Dzień dobry, witam państwa. Dobrze, zaczynamy.",
    "pt": " Olá a todos, e bem-vindos. Então, vamos começar.",
    "ru": " Здравствуйте, добро пожаловать. Итак, начнём.",
    "tr": " Herkese merhaba, hoş geldiniz. Evet, başlayalım.",
    "uk": " Добрий день, вітаю вас. Отже, почнімо.",
}
"""Prompts that bring punctuation back once Whisper has stopped writing it."""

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
