"""Turning signals into a request to stop, so that work ends where it safely can."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def signals_deferred() -> Iterator[None]:
    """Python's handler of a signal runs only as it ends, so Ctrl-C leaves no work half done."""
    came: list[int] = []
    in_python = [kind for kind in ENDINGS if callable(signal.getsignal(kind))]
    try:
        with _handling(lambda kind, _: came.append(kind), in_python):
            yield
    finally:
        for kind in dict.fromkeys(came):
            signal.raise_signal(kind)


def on_signals(
    act: Callable[[], object], kinds: Sequence[int] = ENDINGS
) -> AbstractContextManager[None]:
    """Within it, these signals call `act`. Only the main thread can have that."""
    return _handling(lambda *_: act(), kinds)


@contextmanager
def _handling(handle: Callable[[int, object], object], kinds: Sequence[int]) -> Iterator[None]:
    kinds = kinds if threading.current_thread() is threading.main_thread() else ()
    before = [signal.signal(kind, handle) for kind in kinds]
    try:
        yield
    finally:
        for kind, handler in zip(kinds, before, strict=True):
            signal.signal(kind, handler)
