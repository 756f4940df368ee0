"""Audio from the console: pauses, second senders, warnings and bad messages."""

import pytest

from engine.bus import messages as m
from tests.support.harness import SECOND, line


def test_a_pause_closes_the_line_and_takes_no_audio(campus, console):
    console.audio(0)
    console.ask("pause")
    console.audio(16_000)
    campus.wait(600)
    assert (console.last("order")["capture"], len(campus.bus.sent(m.Close))) == (False, 1)
    assert len(campus.bus.sent(m.Audio)) == 1
    console.ask("resume")
    assert (console.last("order")["capture"], console.last("order")["next"]) == (True, 16_000)


def test_a_second_sender_is_refused_until_it_takes_over(campus, ada, course, console):
    second = ada.console(course, "second-console")
    assert "already" in second.ask("start")["error"]
    assert second.ask("claim")["can_take_over"]
    assert "No lecture takes" in second.audio(0)["error"]
    console.audio(0)
    assert second.ask("claim", take_over=True) == {}
    assert console.last("order")["lecture"] is None
    second.audio(second.last("order")["next"])
    assert [audio.offset for audio in campus.bus.sent(m.Audio)] == [0, 16_000]


@pytest.mark.parametrize("event", ["pause", "resume", "stop", "extend", "language", "claim"])
def test_a_late_wish_does_not_touch_the_next_lecture(campus, course, console, event):
    meant = console.last("order")["lecture"]
    console.ask("stop")
    console.ask("start")
    before = campus.sessions.running(course.id).lecture
    assert "another is running" in console.ask(event, lecture=meant, lang="de")["error"]
    assert campus.sessions.running(course.id).lecture == before


def test_a_late_resume_does_not_undo_a_later_pause(console):
    console.ask("pause")
    take = console.last("state")["running"]["take"]
    assert console.ask("resume", take=take) == console.ask("resume", take=take) == {}
    console.ask("pause")
    assert "still paused" in console.ask("resume", take=take)["error"]
    assert not console.last("order")["capture"]


def test_a_console_hands_its_own_lecture_to_the_hall_without_being_asked(campus, ada, course):
    hall = campus.hall()
    campus.book(course, hall)
    computer, console = campus.hall_computer(hall), ada.console(course)
    console.ask("start")
    assert console.ask("claim", source="hall") == {}
    assert computer.last("order")["capture"]
    stops_at = console.last("state")["running"]["stops_at"]
    assert console.ask("extend", stops_at=stops_at) == console.ask("extend", stops_at=stops_at) == {}
    assert console.last("state")["running"]["stops_at"] == stops_at + 15 * 60


def test_a_reloaded_console_goes_on_and_leaves_a_gap_to_be_marked(campus, ada, course, console):
    console.audio(0)
    console.leave()
    campus.wait(30)
    reloaded = ada.console(course, "reloaded-console")
    assert reloaded.ask("claim") == {}
    assert reloaded.last("order")["next"] == 31 * 16_000


def test_an_abandoned_lecture_ends_by_itself(campus, console):
    console.leave()
    campus.wait(14 * 60)
    assert campus.bus.sent(m.Close) == []
    campus.wait(2 * 60)
    assert campus.bus.sent(m.Close) == [m.Close(campus.bus.stream)]


def test_the_console_warns_of_clipping_and_silence(campus, console):
    def warning_after(seconds, pcm):
        for _ in range(seconds):
            console.audio(campus.sessions.running(1).stream.expected, pcm)
            campus.wait(1)
        return console.last("state")["running"]["warning"]

    assert warning_after(1, SECOND) is None
    assert warning_after(1, b"\x00\x80" * 16_000) == "clipping"
    assert warning_after(10, bytes(32_000)) is None
    assert warning_after(11, bytes(32_000)) == "silence"
    assert console.last("state")["status"]["state"] == "no_sound"


def test_readers_are_counted_by_language_only_from_five(campus, course, student, console):
    for lang in ["de"] * 5 + ["zh"] * 4:
        student.read(course, lang=lang)
    campus.wait(1)
    assert (console.last("state")["readers"], console.last("state")["by_language"]) == (9, {"de": 5})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"pcm": "text"}, "Expected `bytes`, got `str` - at `$.pcm`"),
        ({"pcm": bytes(3)}, "whole 16-bit samples"),
        ({"pcm": b""}, "whole 16-bit samples"),
        ({"pcm": bytes(64_002)}, "64000 bytes at most"),
        ({"offset": -1}, "$.offset"),
        ({"offset": 1.5}, "$.offset"),
        ({"offset": 10**15}, "ahead of the clock"),
    ],
)
def test_bad_audio_is_refused_with_its_cause_and_the_lecture_goes_on(campus, console, change, cause):
    chunk = {"run": console.last("order")["run"], "offset": 0, "pcm": SECOND}
    assert cause in console.ask("audio", chunk | change)["error"]
    assert cause in console.last("refused")["error"]
    console.audio(0)
    assert len(campus.bus.sent(m.Audio)) == 1


@pytest.mark.parametrize(
    "arguments", [["de"], [[1]], [{}, {}], [{"after": "x"}], [{"first": 2**63}], [{"lang": "x" * 1000}]]
)
def test_a_malformed_message_does_not_unsettle_a_reader(campus, course, student, console, arguments):
    reader = student.read(course)
    assert reader.ask("follow", *arguments)["error"].startswith("Malformed message")
    campus.bus.caption(line(0, "Still here."))
    assert reader.last("caption")["text"] == "Still here."


def test_a_reader_cannot_flood_the_log(course, student, console):
    reader = student.read(course)
    assert "Too many" in [reader.ask("history", before=9) for _ in range(70)][-1]["error"]
