"""Choosing the bus."""

from engine.bus import Bus
from engine.bus.embedded import EmbeddedBus
from engine.settings import EngineSettings


def bus_for(settings: EngineSettings) -> Bus:
    if settings.redis_url is None:
        return EmbeddedBus(settings)
    from engine.bus.distributed import RedisBus  # slow to import, and one machine does without

    return RedisBus(settings.redis_url)
