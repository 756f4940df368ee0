"""Faults in mid-lecture on a server with Redis and two workers, each compared with an undisturbed lecture."""

import signal
from types import SimpleNamespace

import pytest

from tests.faults.processes import PATIENCE_S, Site, Worker
from tests.redis_server import RedisServer
from tests.support.servers import until


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """A hall goes to `large` while that is there."""
    with (
        RedisServer() as redis,
        Worker("large", redis_url=redis.url, max_halls=8) as large,
        Worker("small", redis_url=redis.url, max_halls=1) as small,
        Site(tmp_path_factory.mktemp("data"), redis_url=redis.url) as site,
    ):
        yield SimpleNamespace(redis=redis, large=large, small=small, site=site)
        assert redis.password not in "".join([*large.output, *small.output, *site.output])
        assert "Traceback" not in "".join([*large.output, *small.output])


@pytest.fixture(scope="module")
def site(running):
    running.large.joined()
    return running.site


@pytest.fixture
def lecture(running, undisturbed):
    running.large.joined(), running.small.joined()
    running.site.output.clear()
    with running.site.lecture().under_way() as under_way:
        yield under_way


def was_never_unavailable(lecture):
    return "unavailable" not in [status["state"] for status in lecture.reader.statuses]


def test_a_worker_hangs_and_wakes_when_another_has_taken_over(running, lecture, undisturbed):
    running.large.send_signal(signal.SIGSTOP)
    try:
        running.site.printed("(large is gone. It does not answer)", PATIENCE_S)
    finally:
        running.large.send_signal(signal.SIGCONT)
    lecture.assert_like(undisturbed)
    assert was_never_unavailable(lecture)
    assert "lost touch" in "".join(running.large.output)


def test_a_worker_is_killed(running, lecture, undisturbed):
    running.large.send_signal(signal.SIGKILL)
    lecture.assert_like(undisturbed)
    assert was_never_unavailable(lecture)
    running.site.printed("(large is gone)")
    running.large.start()


def test_redis_restarts_empty(running, lecture, undisturbed):
    running.redis.stop()
    lecture.voice.go_on()
    until(lambda: lecture.reader.status["state"] == "unavailable")
    running.redis.start()
    lecture.assert_like(undisturbed)


def test_the_web_process_is_killed(running, lecture, undisturbed):
    running.site.process.kill()
    running.site.process.wait()
    lecture.voice.go_on()
    running.site.start(running.site.port)
    lecture.assert_like(undisturbed)


def test_sigterm_hands_a_workers_lecture_over(running, lecture, undisturbed):
    engine = running.large.engine
    running.large.send_signal(signal.SIGTERM)
    assert running.large.process.wait(PATIENCE_S) == 0
    lecture.assert_like(undisturbed)
    assert was_never_unavailable(lecture) and not engine.is_running()
    running.site.printed("(large is gone. It was stopped)")
