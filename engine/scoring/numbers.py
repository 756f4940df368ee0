"""Number words as digits, so that "twenty-one" and "21" can count as the same."""

import re

from text_to_num import alpha2digit

_KNOWN_TO_TEXT2NUM = frozenset({"da", "de", "en", "es", "fr", "it", "nl", "pt"})
# Written as a sign, these are punctuation, and so not among the words.
_SIGNS = re.compile(r"(?<=\d) (?:percent|per cent|prozent|pour cent|por ciento|per cento|dollars?|euros?)\b")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th|\.(?!\d))")
_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2}
_POWERS = {"十": 10, "百": 100, "千": 1_000, "万": 10_000, "亿": 100_000_000}
_CHINESE_NUMBER = re.compile(f"[{''.join(_DIGITS)}{''.join(_POWERS)}]{{1,20}}")


def in_digits(keys: list[str], lang: str) -> list[str]:
    """Takes and gives the keys of words."""
    if lang == "zh":
        text = _CHINESE_NUMBER.sub(lambda number: _chinese(number[0]), "".join(keys).replace("百分之", ""))
        return list(re.sub(r"(?<=\d)点(?=\d)", "", text))
    text = " ".join(keys)
    if lang in _KNOWN_TO_TEXT2NUM:
        text = alpha2digit(text, lang, 0)
    text = re.sub(r"\b(1[1-9]|20) (\d\d)\b", r"\1\2", text)  # a year, as it is said
    return _ORDINAL.sub("", _SIGNS.sub("", text)).replace(",", ".").split()


def _chinese(number: str) -> str:
    if all(character in _DIGITS for character in number):
        return "".join(str(_DIGITS[character]) for character in number)
    return str(_value(number))


def _value(number: str) -> int:
    for sign, power in reversed(_POWERS.items()):
        many, found, rest = number.partition(sign)
        if found:
            return (_value(many) or 1) * power + _value(rest)
    return _DIGITS[number[-1]] if number else 0
