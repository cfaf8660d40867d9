"""Turning signals into a request to stop, so that work ends where it safely can."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def on_signals(act: Callable[[], object], kinds: Sequence[int] = ENDINGS) -> Iterator[None]:
    """Within it, these signals call `act`. Only the main thread can have that."""
    kinds = kinds if threading.current_thread() is threading.main_thread() else ()
    before = [signal.signal(kind, lambda *_: act()) for kind in kinds]
    try:
        yield
    finally:
        for kind, handler in zip(kinds, before, strict=True):
            signal.signal(kind, handler)
