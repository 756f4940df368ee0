"""What the Redis bus costs the web process: processor time for halls that send audio and get captions.

A stand-in for the engine answers every third chunk. Run it as `python -m benchmarks.bus HALLS`.
"""

from gevent import monkey

if __name__ == "__main__":
    monkey.patch_all()

import functools
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
from pydantic import SecretStr

from engine.bus import messages as m
from engine.bus.distributed import RedisBus
from engine.bus.redis_client import redis_client
from engine.bus.relay import Relay
from engine.caption import Caption
from tests.redis_server import RedisServer

SECONDS = 5
CHUNK = bytes(3200)


class Echo:
    def start(self, on_event):
        self._emit = functools.partial(ThreadPoolExecutor(1).submit, on_event)
        on_event(m.Ready("echo", "cpu", ("en",), (), 10_000))

    def send(self, command):
        if isinstance(command, m.Audio) and command.offset % 3 == 0:
            sent_at = command.offset / 1e6
            caption = Caption(lang="en", id=0, text="word " * 12, stable=0, final=False, start=0, end=sent_at)
            self._emit(m.Captioned(command.stream, caption))

    def stop(self):
        pass


def serve_as_worker(url):
    Relay(redis_client(SecretStr(url)), Echo(), "echo").run()


def main(halls):
    trips = []

    def receive(event):
        if isinstance(event, m.Captioned):
            trips.append(time.monotonic() - event.caption.end)

    with RedisServer() as redis:
        code = "from benchmarks.bus import *; serve_as_worker(sys.argv[1])"
        worker, bus = (
            subprocess.Popen([sys.executable, "-c", code, redis.url]),
            RedisBus(SecretStr(redis.url)),
        )
        bus.start(receive)
        while not bus.workers():
            time.sleep(0.1)
        for hall in range(halls):
            bus.send(m.Open(f"{hall}", m.StreamOptions("en")))
        began, cpu = time.monotonic(), time.process_time()
        for number in range(SECONDS * 10 * halls):
            time.sleep(max(0, began + number / (10 * halls) - time.monotonic()))
            bus.send(m.Audio(f"{number % halls}", int(1e6 * time.monotonic()), CHUNK))
        web, server = time.process_time() - cpu, sum(psutil.Process(redis.process.pid).cpu_times()[:2])
        bus.stop()
        worker.kill()
        print(f"{halls} halls: web {web / SECONDS:.0%} of a core, Redis {server / SECONDS:.0%},", end=" ")
        print(f"round trip {1000 * statistics.median(trips):.1f} ms, 99th percentile", end=" ")
        print(f"{1000 * statistics.quantiles(trips, n=100)[-1]:.1f} ms")


if __name__ == "__main__":
    main(int(sys.argv[1]))
