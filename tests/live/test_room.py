"""More lectures than the engine has places for."""

import pytest
from msgspec.structs import replace

from engine.bus import messages as m
from tests.support.harness import READY, line


@pytest.fixture
def one_place(campus):
    campus.bus.emit(replace(READY, capacity=1, first=False))


def started(campus, ada, title, **columns):
    console = ada.console(campus.course(ada, title, **columns))
    assert console.ask("start") == {}
    return console


def opened(campus):
    return [(command.stream, command.offset) for command in campus.bus.sent(m.Open)]


def test_a_lecturer_is_told_at_once_and_a_freed_place_gets_all_that_was_said(campus, ada, one_place, console):
    second = ada.console(campus.course(ada, "Second"))
    assert second.last("state")["engine_full"]
    second.ask("start")
    status = second.last("state")["status"]
    assert (status["state"], status["full"]) == ("unavailable", True)
    for number in range(3):
        second.audio(16_000 * number)
    run = second.last("order")["run"]
    console.ask("stop")
    assert opened(campus) == [("lecture-1", 0)]
    campus.bus.emit(m.Closed("lecture-1"))
    assert opened(campus)[1:] == [("lecture-2", 0)]
    assert second.last("order")["offset"] == 0 and second.last("order")["run"] != run
    second.audio(0)
    campus.bus.emit(m.Progress("lecture-2", 16_000, 0))
    campus.wait(1)
    assert second.last("state")["status"]["state"] == "live"


def test_a_paused_lecture_takes_no_place_and_waits_for_one_when_it_resumes(campus, ada, one_place, console):
    console.audio(0)
    campus.bus.caption(line(0, "Before the break.", end=1.0))
    console.ask("pause")
    campus.bus.emit(m.Closed("lecture-1"))
    second = started(campus, ada, "Second")
    assert opened(campus)[-1] == ("lecture-2", 0)
    console.ask("resume")
    assert console.last("state")["status"]["full"]
    console.ask("pause")
    assert "full" not in console.last("state")["status"]
    second.ask("stop")
    campus.bus.emit(m.Closed("lecture-2"))
    campus.wait(20)
    assert len(opened(campus)) == 2
    console.ask("resume")
    assert campus.bus.sent(m.Open)[-1] == m.Open(
        "lecture-1", campus.bus.sent(m.Open)[0].options, 16_000, 1, "Before the break."
    )


def test_a_resume_before_the_engine_has_closed_keeps_its_place_and_its_words(campus, ada, one_place, console):
    console.audio(0)
    started(campus, ada, "Second")
    console.ask("pause")
    console.ask("resume")
    console.audio(16_000)
    assert len(campus.bus.sent(m.Audio)) == 1
    campus.bus.emit(m.Closed("lecture-1"))
    assert opened(campus) == [("lecture-1", 0), ("lecture-1", 16_000)]
    assert console.last("order")["offset"] == 16_000


def test_a_restart_of_the_engine_opens_no_paused_lecture(campus, console):
    console.ask("pause")
    campus.bus.emit(READY)
    campus.wait(20)
    assert len(opened(campus)) == 1
    console.ask("resume")
    assert len(opened(campus)) == 2


def test_more_capacity_goes_to_priority_first_and_then_to_who_came_first(campus, ada, one_place, console):
    for title, priority in (("Second", False), ("Third", False), ("Fourth", True)):
        started(campus, ada, title, priority=priority)
    campus.bus.emit(replace(READY, capacity=3, first=False))
    assert [name for name, _ in opened(campus)] == ["lecture-1", "lecture-4", "lecture-2"]


def test_a_refusal_by_the_engine_itself_loses_no_audio(campus, console):
    console.audio(0)
    campus.bus.emit(m.Failed("lecture-1", "The engine is full.", full=True))
    console.audio(16_000)
    assert console.last("state")["status"]["full"]
    campus.wait(10)
    assert len(opened(campus)) == 2 and console.last("order")["offset"] == 0
