"""Looks for problems a few times a minute, and reports each once it has lasted."""

import logging
from dataclasses import dataclass, field

from gevent.pool import Group

from app.core.context import now, service, settings
from app.operations import alerts
from app.operations.checks import Checks
from engine.errors import AudimaxError

log = logging.getLogger(__name__)

LOOK_EVERY_S = 10
LASTING_S = 30
"""What mends itself sooner, such as a restart or a reconnect, wakes nobody."""
FORGOTTEN_AFTER_S = 15 * 60
"""A problem that comes back sooner is not reported again."""
RETRY_AFTER_S = 60


@dataclass
class _Seen:
    since: float
    last: float
    told: set[str] = field(default_factory=set)
    """The channels that have taken it."""


class Watch:
    def __init__(self) -> None:
        self.checks = Checks()
        self.failures: dict[str, str] = {}
        """Why the last alert did not go out, by channel."""
        self._seen: dict[str, _Seen] = {}
        self._looked_at = 0.0
        self._retry_at: dict[str, float] = {}
        self._sending = Group()

    def look(self) -> None:
        self.checks.ask_computers()
        self._report(self._lasting(now()))

    def wait(self) -> None:
        self._sending.join()

    def _lasting(self, moment: float) -> list[tuple[_Seen, str]]:
        before, self._looked_at = self._looked_at, moment
        self._seen = {key: seen for key, seen in self._seen.items() if before - seen.last < FORGOTTEN_AFTER_S}
        lasting = []
        for key, text in self.checks.problems():
            seen = self._seen.setdefault(key, _Seen(moment, before))
            seen.since, seen.last = (seen.since if seen.last == before else moment), moment
            if moment - seen.since >= LASTING_S:
                lasting.append((seen, text))
        return lasting

    def _report(self, lasting: list[tuple[_Seen, str]]) -> None:
        for seen, text in lasting:
            if "log" not in seen.told:
                seen.told.add("log")
                log.warning("%s", text)
        if self._sending:
            return
        configured = settings()

        def send(channel: alerts.Channel, new: list[tuple[_Seen, str]]) -> None:
            try:
                channel.send(configured, [text for _seen, text in new])
            except AudimaxError as error:
                self.failures[channel.name] = str(error)
                log.error("%s", error)
            else:
                self.failures.pop(channel.name, None)
                for seen, _text in new:
                    seen.told.add(channel.name)

        for channel in alerts.channels(configured):
            # All in one message: a network fault must not send two hundred.
            new = [(seen, text) for seen, text in lasting if channel.name not in seen.told]
            if new and (channel.name not in self.failures or now() >= self._retry_at[channel.name]):
                self._retry_at[channel.name] = now() + RETRY_AFTER_S
                self._sending.spawn(send, channel, new)


def watch() -> Watch:
    return service(Watch)
