"""The load test's server on the Redis bus, with the test's engine behind a worker's relay."""

# ruff: noqa: E402

from gevent import monkey

monkey.patch_all()

import subprocess
import sys
from collections import defaultdict

from gevent.event import AsyncResult

from app.scripted_server import PipedBus, settings_from
from app.server import serve
from engine.bus.messages import Open
from engine.bus.names import name_of, renamed
from engine.bus.redis_client import redis_client
from engine.bus.relay import Relay


class Engine(PipedBus):
    """Answers under the name that the bus has given each stream."""

    def start(self, on_event):
        self._names = defaultdict(AsyncResult)
        super().start(
            lambda event: on_event(
                renamed(event, self._names[name_of(event)].get()) if name_of(event) else event
            )
        )

    def send(self, command):
        if isinstance(command, Open):
            self._names[command.stream.rpartition("#")[0]].set(command.stream)


if __name__ == "__main__":
    if sys.argv[1] == "relay":
        Relay(redis_client(settings_from([]).redis_url), Engine(), "load").run()
    else:
        subprocess.Popen([sys.executable, "-m", "benchmarks.through_redis", "relay"])
        serve(settings_from(sys.argv[1:]), demo=False)
