"""`audimax worker`: lends this machine's GPU or CPU to the server that shares its Redis."""

import socket

import click

from engine.errors import AudimaxError


@click.command()
@click.option("--name", default=socket.gethostname, help="What staff see; by default the host's name.")
def worker(name: str) -> None:
    """Take halls and jobs from the server at AUDIMAX_REDIS_URL."""
    import logging
    import signal

    from engine.bus.embedded import EmbeddedBus
    from engine.bus.redis_client import redis_client
    from engine.bus.relay import Relay
    from engine.settings import EngineSettings

    settings = EngineSettings()
    if settings.redis_url is None:
        raise AudimaxError(
            "Set AUDIMAX_REDIS_URL to the server's Redis, such as redis://:PASSWORD@host:6379/0."
        )
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("engine").setLevel(logging.INFO)
    relay = Relay(redis_client(settings.redis_url), EmbeddedBus(settings), name)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_signal: relay.stop())
    relay.run()
