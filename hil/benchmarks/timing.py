"""CPU time of calls and of blocks of code."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager


def interleaved_ms(
    calls: Mapping[str, Callable[[], object]], rounds: int, repeats: int
) -> dict[str, list[float]]:
    """By name, the ms of this thread's CPU time that each call took.

    In each round, every function is called `repeats` times in a row. They take turns so that other
    load on the machine affects all alike.
    """
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            for _ in range(repeats):
                began = time.thread_time()
                call()
                times[name].append(1000 * (time.thread_time() - began))
    return times


@contextmanager
def cpu_seconds(spent: dict[str, float], name: str) -> Iterator[None]:
    """Store the process's CPU time for the block in `spent[name]`."""
    began = time.process_time()
    yield
    spent[name] = time.process_time() - began
