"""What a final line and its translations become when it is replaced."""

from msgspec.structs import replace

from engine.caption import Caption


def revision(caption: Caption, text: str, before: int) -> Caption:
    if not text:  # built anew, so that no field keeps any of the words
        kept = {name: getattr(caption, name) for name in ("lang", "id", "start", "end", "source")}
        caption = Caption(text="", stable=0, final=True, **kept)
    return replace(caption, stable=len(text), final=True, mark=None, revision=before + 1)


def outdated(translation: Caption, spoken: Caption, keeps_text: bool) -> Caption:
    """A translation until the new one comes.

    What a person corrected away must not stay in other languages. After a second hearing, the old
    translation is better than a gap.
    """
    until_then = revision(translation, translation.text if keeps_text else "", translation.revision)
    return replace(until_then, stable=0, final=not spoken.text)
