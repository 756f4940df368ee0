"""Seconds from a fault in mid-lecture until a reader sees new words again.

The demo lecture plays at speaking pace through real processes on loopback, and the faults follow one
another. The model comes from AUDIMAX_SPEECH_MODEL. Run it as `python -m benchmarks.faults`.
"""

import argparse
import contextlib
import signal
import tempfile
import time
from pathlib import Path

from tests.faults.processes import LONG, Site, Worker
from tests.redis_server import RedisServer
from tests.support.servers import until

CALM_S = 3


def spoken_until(lecture):
    return max(caption["end"] for _at, caption in lecture.reader.heard if caption["text"])


def measure(lecture, name, fault):
    time.sleep(CALM_S)
    began, said_s = time.monotonic(), lecture.voice.at_s
    fault()
    until(lambda: spoken_until(lecture) > said_s, 60)
    print(f"{name}: {time.monotonic() - began:.1f} s", flush=True)


def restart(site):
    site.process.kill()
    site.process.wait()
    site.start(site.port)


def one_machine(data):
    with Site(data) as site, site.lecture(audio=LONG, speed=1).under_way() as lecture:
        lecture.voice.go_on()
        measure(lecture, "no fault", lambda: None)
        measure(lecture, "engine killed", lambda: site.engine.kill())
        measure(lecture, "engine hangs", lambda: site.engine.suspend())
        measure(lecture, "web process killed and started", lambda: restart(site))


def with_redis(data):
    with contextlib.ExitStack() as stack:
        redis = stack.enter_context(RedisServer())
        # A hall goes to the largest.
        first, second, third, last = (
            stack.enter_context(Worker(f"{halls}", redis_url=redis.url, max_halls=halls))
            for halls in (8, 4, 2, 1)
        )
        site = stack.enter_context(Site(data, redis_url=redis.url))
        for worker in (first, second, third, last):
            worker.joined()
        lecture = stack.enter_context(site.lecture(audio=LONG, speed=1).under_way())
        lecture.voice.go_on()
        measure(lecture, "worker's machine gone", lambda: first.send_signal(signal.SIGKILL))
        measure(lecture, "worker gets SIGTERM", lambda: second.send_signal(signal.SIGTERM))
        measure(lecture, "worker's engine hangs", lambda: third.engine.suspend())
        measure(lecture, "Redis restarts empty", redis.restart)
        measure(lecture, "web process killed and started", lambda: restart(site))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--redis", action="store_true", help="with four workers")
    with tempfile.TemporaryDirectory() as folder:
        (with_redis if parser.parse_args().redis else one_machine)(Path(folder))
