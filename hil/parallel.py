"""Work shared out among child processes."""

from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack
from typing import Any

from tickguard.protocol.child import Child

AHEAD = 4  # items given to each child in advance, so that none waits behind a long one


def map_in_children(
    make: Callable[..., object],
    arguments: Sequence[object],
    method: str,
    items: Sequence[object],
    jobs: int,
    within_s: float,
) -> Generator[Any, None, None]:
    """`make(*arguments).method(item)` for each item, in order. Each may take `within_s`."""
    with ExitStack() as stack:
        children = []
        for _ in range(jobs):
            children.append(Child("a worker", make, *arguments))
            stack.callback(children[-1].close)
        for child in children:
            child.started(within_s)
        for index in range(len(items) + AHEAD * jobs):
            if index >= AHEAD * jobs:
                yield children[index % jobs].result(within_s)
            if index < len(items):
                children[index % jobs].post(method, items[index])
