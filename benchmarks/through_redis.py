"""The load test's server on the Redis bus, with the test's engine behind a worker's relay."""

# ruff: noqa: E402

from gevent import monkey

monkey.patch_all()

import subprocess
import sys

from app.loadtest.server import PipedBus, settings_from
from app.server import serve
from engine.bus.redis_client import redis_client
from engine.bus.relay import Relay

if __name__ == "__main__":
    if sys.argv[1] == "relay":
        Relay(redis_client(settings_from([]).redis_url), PipedBus(), "load").run()
    else:
        subprocess.Popen([sys.executable, "-m", "benchmarks.through_redis", "relay"])
        serve(settings_from(sys.argv[1:]), demo=False)
