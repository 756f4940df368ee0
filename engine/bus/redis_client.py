"""Connecting to Redis, and refusing one that would put audio on a disk."""

from urllib.parse import urlsplit

import redis
from pydantic import SecretStr
from redis.backoff import NoBackoff
from redis.retry import Retry

from engine.errors import AudimaxError

TIMEOUT_S = 3
OLDEST_VERSION = (6, 2)


def redis_client(url: SecretStr) -> redis.Redis:
    """It never repeats a command, since one that was carried out after all would then count twice."""
    try:
        parts = urlsplit(url.get_secret_value())
        if "@" in parts.path + parts.query + parts.fragment:  # a part of the password would pass as the host
            raise ValueError
        return redis.Redis.from_url(
            url.get_secret_value(),
            protocol=2,
            retry=Retry(NoBackoff(), 0),
            socket_timeout=TIMEOUT_S,
            socket_connect_timeout=TIMEOUT_S,
        )
    except ValueError:  # its text may quote the password
        raise AudimaxError(
            "AUDIMAX_REDIS_URL is not an address such as redis://:PASSWORD@host:6379/0. "
            "In the password, write / as %2F, ? as %3F and # as %23."
        ) from None


def require_fit(client: redis.Redis) -> None:
    """Raises AudimaxError for what waiting will not mend, and RedisError for the rest."""
    try:
        version = str(client.info("server")["redis_version"])
        config = client.config_get("save") | client.config_get("appendonly")
    except redis.AuthenticationError:
        raise AudimaxError("Redis refuses the user or password in AUDIMAX_REDIS_URL.") from None
    except redis.ResponseError as error:
        raise AudimaxError(
            f"Redis does not say whether it saves to disk ({error}). Allow Audimax INFO and CONFIG GET."
        ) from None
    if tuple(map(int, version.split(".")[:2])) < OLDEST_VERSION:
        raise AudimaxError(f"Redis {version} is too old: Audimax needs 6.2 or later.")
    if config.get("save") != "" or config.get("appendonly") != "no":
        raise AudimaxError(
            "Redis saves to disk, where lectures' audio would end up. "
            'Put `save ""` and `appendonly no` in its configuration, and restart it.'
        )
