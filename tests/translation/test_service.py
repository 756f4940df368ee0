"""Live lines and jobs, through t5-small."""

import shutil
import threading

import pytest

from engine.bus.messages import Failed, StreamOptions, Translate, Translated, TranslationFailed
from engine.errors import AudimaxError
from engine.glossary import Term
from engine.models import store
from engine.models.catalogue import find
from engine.settings import EngineSettings
from engine.translation import library, pipeline, seq2seq
from engine.translation.guard import Guard
from engine.translation.translator import Request
from tests.translation.driving import assert_promises_kept, captions, drain, finals, line, spoken, until

SENTENCE = "The students read the book in the library, and then they went home."
GERMAN = StreamOptions("en", ("de",))


@pytest.fixture
def service(start):
    service = start()
    service.configure("hall", GERMAN)
    return service


def say(service, *lines):
    for caption in lines:
        service.update("hall", caption)
        drain(service)


def test_a_line_is_translated_while_it_is_spoken(service):
    say(service, *spoken(SENTENCE, id=7))
    versions = captions(service)
    assert_promises_kept(versions)
    assert {(caption.id, caption.lang, caption.source) for caption in versions} == {(7, "de", "en")}
    assert any(caption.stable and "Buch" in caption.text for caption in versions[:-3])
    assert "Bibliothek" in versions[-1].text
    assert "nach Hause" in versions[-1].text


def test_under_load_only_the_newest_text_is_translated_and_no_final_is_lost(service):
    for number in range(20):
        for caption in spoken(f"This is example {number + 100}.", id=number):
            service.update("hall", caption)
    drain(service)
    assert [(caption.id, caption.final) for caption in captions(service)] == [(n, True) for n in range(20)]
    assert all(str(caption.id + 100) in caption.text for caption in captions(service))


def test_a_new_language_gets_the_open_line_and_a_dropped_one_its_end(service):
    say(service, line("The students read the book", final=False))
    service.configure("hall", StreamOptions("en", ("fr",)))
    drain(service)
    assert captions(service, "fr")[0].text.startswith("Les")
    say(service, line("The students read the book."), line("Good morning.", id=1))
    assert (len(finals(service, "de")), len(finals(service, "fr"))) == (1, 2)


def test_nothing_is_translated_while_nobody_reads(service):
    service.configure("hall", StreamOptions("en", ("en",)))
    say(service, *spoken(SENTENCE))
    assert service.events == []


def test_words_that_speech_takes_back_are_taken_back(service):
    say(service, line("Thank you very much everybody", final=False, stable=0), line("", mark="unclear"))
    assert captions(service)[0].text
    assert (captions(service)[-1].text, captions(service)[-1].final, captions(service)[-1].mark) == (
        "",
        True,
        "unclear",
    )


@pytest.mark.parametrize(
    ("said", "expected"), [("Yes.", "Ja."), ("No.", "Nein."), ("42", "42"), ("Yes. No.", "Ja. Nein.")]
)
def test_a_one_word_sentence_has_one_translation(service, said, expected):
    say(service, line(said))
    assert finals(service) == [expected]


def test_an_echo_of_the_source_is_no_translation(service):
    say(service, line("Good morning and welcome to the lecture."))
    assert "willkommen" in finals(service)[0]


def test_the_glossary_changes_during_a_lecture(service):
    say(service, line("This field is finite."))
    service.configure("hall", StreamOptions("en", ("de",), (Term("field", "en", {"de": "Körper"}),)))
    say(service, *spoken("This field is finite.", id=1))
    assert ["Körper" in text for text in finals(service)] == [False, True]


def test_on_its_own_thread_close_comes_after_the_last_line_and_cancel_is_silent(start):
    service, closed = start(threaded=True), threading.Event()
    for name in ("hall", "cancelled"):
        service.configure(name, GERMAN)
        service.update(name, line("Good morning", final=False))
    service.cancel("cancelled")
    service.close("hall", closed.set)
    assert closed.wait(60)
    assert finals(service) == ["Guten Morgen"]
    assert {event.stream for event in service.events} == {"hall"}


def test_a_pair_that_no_model_has_is_not_offered(service):
    assert ("en", "es") not in {(route.source, route.target) for route in service.routes()}
    with pytest.raises(
        AudimaxError, match=r"English to Spanish is not offered.*opus-mt-en-es.*not on this hub"
    ):
        service.prepare("en", "es")
    service.configure("hall", StreamOptions("en", ("de", "es")))
    service.submit(Translate("job", "en", "es", ("Hello.",)))
    say(service, *spoken("Good morning to you."))
    assert [type(event) for event in service.events if not hasattr(event, "caption")] == [
        TranslationFailed,
        Failed,
    ]
    assert (len(finals(service, "de")), captions(service, "es")) == (1, [])


