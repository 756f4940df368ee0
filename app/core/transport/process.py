"""What a process needs in order to hold thousands of sockets."""

import contextlib
import gc
import logging
import resource

import gevent

WANTED_OPEN_FILES = 65_536


def log_to_stderr() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")


def open_file_limit() -> int:
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


def raise_open_file_limit() -> None:
    """The usual 1,024 would not hold one hall. Child processes inherit the new limit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = WANTED_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, WANTED_OPEN_FILES)
    if wanted > soft:
        with contextlib.suppress(ValueError):  # macOS has a further ceiling
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def shorten_pauses() -> None:
    """Call it once everything is loaded. A full collection visits every socket, and captions wait."""
    gc.freeze()
    gc.set_threshold(20_000, 2, 20)
    gevent.config.track_greenlet_tree = False
