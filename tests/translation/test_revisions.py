"""Second translations of finished sentences, and sentences that were cut into two lines."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.bus import messages as m
from engine.passages import as_one, partners, passages, shared_out
from engine.speech import interpreting
from engine.translation.sentences import all_joined
from tests.speech import driving
from tests.translation.driving import captions, drain, line, spoken

REVISED = m.StreamOptions("en", ("de",), revise=True)
LATE_VERB = "I think that we should look at the energy of the system before we start."
FIRST = (
    "The long and complicated procedure that our colleagues in the laboratory "
    "developed over the last three years for the new measurement,"
)
SECOND = "does not work at all at low temperatures."


def say(service, *lines, options=REVISED):
    service.configure("hall", options)
    for caption in lines:
        service.update("hall", caption)
        drain(service)


def revisions(service):
    return [caption for caption in captions(service) if caption.revision]


def whole(start, text):
    say(service := start(), line(text))
    [only] = captions(service)
    return only.text


def test_a_sentence_that_was_translated_word_by_word_is_translated_whole(start):
    say(service := start(), *spoken(LATE_VERB))
    *_, first, second = captions(service)
    assert first.final and not first.revision and first.text != second.text
    assert (second.revision, second.final, second.text) == (1, True, whole(start, LATE_VERB))


@pytest.mark.parametrize("hindrance", ["not asked for", "no spare time"])
def test_there_is_no_revision(start, hindrance):
    service = start()
    service.has_spare = hindrance != "no spare time"
    say(service, *spoken(LATE_VERB), options=m.StreamOptions("en", ("de",), revise=not service.has_spare))
    service.close("hall", lambda: service.events.append("closed"))
    drain(service)
    assert not revisions(service) and service.events[-1] == "closed"


def test_two_halves_of_a_sentence_are_translated_together_before_the_stream_closes(start):
    say(service := start(), line(FIRST))
    assert not revisions(service)
    service.update("hall", line(SECOND, id=1))
    service.close("hall", lambda: service.events.append("closed"))
    drain(service)
    assert [each.id for each in revisions(service)] == [0, 1] and service.events[-1] == "closed"
    assert " ".join(each.text for each in revisions(service)) == whole(start, f"{FIRST} {SECOND}")


@pytest.mark.parametrize(
    ("heard", "taken"), [("Es sind gar keine 12 Stück.", True), ("Es sind 21 Stück.", False)]
)
def test_a_translation_from_the_audio_must_keep_numbers_and_negations(start, heard, taken):
    service = start()
    service.interpret = lambda *_: heard
    say(service, line("There are not 12 of them."))
    assert [each.text for each in revisions(service)] == [heard] * taken


def test_whisper_hears_a_finished_line_again_from_audio_that_is_then_forgotten(monkeypatch):
    monkeypatch.setattr(interpreting, "BEATS", {("openai/whisper-tiny", "de", "weak")})
    driver = driving.Driver()
    driver.worker.translation.stop()
    interpreter = driver.worker._interpreter
    for name, options in (("hall", {"revise": True, "targets": ("en",)}), ("unread", {"revise": True})):
        driver.open(name, "de", **options)
    driver.play(driving.spoken("de"), ("hall", "unread"))
    first = next(each for each in driver.finals() if each.text)
    english = interpreter.translate("hall", first, "en", ("weak",))
    assert english.isascii() and len(english.split()) > 2
    assert interpreter.translate("hall", first, "en", ("strong",)) is None
    assert interpreter.translate("unread", first, "en", ("weak",)) is None
    driver.worker.handle(m.Cancel("hall"))
    assert not interpreter._held


def test_only_a_line_that_was_cut_for_its_length_has_a_partner():
    texts = ["Well,", FIRST, FIRST, FIRST, SECOND, f"{FIRST[:-1]}.", SECOND, FIRST]
    lines = [line(text, id=number) for number, text in enumerate(texts)]
    assert [[each.id for each in passage] for passage in passages(lines)] == [
        [0],
        [1, 2],
        [3, 4],
        [5],
        [6],
        [7],
    ]
    by_id = {each.id: each for each in lines}
    assert [partners(number, by_id.get) for number in (0, 2, 4, 6)] == [[], [1, 3], [3], []]
    assert len(list(passages([line(FIRST), line(SECOND, id=1, lang="de")]))) == 2


@given(
    st.lists(st.sampled_from(["Wort", "Komma,", "3,5", "字", "字，"]), min_size=2, max_size=40),
    st.sampled_from(["de", "zh"]),
)
def test_sharing_out_loses_nothing(words, lang):
    passage, translation = [line(FIRST), line(SECOND, id=1)], " ".join(words)
    halves = shared_out(passage, translation, lang)
    assert [(each.id, each.source, each.final) for each in halves] == [(0, "en", True), (1, "en", True)]
    assert all_joined([each.text for each in halves], lang).replace(" ", "") == translation.replace(" ", "")
    assert all(each.text[0] not in ",，" for each in halves) and as_one(passage).end == passage[1].end
