import time
from itertools import pairwise

from engine.bus.messages import Captioned
from engine.caption import Caption


def line(text, id=0, final=True, lang="en", **fields):
    return Caption(
        lang=lang, id=id, text=text, final=final, **{"stable": len(text), "start": id, "end": id + 1} | fields
    )


def spoken(text, **fields):
    """A line word by word, the last two of them tentative."""
    words = text.split()
    for count in range(1, len(words)):
        yield line(
            " ".join(words[:count]), final=False, stable=len(" ".join(words[: max(0, count - 2)])), **fields
        )
    yield line(text, **fields)


def drain(service):
    while (rest := service.step()) is not None:
        time.sleep(rest)


def captions(service, lang=None):
    found = [event.caption for event in list(service.events) if isinstance(event, Captioned)]
    return [caption for caption in found if lang in (None, caption.lang)]


def finals(service, lang=None):
    return [caption.text for caption in captions(service, lang) if caption.final]


def assert_promises_kept(versions):
    for old, new in pairwise(versions):
        assert not old.final
        assert new.text.startswith(old.text[: old.stable])
        assert old.stable <= new.stable <= len(new.text)
    assert versions[-1].final
    assert versions[-1].stable == len(versions[-1].text)


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
