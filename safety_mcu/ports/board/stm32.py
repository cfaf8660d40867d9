"""The UARTs of an STM32. Their pins are fixed by the board's MicroPython image."""

from machine import UART

from tickguard.safety_mcu.core.native import micropython
from tickguard.safety_mcu.ports.board.line import SEND_BYTES, Line, copy_bytes
from tickguard.safety_mcu.ports.board.viper import ptr8

RECEIVE_BUFFER = 2048  # the default of 64 would overrun, silently, in one late tick


class UartLine(Line):
    """Its `write` waits for the last byte, so each tick writes `per_tick` bytes at most."""

    def __init__(self, baud: int, number: int, per_tick: int) -> None:
        # With no timeout, `write` gives up if the byte before is still in the register.
        self.stream = UART(number, baud, timeout=2, rxbuf=RECEIVE_BUFFER)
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
            copy_bytes(buffer, self.packet, count)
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
