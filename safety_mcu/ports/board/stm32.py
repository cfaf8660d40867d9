"""The UARTs of an STM32. Their pins are fixed by the board's MicroPython image."""

from machine import UART

from tickguard.safety_mcu.ports.board.line import SlicedLine

RECEIVE_BUFFER = 2048  # the default of 64 would overrun, silently, in one late tick


class UartLine(SlicedLine):
    def __init__(self, baud: int, number: int, per_tick: int) -> None:
        # With no timeout, `write` gives up if the byte before is still in the register.
        super().__init__(UART(number, baud, timeout=2, rxbuf=RECEIVE_BUFFER), per_tick)
