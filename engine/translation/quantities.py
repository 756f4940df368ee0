"""Numbers and their units, which a translation must keep."""

import re
from functools import cache

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol, get_group_symbol

NUMBER = re.compile(r"(?<![a-zA-Z\d])(?<!\d[.,])\d+(?:[.,]\d+|[ \u00a0\u202f]\d{3}(?!\d))*")
# Unicode CLDR's identifiers, by which Babel knows each unit's names in every language.
_UNITS = {
    "length": "kilometer=km meter=m centimeter=cm millimeter=mm micrometer=µm nanometer=nm mile=mi",
    "mass": "kilogram=kg gram=g milligram=mg tonne=t",
    "duration": "hour=h minute=min second=s millisecond=ms microsecond=µs nanosecond=ns",
    "volume": "liter=L milliliter=mL",
    "digital": "byte=B kilobyte=kB megabyte=MB gigabyte=GB terabyte=TB bit=bit megabit=Mbit gigabit=Gbit",
    "frequency": "hertz=Hz kilohertz=kHz megahertz=MHz gigahertz=GHz",
    "electric": "volt=V ampere=A milliampere=mA ohm=Ω",
    "power": "watt=W kilowatt=kW megawatt=MW",
    "energy": "joule=J kilojoule=kJ",
    "force": "newton=N",
    "temperature": "celsius=°C kelvin=K",
    "concentr": "percent=%",
}


def digits(number: str) -> str:
    return "".join(str(int(digit)) for digit in number if digit.isdecimal())  # in any script


def localised(number: str, source: str, target: str) -> str | None:
    """The number with the target's separators, where the source's would be misread.

    `3.11` is left alone: it may be a version or a section, and is understood anywhere.
    """
    (group, point), (target_group, target_point) = _separators(source), _separators(target)
    grouped = rf"\d{{1,3}}(?:{re.escape(group)}\d{{3}})+(?:{re.escape(point)}\d+)?"
    fraction = r"\d+,\d+" if point == "," else r"\d+\.\d{3}"
    if re.fullmatch(f"{grouped}|{fraction}", number):
        return number.translate({ord(group): target_group, ord(point): target_point})
    return None


def unit_at(text: str, position: int, lang: str) -> tuple[str, int] | None:
    """The symbol of the unit that follows a number ending at `position`, and where its name ends."""
    symbols, pattern = _unit_names(lang)
    match = pattern.match(text, position)
    return (symbols.get(match[1]) or symbols[match[1].lower()], match.end()) if match else None


@cache
def _locale(lang: str) -> Locale:
    try:
        return Locale.parse(lang)
    except UnknownLocaleError:
        return Locale("en")


def _separators(lang: str) -> tuple[str, str]:
    return get_group_symbol(_locale(lang)), get_decimal_symbol(_locale(lang))


@cache
def _unit_names(lang: str) -> tuple[dict[str, str], re.Pattern[str]]:
    patterns = _locale(lang)._data["unit_patterns"]
    symbols: dict[str, str] = {}
    names: dict[str, str] = {}
    for kind, listed in _UNITS.items():
        for unit, symbol in (entry.split("=") for entry in listed.split()):
            symbols[symbol] = symbol
            forms = patterns.get(f"{kind}-{unit}", {})
            # In Chinese and Japanese the short form is a word too, and often the usual one: 秒, not 秒钟.
            words = forms.get("short", {}).values() if lang in ("zh", "ja") else ()
            for form in (*forms.get("long", {}).values(), *words):
                name = re.sub(r"\s", " ", form.replace("{0}", "").strip().lower())
                british = (
                    name.replace("meter", "metre").replace("liter", "litre").replace("percent", "per cent")
                )
                names |= {name: symbol, british: symbol}
    spelt = "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True)))
    # One letter counts only after a space: "the 1990s" are no seconds.
    short = "|".join(
        rf"(?<=\s){s}" if len(s) == 1 and s.isalpha() else s for s in sorted(symbols, key=len, reverse=True)
    )
    # The ending is the German dative's: "nach 3 Metern".
    return symbols | names, re.compile(
        rf"[\s-]?((?i:{spelt})|(?:{short})(?![a-zA-Z\d/]))(?:(?<=er)n)?(?![a-zäöü])"
    )
