"""For how long something keeps the event loop from everything else."""

import time

import gevent


def holds(action, meanwhile=lambda: None, every_s=0.001):
    """Milliseconds: `ms` in all, and `held`, the longest that another greenlet had to wait.

    `busy` is the longest wait in processor time, which other programs on the machine do not lengthen.
    """
    working, held, busy, began = gevent.spawn(action), 0.0, 0.0, time.perf_counter()
    while not working.ready():
        clock, processor = time.perf_counter(), time.process_time()
        working.join(every_s)
        meanwhile()
        held, busy = max(held, time.perf_counter() - clock), max(busy, time.process_time() - processor)
    working.get()
    seconds = {"ms": time.perf_counter() - began, "held": held, "busy": busy}
    return {name: round(1000 * each) for name, each in seconds.items()}
