"""From the engine to the reader: order, catch-up, languages and restarts."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from app.live import control
from engine.bus import messages as m
from engine.caption import Word
from tests.support.harness import READY, Campus, line


def texts(captions):
    return [caption["text"] for caption in captions]


def test_a_caption_reaches_readers_in_its_fixed_shape(campus, course, student, console):
    reader = student.read(course)
    console.audio(0)
    campus.bus.caption(line(0, "The gradient points", final=False, stable=12, end=0.4, stable_end=0.3))
    assert campus.bus.sent(m.Audio)[0].offset == 0
    assert reader.got("caption") == [
        {"seq": 1, "lang": "en", "id": 0, "text": "The gradient points", "stable": 12, "final": False}
        | {"start": 0, "end": 0.4, "delay": 0.8, "lecture": 1, "sent": round(campus.clock.now, 2)}
    ]


def test_readers_get_doubt_and_fillers_but_no_word_times(campus, course, student, console):
    words = (Word("Um,", 0, 1, 0.9), Word(" an", 1, 2, 0.8), Word(" eigenvalue", 2, 3, 0.2))
    reader = student.read(course)
    campus.bus.caption(line(0, "Um, an eigenvalue", words=words))
    caption = reader.last("caption")
    assert (caption["hidden"], caption["doubtful"]) == ([[0, 4]], [[7, 17]])
    assert "words" not in caption


def test_each_reader_gets_only_their_own_language(campus, course, student, console):
    german, french = student.read(course, lang="de_AT"), student.read(course, lang="fr", transcript=False)
    campus.bus.caption(line(0, "Good", final=False), line(0, "Good day."))
    campus.bus.caption(
        line(0, "Guten Tag.", lang="de", source="en"), line(0, "Bonjour.", lang="fr", source="en")
    )
    assert texts(german.got("caption")) == ["Good", "Good day.", "Guten Tag."]
    assert texts(french.got("caption")) == ["Good day.", "Bonjour."]


def test_a_language_is_translated_only_while_somebody_reads_it(campus, course, student, console):
    first, second = student.read(course, lang="de"), student.read(course, lang="de")
    student.read(course, lang="es")  # not on offer
    first.leave()
    second.ask("follow", lang="fr")
    second.leave()
    assert [each.options.targets for each in campus.bus.sent(m.Configure)] == [("de",), ("fr",), ()]


def test_history_is_translated_newest_first_in_small_batches(campus, course, student, console):
    campus.bus.caption(*(line(id, f"line {id}") for id in range(6)), line(6, "", mark="unclear"))
    reader = student.read(course, lang="de")
    for expected in (("line 5", "line 4", "line 3", "line 2"), ("line 1", "line 0")):
        job = campus.bus.sent(m.Translate)[-1]
        assert job.texts == expected
        campus.bus.emit(m.Translated(job.job, tuple(text.replace("line", "Zeile") for text in job.texts)))
    assert [(each["id"], each["text"]) for each in reader.got("caption")] == [
        (id, f"Zeile {id}") for id in range(5, -1, -1)
    ]
    campus.wait(60)
    assert len(campus.bus.sent(m.Translate)) == 2


def test_a_line_that_live_translation_missed_is_filled_in(campus, course, student, console):
    student.read(course, lang="de")
    campus.bus.caption(line(0, "One."), line(1, "Two."), line(1, "Zwei.", lang="de", source="en"))
    campus.wait(1)
    assert campus.bus.sent(m.Translate) == []
    campus.wait(5)
    campus.bus.emit(m.Failed(campus.bus.sent(m.Translate)[0].job, "busy"))
    campus.wait(1)
    campus.wait(15)
    assert [job.texts for job in campus.bus.sent(m.Translate)] == [("One.",), ("One.",)]


def test_a_late_joiner_gets_the_last_page_and_can_page_back(campus, course, student, console):
    campus.bus.caption(*(line(id, f"line {id}") for id in range(120)))
    reader = student.read(course)
    pages = [reader.answer]
    while pages[0]["first"]:
        pages.insert(0, reader.ask("history", before=pages[0]["first"]))
    assert len(pages) == 3
    assert [caption["id"] for page in pages for caption in page["captions"]] == list(range(120))


def test_a_reader_who_comes_and_goes_ends_up_with_every_line(tmp_path_factory):
    campus = Campus(tmp_path_factory.mktemp("data"))
    ada = campus.person("ada")

    @settings(max_examples=15, derandomize=True, deadline=None, database=None)
    @given(st.lists(st.sampled_from(["word", "word", "close", "flap"]), max_size=40))
    def check(steps):
        course = campus.course(ada, access="public")
        ada.console(course).ask("start")
        visitor, seen, spoken = campus.visitor(), [], [""]
        reader = visitor.read(course)
        lecture = reader.answer["status"]["lecture"]
        for step in [*steps, "word", "close", "flap", "flap"]:
            if step != "flap":
                spoken[-1] += "w"
                campus.bus.caption(line(len(spoken) - 1, spoken[-1], final=step == "close"))
                spoken += [""] * (step == "close")
            elif reader.connected:
                seen += reader.answer["captions"] + reader.got("caption")
                reader.leave()
            else:
                reader = visitor.read(course, lecture=lecture, after=max((c["seq"] for c in seen), default=0))
        seen += reader.answer["captions"] if reader.connected else []
        assert texts(caption for caption in seen if caption["final"]) == spoken[:-1]

    check()


def test_an_engine_restart_resumes_after_the_last_stable_word(campus, course, student, console):
    reader = student.read(course, lang="de")
    for second in range(5):
        console.audio(16_000 * second)
    campus.bus.caption(line(0, "One."), line(1, "Two and thr", final=False, stable=7, stable_end=3.0))
    before = console.last("order")
    campus.bus.emit(m.Unavailable("The engine stopped."))
    assert reader.last("status")["state"] == "unavailable"
    campus.bus.emit(READY)

    assert (reader.last("caption")["text"], reader.last("caption")["final"]) == ("Two and", True)
    reopened = campus.bus.sent(m.Open)[-1]
    assert (reopened.offset, reopened.first_line, reopened.context) == (48_000, 2, "One. Two and")
    assert reopened.options.targets == ("de",)
    assert campus.bus.sent(m.Translate)[-1].texts == ("Two and", "One.")
    assert console.last("order")["offset"] == 48_000
    # A chunk that was under way must not pass for a gap.
    console.ask("audio", run=before["run"], offset=80_000, pcm=bytes(3200))
    console.audio(48_000)
    assert [audio.offset for audio in campus.bus.sent(m.Audio)[5:]] == [48_000]
    assert reader.last("status")["state"] == "live"


def test_a_server_restart_keeps_lines_ids_and_seq(campus, course, console):
    console.audio(0)
    campus.bus.caption(line(0, "One."))
    campus.bus.emit(m.Progress(campus.bus.stream, 40_000, 36_000))
    campus.bus.caption(line(1, "Tw", final=False, stable=0, start=2.4))
    assert console.last("settled")["offset"] == 36_000

    campus = campus.restarted()
    console = campus.person("ada").console(course)
    assert (console.last("order")["capture"], console.last("order")["offset"]) == (True, 36_000)
    assert campus.bus.sent(m.Open)[0].first_line == 2
    campus.bus.caption(line(2, "Two."))
    captions = campus.visitor().join(course).read(course).answer["captions"]
    assert [(c["id"], c["seq"], c["text"]) for c in captions] == [(0, 1, "One."), (1, 3, ""), (2, 4, "Two.")]


def test_half_a_word_at_a_shutdown_is_sent_again_after_the_restart(campus, course, console, monkeypatch):
    console.audio(0)
    campus.bus.caption(line(0, "One.", end=0.5))
    campus.bus.emit(m.Progress(campus.bus.stream, heard=16_000, settled=8_000, pace="live"))

    def close_at_once(command):
        if isinstance(command, m.Close):
            campus.bus.emit(m.Closed(command.stream))

    monkeypatch.setattr(campus.bus, "send", close_at_once)
    campus.call(control.shut_down)
    assert campus.restarted().person("ada").console(course).last("order")["offset"] == 8_000


@pytest.mark.parametrize("comes_back", [True, False])
def test_a_lecture_that_ends_while_the_engine_starts_waits_for_it(campus, ada, course, comes_back):
    console = ada.console(course)
    console.ask("start", keep_text=True)
    campus.bus.emit(m.Unavailable("It is starting."))
    console.audio(0)
    console.audio(16_000)
    console.ask("stop")
    campus.wait(10)
    if comes_back:
        campus.bus.emit(READY)
        assert [audio.offset for audio in campus.bus.sent(m.Audio)] == [0, 16_000] and campus.bus.sent(
            m.Close
        )
        campus.bus.caption(line(0, "The last words.", end=2))
        campus.bus.emit(m.Closed(campus.bus.stream))
    else:
        campus.wait(90)
    kept = [(row["text"], row["mark"]) for row in campus.db["kept_lines"].rows]
    assert kept == [("The last words.", None) if comes_back else ("", "lost")]


def test_what_was_said_before_a_pause_while_the_engine_starts_is_captioned(campus, console):
    campus.bus.emit(m.Unavailable("It is starting."))
    console.audio(0)
    console.ask("pause")
    campus.bus.emit(READY)
    assert [type(each) for each in campus.bus.commands[-3:]] == [m.Open, m.Audio, m.Close]
    campus.bus.emit(m.Closed(campus.bus.stream))
    console.ask("resume")
    assert campus.bus.sent(m.Open)[-1].offset == 16_000


def test_new_routes_do_not_restart_streams(campus, course, student, console):
    reader = student.read(course, lang="es")
    campus.bus.emit(replace(READY, routes=(m.RouteInfo("en", "es", ("opus",)),), first=False))
    assert len(campus.bus.sent(m.Open)) == 1
    assert campus.bus.sent(m.Configure)[-1].options.targets == ("es",)
    assert reader.last("status")["languages"] == ["es"]


def test_the_spoken_language_can_change(campus, course, student, console):
    reader = student.read(course, lang="de", transcript=False)
    console.ask("language", lang="DE")
    campus.bus.caption(line(0, "Guten", lang="de", final=False))
    assert campus.bus.sent(m.Configure)[-1].options == m.StreamOptions(
        "de", expected=("de", "en"), revise=True
    )
    assert (reader.last("status")["lang"], reader.last("caption")["text"]) == ("de", "Guten")


@pytest.mark.parametrize(
    ("lang", "cause"), [("klingon!", "Unknown language"), ("fi", "does not know Finnish")]
)
def test_an_unknown_language_is_refused_by_name(campus, ada, course, lang, cause):
    assert cause in ada.console(course).ask("start", lang=lang)["error"]
    assert campus.bus.sent(m.Open) == []


def test_readers_are_told_of_trouble(campus, course, student, console):
    reader, stream = student.read(course, lang="de"), campus.bus.stream
    campus.bus.emit(m.Progress(stream, 0, 0, "stable_only"))
    campus.bus.emit(m.TranslationFailed(stream, "de", "out of memory"))
    assert (reader.last("status")["catching_up"], reader.last("status")["failed"]) == (True, ["de"])
    campus.bus.emit(m.Progress(stream, 0, 0))
    campus.bus.caption(line(0, "Hallo", lang="de", source="en"))
    campus.wait(6)
    assert reader.last("status").keys().isdisjoint({"catching_up", "failed"})
    assert reader.last("status")["state"] == "no_sound"


def test_a_reader_who_joins_during_a_hiccup_hears_of_its_end(campus, course, student, console):
    campus.bus.emit(m.Progress(campus.bus.stream, 0, 0, "stable_only"))
    reader = student.read(course)
    campus.bus.emit(m.Progress(campus.bus.stream, 0, 0))
    campus.wait(1)
    assert reader.answer["status"]["catching_up"] and "catching_up" not in reader.last("status")


def test_a_refused_stream_shows_the_reason_and_is_tried_again(campus, console):
    campus.bus.emit(m.Failed(campus.bus.stream, "This worker carries 2 halls."))
    assert console.last("state")["status"]["reason"] == "This worker carries 2 halls."
    campus.wait(10)
    console.audio(0)
    campus.bus.emit(m.Progress(campus.bus.stream, 16_000, 0))
    campus.wait(1)
    assert len(campus.bus.sent(m.Open)) == 2
    assert console.last("state")["status"]["state"] == "live"


def test_a_waiting_page_turns_live_and_sees_the_last_words(campus, ada, course, student):
    reader, console = student.read(course, lang="de"), ada.console(course)
    assert reader.answer["status"]["state"] == "idle"
    console.ask("start")
    assert campus.bus.sent(m.Open)[0].options.targets == ("de",)
    console.ask("stop")
    campus.bus.caption(line(0, "Goodbye."))
    assert [status["state"] for status in reader.got("status")][-2:] == ["live", "ended"]
    assert reader.last("caption")["text"] == "Goodbye."


def test_health_follows_the_engine(tmp_path):
    campus = Campus(tmp_path, ready=False)
    assert campus.visitor().get("/healthz").status_code == 503
    campus.bus.emit(READY)
    assert campus.visitor().get("/healthz").status_code == 200


def test_audio_that_a_stopped_engine_never_heard_is_marked_at_the_end(campus, course, student, console):
    reader = student.read(course)
    for second in range(5):
        console.audio(16_000 * second)
    campus.bus.caption(line(0, "One.", start=0.0, end=2.0))
    campus.bus.emit(m.Unavailable("The engine stopped."))
    console.ask("stop")
    assert (reader.last("caption")["id"], reader.last("caption")["mark"]) == (1, "lost")
