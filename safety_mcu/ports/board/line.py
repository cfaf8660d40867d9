"""A serial line that never makes a tick wait."""

from typing import Any

from tickguard.safety_mcu.core.native import micropython
from tickguard.safety_mcu.ports.board.viper import ptr8

SEND_BYTES = 400  # the longest packet, a STATE frame of 16 joints


class Line:
    """Neither call allocates."""

    def receive(self, buffer: bytearray, most: int) -> int:
        """Move up to `most` waiting bytes to the start of `buffer`. Return how many."""
        raise NotImplementedError

    def send(self, buffer: Any, count: int) -> int:
        """Take a copy of `count` bytes, or drop them if the last packet is still going out.

        Returns the bytes that are left. Until that is 0, call it in every tick, with a count of 0.
        """
        raise NotImplementedError

    def close(self) -> None:
        """Stop whatever would go on using the line's memory."""


@micropython.viper
def copy_bytes(source: ptr8, target: ptr8, count: int) -> None:
    for place in range(count):
        target[place] = source[place]