def test_jobs_keep_their_shape_and_wait_for_final_lines(service):
    service.submit(Translate("job", "en", "de", ("No. Thank you.\nYes.", "", "Yes.")))
    service.submit(Translate("nothing", "en", "de", ()))
    service.submit(Translate("cancelled", "en", "de", ("No.",)))
    service.cancel("cancelled")
    say(service, line("No."))
    live, *answers = service.events
    assert live.caption.text == "Nein."
    assert set(answers) == {
        Translated("job", ("Nein. Vielen Dank.\nJa.", "", "Ja.")),
        Translated("nothing", ()),
    }


def test_a_model_that_fails_gives_way_to_the_next(start, monkeypatch, tmp_path, caplog):
    shutil.copytree(small := store.obtain("google-t5/t5-small", EngineSettings()), tmp_path / small.name)
    damaged = tmp_path / "Helsinki-NLP--opus-mt-en-de@main"
    damaged.mkdir()
    shutil.copy(small / store.MANIFEST, damaged)
    others = library.obstacles(library.TRANSLATION_MODELS, None)
    del others["Helsinki-NLP/opus-mt-en-de"]
    monkeypatch.setattr(library, "obstacles", lambda *_: others)
    changed = threading.Event()
    service = start(models_dir=tmp_path, routes_changed=changed.set)

    def route():
        return next(route for route in service.routes() if (route.source, route.target) == ("en", "de"))

    assert route().models == ("Helsinki-NLP/opus-mt-en-de",)
    service.prepare("en", "de")
    assert changed.is_set()
    assert route().models == ("google-t5/t5-small",)
    assert "opus-mt-en-de (it has no tokenizer" in route().note
    assert route().note in caplog.text


def test_a_model_asked_for_by_name_is_used_for_its_pairs_or_refused(start, tmp_path):
    folder = str(store.obtain("google-t5/t5-small", EngineSettings()))
    chosen = {
        f"{r.source}-{r.target}" for r in start(translation_model=folder).routes() if r.models == (folder,)
    }
    assert chosen == set(find("google-t5/t5-small").pairs.split())
    with pytest.raises(AudimaxError, match=r"is unavailable: it has no config\.json"):
        start(translation_model=str(tmp_path), models_dir=tmp_path / ".models").prepare("en", "de")


def test_a_translator_that_raises_closes_its_line_and_logs_no_speech(start, monkeypatch, caplog):
    service = start(threaded=True)
    service.configure("hall", GERMAN)
    service.update("hall", line("The students read the book", final=False))
    until(lambda: captions(service))
    monkeypatch.setattr(seq2seq.Seq2Seq, "translate", lambda self, requests: int(requests[0].text))
    service.update("hall", line("The students read the secret book."))
    until(lambda: finals(service))
    assert_promises_kept(captions(service))
    assert any(isinstance(event, TranslationFailed) for event in service.events)
    assert "secret" not in caplog.text


@pytest.mark.parametrize("chosen", [None, "google-t5/t5-small"])
def test_a_hub_that_never_answers_holds_up_no_model_on_disk(start, monkeypatch, chosen):
    store.obtain("google-t5/t5-small", EngineSettings())
    answered = threading.Event()
    monkeypatch.setattr(library, "obstacles", lambda *_: answered.wait(60) and {})
    monkeypatch.setattr(library, "HUB_PATIENCE_S", 0.1)
    service = start(translation_model=chosen)
    service.prepare("en", "de")
    assert ("en", "zh") not in {(route.source, route.target) for route in service.routes()}
    answered.set()
    until(lambda: ("en", "zh") in {(route.source, route.target) for route in service.routes()})


def test_under_load_final_lines_go_first_and_open_ones_take_turns(service):
    names = ["hall", "b", "c"]
    for name in names:
        service.configure(name, GERMAN)
    *growing, _ = list(spoken(SENTENCE))[4:]
    for caption in growing[:6]:
        for name in names:
            service.update(name, caption)
        while service.step():
            pass
    assert [event.stream for event in service.events] == names * 2
    service.update("c", line(SENTENCE))
    service.step()
    assert [(event.stream, event.caption.final) for event in service.events[6:]] == [("c", True)]


def test_second_tries_share_a_batch(service, monkeypatch):
    sizes, translate = [], seq2seq.Seq2Seq.translate
    service.prepare("en", "de")
    monkeypatch.setattr(seq2seq.Seq2Seq, "translate", lambda *a: sizes.append(len(a[1])) or translate(*a))
    monkeypatch.setattr(Guard, "misleads", lambda self, text: bool(self.attempt().request.prefix))
    route = service._library.load("en", "de")
    requests = [Request("en", "de", f"We see {count} books.", "Wir sehen") for count in range(2, 7)]
    results = pipeline.translate([pipeline.Task(request, route) for request in requests])
    assert sizes == [5, 5] and all(str(count) in best[0].text for count, best in enumerate(results, 2))
