"""Whether a negation has come through a translation."""

import re

_NEGATIONS = {
    "en": r"not|no|never|none|nothing|nobody|nowhere|neither|nor|cannot|without|\w+n['’]t",
    "de": r"nicht(?! nur| wahr)|nichts|kein\w*|nie|niemals|niemand\w*|nirgend\w+|weder|ohne",
    "fr": r"ne|n(?=['’])|pas|jamais|aucune?|rien|sans|ni|non",
    "es": r"no|nunca|nada|nadie|ning[uú]n\w*|sin|ni|tampoco",
}
# Words that a translation may rightly use instead.
_IMPLIED_NEGATIONS = {
    "en": r"un\w*able|un(?:known|clear|like|necessary|changed|true|used|equal|defined|sure|seen)\w*|non\S+|"
    r"impossible|in(?:correct|valid|dependent|sufficient)\w*|(?:use|meaning|point)less|fail\w*|lack\w*",
    "de": r"nein|nicht\S*|un\w+bar\w*|un(?:möglich|bekannt|klar|nötig|verändert|gleich|sicher|abhängig)\w*|"
    r"\w+los\w{0,2}|fehl(?:t|en)\w*|erst",
    "fr": r"impossible|in\w+ble",
    "es": r"imposible|in\w+ble",
}
# Chinese has no word boundaries, and these also stand in many words, so it is checked only as a target.
_CHINESE = "[不没无非未别否]"


def negation_lost(text: str, source: str, translation: str, target: str) -> bool:
    if source not in _NEGATIONS or not _has(_NEGATIONS[source], text):
        return False
    if target == "zh":
        return not re.search(_CHINESE, translation)
    return target in _NEGATIONS and not _has(
        f"{_NEGATIONS[target]}|{_IMPLIED_NEGATIONS[target]}", translation
    )


def _has(words: str, text: str) -> bool:
    return bool(re.search(rf"\b(?:{words})\b", text, re.IGNORECASE))
