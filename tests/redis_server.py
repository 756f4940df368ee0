"""A real redis-server on a free loopback port, set up as in deployment: a password, and nothing saved."""

import secrets
import socket
import subprocess
import tempfile
import time

import redis


class RedisServer:
    """Use it in a `with`. `options` are further arguments of redis-server."""

    def __init__(self, *options):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.password, self.options = secrets.token_hex(8), options
        self.url = f"redis://:{self.password}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, retry=None)
        self._folder = tempfile.TemporaryDirectory()
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.stop()
        self._folder.cleanup()

    def start(self):
        address = ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", self.password]
        self.process = subprocess.Popen(
            ["redis-server", *address, "--save", "", "--dir", self._folder.name, *self.options],
            stdout=subprocess.DEVNULL,
        )
        deadline = time.monotonic() + 30
        while True:
            try:
                return self.client.ping()
            except redis.ConnectionError:
                assert self.process.poll() is None and time.monotonic() < deadline, "Redis did not start"
                time.sleep(0.02)

    def stop(self):
        self.client.close()
        self.process.kill()
        self.process.wait()

    def restart(self):
        """Empty, on the same port."""
        self.stop()
        self.start()
