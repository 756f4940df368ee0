"""For how long something keeps the event loop from everything else."""

import time

import gevent


def holds(action):
    """The longest wait of another greenlet, by the clock and, for a busy machine, in processor time."""
    working, held, computed, began = gevent.spawn(action), 0.0, 0.0, time.process_time()
    while not working.ready():
        clock, processor = time.perf_counter(), time.process_time()
        working.join(0.001)
        held, computed = (
            max(held, time.perf_counter() - clock),
            max(computed, time.process_time() - processor),
        )
    working.get()
    total = time.process_time() - began
    return f"{1000 * total:.0f} ms of CPU; longest hold {1000 * held:.0f} ms, {1000 * computed:.0f} ms of CPU"
