"""A serial line that never makes a tick wait, and its form for any port of MicroPython."""

from typing import Any

from tickguard.safety_mcu.core.native import micropython
from tickguard.safety_mcu.ports.board.viper import ptr8

SEND_BYTES = 400  # the longest packet, a STATE frame of 16 joints


class Line:
    """Neither call allocates."""

    def receive(self, buffer: bytearray, most: int) -> int:
        """Move up to `most` waiting bytes to the start of `buffer`. Return how many.

        Buffers are whole words long, and the rest of the last word may be overwritten.
        """
        raise NotImplementedError

    def send(self, buffer: Any, count: int) -> int:
        """Take a copy of `count` bytes, or drop them if the last packet is still going out.

        Returns the bytes that are left. Until that is 0, call it in every tick, with a count of 0.
        """
        raise NotImplementedError

    def close(self) -> None:
        """Stop whatever would go on using the line's memory."""


class SlicedLine(Line):
    """Over a stream whose `write` waits for its last byte, as the STM32's UART does.

    Each tick writes a slice of `per_tick` bytes at most.
    """

    def __init__(self, stream: Any, per_tick: int) -> None:
        self.stream = stream
        self.per_tick = per_tick
        self.packet = bytearray(SEND_BYTES)
        self.sent = 0
        self.size = 0

    @micropython.viper
    def receive(self, buffer: bytearray, most: int) -> int:
        # Asked for more than it has, `readinto` waits for milliseconds.
        count = int(self.stream.any())
        if count > most:
            count = most
        if count:
            self.stream.readinto(buffer, count)
        return count

    @micropython.viper
    def send(self, buffer: ptr8, count: int) -> int:
        sent = int(self.sent)
        size = int(self.size)
        if sent == size:
            packet = ptr8(self.packet)
            for place in range(count):
                packet[place] = buffer[place]
            sent = 0
            size = count
        count = int(self.per_tick)
        if count > size - sent:
            count = size - sent
        if count:
            self.stream.write(self.packet, sent, count)
        self.advance(sent + count, size)
        return size - sent - count

    def advance(self, sent: int, size: int) -> None:
        """Viper cannot store a native integer in an attribute."""
        self.sent = sent
        self.size = size
