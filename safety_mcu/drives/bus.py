"""A half-duplex servo bus at its own rate: reads, then writes, at most one packet a tick."""

from collections.abc import Sequence
from typing import Any

from tickguard.protocol import wire
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.native import micropython, new_words, ptr8, ptr32
from tickguard.safety_mcu.drives import bus_memory as on
from tickguard.safety_mcu.drives.base import Drive
from tickguard.safety_mcu.drives.servos import follow_power, plan_reads, plan_writes, report_status

PACKET_BYTES = 200  # the priming of 16 Feetech servos takes 168
GRACE_TICKS = 3  # after the last servo's reply, in case it was a late one to an earlier request
LEAST_TICK_US = 500


class ServoBus(Drive):
    """Servos of one make on a `line`, which has the calls of `safety_mcu.ports.board.line.Line`.

    `settings` and `servos` are from `parameters.bus_parameters`.
    """

    packets = 0

    def __init__(self, line: Any, settings: Sequence[int], servos: Sequence[Sequence[int]]) -> None:
        self.line = line
        end = on.SERVO + len(servos) * on.SERVO_WORDS
        b = self.words = new_words(end)
        for word, value in enumerate(settings):
            b[word] = value
        for index, servo in enumerate(servos):
            for word, value in enumerate(servo):
                b[on.SERVO + index * on.SERVO_WORDS + word] = value
        b[on.PACKETS] = self.packets
        b[on.END] = end
        self.inbox = bytearray(on.READ_BYTES)
        self.reply = bytearray(PACKET_BYTES)
        self.outbox = bytearray(PACKET_BYTES)
        self.unsent = 0

    def sense(self, m: ptr32) -> None:
        count = self.line.receive(self.inbox, on.READ_BYTES)
        if count:
            self.scan(m, self.words, count)
        report_status(m, self.words)

    def actuate(self, m: ptr32) -> None:
        if self.unsent:
            self.unsent = self.line.send(self.outbox, 0)
        packet = next_packet(m, self.words, self.unsent)
        if packet:
            self.unsent = self.line.send(self.outbox, self.compose(self.words, packet))

    def close(self) -> None:
        self.line.close()

    def scan(self, m: ptr32, b: ptr32, count: int) -> None:
        """Find the replies in `count` bytes of the inbox, and note what they say."""
        raise NotImplementedError

    def compose(self, b: ptr32, packet: int) -> int:
        """Write a packet to the outbox, and set LENGTH if it is a read. Return its size."""
        raise NotImplementedError


@micropython.viper
def next_packet(m: ptr32, b: ptr32, unsent: int) -> int:
    """The packet that is due in this tick, or 0."""
    follow_power(m, b)
    # A late loop runs its missed ticks at once, and the bus gets no time in those.
    if unsent or m[at.MICROS] - b[on.ACTED_US] & wire.WRAP < LEAST_TICK_US:
        return 0
    b[on.ACTED_US] = m[at.MICROS]
    if b[on.REQUEST]:
        if b[on.AWAITED] and b[on.WAIT]:
            b[on.WAIT] = b[on.WAIT] - 1
            return 0
        if b[on.REQUEST] == on.SAMPLE and b[on.AWAITED] == 0:
            b[on.ROUND_TRIP] = m[wire.TICK] - b[on.ASKED_AT] & wire.WRAP
        b[on.MISSED] = b[on.MISSED] + b[on.AWAITED] & wire.WRAP
        b[on.REQUEST] = 0

    packets = b[on.TO_SEND]
    if packets == 0 and b[on.READING]:
        b[on.READING] = 0
        packets = int(plan_writes(m, b)) & b[on.PACKETS]
    if packets == 0:
        if m[wire.TICK] - b[on.CYCLE_AT] & wire.WRAP < b[on.PERIOD]:
            return 0
        b[on.CYCLE_AT] = m[wire.TICK]
        b[on.READING] = 1
        packets = int(plan_reads(m, b)) & b[on.PACKETS]
    packet = packets & -packets
    b[on.TO_SEND] = packets ^ packet
    if packet & on.READS:
        b[on.REQUEST] = packet
        b[on.ASKED_AT] = m[wire.TICK]
        b[on.ASKED_US] = m[at.MICROS]
        b[on.WAIT] = b[on.TIMEOUT]
        b[on.RX_AT] = b[on.AWAITED] = 0
        for s in range(on.SERVO, b[on.END], on.SERVO_WORDS):
            if b[s + on.IN_PACKETS] & packet:
                b[on.AWAITED] = b[on.AWAITED] + 1
                b[on.LAST] = s
    return packet


@micropython.viper
def claim_reply(b: ptr32, sender: int, intact: int) -> int:
    """The block of the servo that sent this reply; 0 if it is corrupt, repeated or unexpected."""
    for s in range(on.SERVO, b[on.END], on.SERVO_WORDS):
        if b[s + on.ID] == sender:
            b[on.WAIT] = b[on.TIMEOUT]
            if s == b[on.LAST]:
                b[on.WAIT] = GRACE_TICKS
            if intact and b[s + on.IN_PACKETS] & b[on.REQUEST]:
                b[s + on.IN_PACKETS] = b[s + on.IN_PACKETS] ^ b[on.REQUEST]
                b[on.AWAITED] = b[on.AWAITED] - 1
                return s
    return 0


@micropython.viper
def short_at(reply: ptr8, place: int) -> int:
    """A little-endian number of two bytes."""
    return reply[place] | reply[place + 1] << 8


@micropython.viper
def put_number(out: ptr8, end: int, value: int, size: int) -> int:
    """Append a little-endian number, whose sign is bit 23. Return the new end."""
    for place in range(end, end + size):
        out[place] = value & 0xFF
        value = (value >> 8) | (value >> 23) * 0xFF0000
    return end + size
