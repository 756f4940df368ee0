"""No job or listener can break another."""

import errno

import gevent
import pytest

from app.core.events import Event, listen, publish
from app.core.scheduler import Scheduler
from app.lectures.events import Erased, Part


def fail(*_arguments):
    raise RuntimeError("broken")


def test_a_job_that_fails_or_hangs_holds_up_no_other(campus, failures):
    scheduler, ran, hung = campus.service(Scheduler), [], []
    scheduler.every(1, fail)
    scheduler.every(1, lambda: hung.append(gevent.getcurrent()) or gevent.sleep(3600))
    scheduler.every(1, lambda: ran.append(campus.clock.now))
    for _tick in range(3):
        scheduler.tick()
        gevent.sleep(0.001)
    assert len(ran) == 3 and len(hung) == 1 and failures.text.count("RuntimeError: broken") == 3
    hung[0].kill()
    failures.clear()


def test_a_job_runs_when_it_is_due_also_after_the_clock_is_set_back(campus):
    ran = []
    campus.service(Scheduler).every(60, lambda: ran.append(campus.clock.now))
    began = campus.clock.now
    for seconds in (0, 59, 1, 30, -3600, 60):
        campus.wait(seconds)
    assert [round(each - began) for each in ran] == [0, 60, -3510, -3450]


def test_a_listener_that_fails_holds_up_no_other(campus, failures):
    heard = []
    campus.call(listen, Event, fail)
    campus.call(listen, Event, heard.append)
    campus.call(publish, Event())
    assert heard == [Event()]
    failures.clear()


def test_an_erasure_reaches_a_listener_that_met_a_full_disk_and_does_not_hide_a_failure(
    campus, console, failures
):
    outcomes, erased = (
        [OSError(errno.ENOSPC, "full"), None],
        Erased(campus.sessions.get(1).lecture, Part.AUDIO),
    )

    def listener(_event):
        if outcomes and (error := outcomes.pop(0)):
            raise error

    campus.call(listen, Erased, listener)
    campus.call(publish, erased)
    campus.wait(1)
    assert outcomes == []
    campus.call(listen, Erased, fail)
    with pytest.raises(RuntimeError):
        campus.call(publish, erased)
    failures.clear()
