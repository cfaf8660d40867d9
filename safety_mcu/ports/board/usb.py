"""The link over a Pico's own USB port, which is otherwise its console.

For bench builds only: the USB stack runs inside the tick, with no bound on its time.
"""

import sys
from typing import Any

from uselect import POLLIN, POLLOUT, poll

from tickguard.protocol import service, wire
from tickguard.safety_mcu.core.native import micropython
from tickguard.safety_mcu.ports.board.line import SEND_BYTES, Line, copy_bytes
from tickguard.safety_mcu.ports.board.viper import ptr8

READS = 3
USB_PACKET_BYTES = 64

# Bytes of `UsbLine.state`.
PLACE = 0  # one of the four below
PROMISED = 1  # bytes up to the next COBS code or delimiter, and that one
SENT = 2  # USB packets
TO_SEND = 3

BETWEEN_FRAMES = 0
AT_VERSION = 1
IN_FRAME = 2
IN_TEXT = 3  # such as someone typing at the console


def poller(stream: Any, event: int) -> Any:
    """A call that yields something if the stream is ready, and allocates nothing."""
    watched = poll()
    watched.register(stream, event)
    watched.ipoll(0)  # its first call allocates
    return watched.ipoll


@micropython.viper
def follow_blocks(state: ptr8, piece: ptr8, size: int) -> None:
    place = state[PLACE]
    promised = state[PROMISED]
    for index in range(size):
        byte = piece[index]
        promised -= 1
        if byte == 0:
            place = BETWEEN_FRAMES
        elif place == BETWEEN_FRAMES:
            place = AT_VERSION
            promised = byte
        elif place == AT_VERSION:
            place = IN_TEXT
            if byte == wire.VERSION:
                place = IN_FRAME
        if promised <= 0:
            promised = byte
    state[PLACE] = place
    state[PROMISED] = promised


class UsbLine(Line):
    """Reads and writes block until complete, and a poll is slow and guarantees only one byte.

    So within a frame it reads the length that the COBS code states: the host sent it in one piece.
    And it writes only whole USB packets, filled up with delimiters, so that any room is enough.
    """

    def __init__(self) -> None:
        source: Any = sys.stdin.buffer
        self.readable = poller(source, POLLIN)
        self.readinto = source.readinto
        self.piece = bytearray(service.USB_READ_BYTES)
        self.writable = poller(sys.stdout.buffer, POLLOUT)
        self.write: Any = sys.stdout.buffer.write
        self.packet = bytearray(SEND_BYTES + USB_PACKET_BYTES)
        self.state = bytearray(TO_SEND + 1)

    @micropython.viper
    def receive(self, buffer: ptr8, most: int) -> int:
        if most > service.USB_READ_BYTES:
            most = service.USB_READ_BYTES
        state = ptr8(self.state)
        piece = ptr8(self.piece)
        count = 0
        for _ in range(READS):
            size = 1
            if state[PLACE] == IN_FRAME:
                size = state[PROMISED]
            elif not any(self.readable(0)):
                break
            if size > most - count:
                size = most - count
            self.readinto(self.piece, size)
            for place in range(size):
                buffer[count + place] = piece[place]
            follow_blocks(state, piece, size)
            count += size
            if count == most:
                break
        return count

    @micropython.viper
    def send(self, buffer: ptr8, count: int) -> int:
        state = ptr8(self.state)
        if state[SENT] == state[TO_SEND]:
            packet = ptr8(self.packet)
            copy_bytes(buffer, packet, count)
            for place in range(count, count + USB_PACKET_BYTES):
                packet[place] = 0
            state[SENT] = 0
            state[TO_SEND] = (count + USB_PACKET_BYTES - 1) // USB_PACKET_BYTES
        if state[SENT] < state[TO_SEND] and any(self.writable(0)):
            self.write(self.packet, state[SENT] * USB_PACKET_BYTES, USB_PACKET_BYTES)
            state[SENT] = state[SENT] + 1
        left: int = (state[TO_SEND] - state[SENT]) * USB_PACKET_BYTES
        return left
