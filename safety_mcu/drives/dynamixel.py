"""Dynamixel X servos, in protocol 2.0.

A packet is FF FF FD 00, id, a length of two bytes, instruction, data, and a CRC-16. An FD is
stuffed in after each FF FF FD of the data. Numbers are little-endian, in two's complement.
"""

from collections.abc import Sequence
from typing import Any

from tickguard.protocol import wire
from tickguard.safety_mcu.core.native import micropython, new_words, ptr8, ptr32
from tickguard.safety_mcu.drives import bus_memory as on
from tickguard.safety_mcu.drives.bus import PACKET_BYTES, ServoBus, claim_reply, put_number
from tickguard.safety_mcu.drives.servos import (
    note_health,
    note_heat,
    note_position,
    note_primed,
    note_settings,
)

MARK = 0xFFFFFD
BROADCAST_ID = 0xFE
SYNC_READ = 0x82
SYNC_WRITE = 0x83
STATUS = 0x55
POLYNOMIAL = 0x8005
CRC_OF_HEADER = 0x0E28  # of FF FF FD 00
DATA = 5  # in a reply as it is kept: after the id, the length, STATUS and the error

# Registers. No two reads are of one length, so a late reply is never mistaken for another's.
DRIVE_MODE = 10
MODE = 11
HOMING_OFFSET = 20
PWM_LIMIT = 36
MAX_LIMIT = 48
MIN_LIMIT = 52
INSPECT_BYTES = 46
TORQUE_ENABLE = 64
HARDWARE_ERROR = 70
HEALTH_BYTES = 7
BUS_WATCHDOG = 98
GOAL_PWM = 100
GOAL_POSITION = 116
CHECK_BYTES = 20
POSITION = 132
TEMPERATURE = 146

ONE_TURN = 3  # modes; the next two are position over many turns, without and with a current limit
LAST_POSITION_MODE = 5
REVERSE = 0x01  # of DRIVE_MODE
TORQUE_ON_BY_GOAL = 0x08
ONE_TURN_OFFSET = 1024  # in ONE_TURN a greater homing offset is ignored
FULL_PWM = 885

# Hardware errors. That of the supply voltage is left out: if it costs torque, that is seen.
OVERHEAT = 0x04
BAD_PARTS = 0x18  # the encoder, or the circuit
OVERLOAD = 0x20


class DynamixelBus(ServoBus):
    packets = 2 * on.GOAL - 1

    def __init__(self, line: Any, settings: Sequence[int], servos: Sequence[Sequence[int]]) -> None:
        super().__init__(line, settings, servos)
        self.body = bytearray(PACKET_BYTES)
        self.crcs = new_words(256)
        for byte in range(256):
            crc = byte << 8
            for _ in range(8):
                crc = (crc << 1 ^ (crc >> 15) * POLYNOMIAL) & 0xFFFF
            self.crcs[byte] = crc

    def scan(self, m: ptr32, b: ptr32, count: int) -> None:
        scan_dynamixel(m, b, self.inbox, count, self.reply, self.crcs)

    def compose(self, b: ptr32, packet: int) -> int:
        size = compose_dynamixel(b, packet, self.body)
        return frame_dynamixel(self.body, size, self.outbox, self.crcs)


@micropython.viper
def compose_dynamixel(b: ptr32, packet: int, body: ptr8) -> int:
    """The instruction and its data."""
    address = TORQUE_ENABLE
    size = 1
    if packet & (on.GOAL | on.PRIME):
        address = GOAL_POSITION
        size = 4
    elif packet == on.SAMPLE:
        address = POSITION
        size = 4
    elif packet == on.HEALTH:
        size = HEALTH_BYTES
    elif packet == on.HEAT:
        address = TEMPERATURE
    elif packet == on.INSPECT:
        address = DRIVE_MODE
        size = INSPECT_BYTES
    elif packet == on.CHECK:
        address = GOAL_PWM
        size = CHECK_BYTES
    elif packet == on.UNLOCK:
        address = BUS_WATCHDOG
    elif packet == on.CAP:
        address = GOAL_PWM
        size = 2
    body[0] = SYNC_WRITE
    body[1] = address
    body[3] = size
    if packet & on.READS:
        body[0] = SYNC_READ
        b[on.LENGTH] = size
    end = 5
    for s in range(on.SERVO, b[on.END], on.SERVO_WORDS):
        if b[s + on.IN_PACKETS] & packet:
            body[end] = b[s + on.ID]
            end += 1
            if packet & (on.GOAL | on.PRIME):
                end = int(put_number(body, end, b[s + on.GOAL_STEP], size))
            elif packet == on.CAP:
                end = int(put_number(body, end, b[s + on.TORQUE_CAP], size))
            elif packet & on.READS == 0:
                body[end] = packet // on.ENABLE
                end += 1
    return end


@micropython.viper
def frame_dynamixel(body: ptr8, size: int, out: ptr8, crcs: ptr32) -> int:
    out[0] = out[1] = 0xFF
    out[2] = 0xFD
    out[4] = BROADCAST_ID
    end = 7
    tail = 0
    for place in range(size):
        out[end] = body[place]
        end += 1
        tail = (tail & 0xFFFF) << 8 | body[place]
        if tail == MARK:
            out[end] = 0xFD
            end += 1
    out[5] = end - 5
    crc = CRC_OF_HEADER
    for place in range(4, end):
        crc = crc << 8 & 0xFFFF ^ crcs[crc >> 8 ^ out[place]]
    return int(put_number(out, end, crc, 2))


@micropython.viper
def scan_dynamixel(m: ptr32, b: ptr32, inbox: ptr8, count: int, reply: ptr8, crcs: ptr32) -> None:
    """A header opens a new packet wherever it comes, so a corrupt one never hides the next."""
    have = b[on.RX_AT]  # one more than the bytes kept; 0 between packets
    left = b[on.RX_LEFT]
    crc = b[on.RX_CHECK]
    tail = b[on.RX_TAIL]
    size = DATA + b[on.LENGTH] + 2
    for place in range(count):
        byte = inbox[place]
        marked = tail == MARK
        tail = (tail & 0xFFFF) << 8 | byte
        if marked and byte == 0:
            have = 1
            left = PACKET_BYTES
            crc = CRC_OF_HEADER
        elif have:
            left -= 1
            if left >= 2:
                crc = crc << 8 & 0xFFFF ^ crcs[crc >> 8 ^ byte]
            if left < 2 or not marked:
                reply[have - 1] = byte
                have += 1
            if have == 4:
                left = reply[1]
            if left == 0 or have > size:
                whole = left == 0 and have > size and reply[3] == STATUS
                intact = whole and crc == reply[size - 2] | reply[size - 1] << 8
                have = 0
                s = int(claim_reply(b, reply[0], int(intact and reply[4] & 0x7F == 0)))
                if s:
                    take_dynamixel_reply(m, b, s, reply)
    b[on.RX_AT] = have
    b[on.RX_LEFT] = left
    b[on.RX_CHECK] = crc
    b[on.RX_TAIL] = tail


@micropython.viper
def take_dynamixel_reply(m: ptr32, b: ptr32, s: int, reply: ptr8) -> None:
    request = b[on.REQUEST]
    if request == on.SAMPLE:
        plausible = int(note_position(m, b, s, int(signed_at(reply, DATA))))
        # In ONE_TURN, torque wraps the reading at the encoder's own zero, and leaves the goal.
        encoder = b[s + on.POSITION] - b[s + on.OFFSET]
        if plausible and b[s + on.COUNTS_TURNS] == 0 and encoder & on.TURN_MASK != encoder:
            b[s + on.OUT_OF_RANGE] = 1
    elif request == on.HEAT:
        note_heat(b, s, reply[DATA])
    elif request == on.CHECK:
        goal = int(signed_at(reply, DATA + GOAL_POSITION - GOAL_PWM))
        note_primed(b, s, goal, reply[DATA] | reply[DATA + 1] << 8)
    elif request == on.HEALTH:
        errors = reply[DATA + HARDWARE_ERROR - TORQUE_ENABLE]
        alarm = 0
        if errors & OVERHEAT:
            alarm = wire.CAUSE_OVERHEAT
        elif errors & OVERLOAD:
            alarm = wire.CAUSE_OVERLOAD
        elif errors & BAD_PARTS:
            alarm = wire.CAUSE_DRIVE
        note_health(b, s, reply[DATA], alarm)
    else:
        take_dynamixel_settings(b, s, reply)


@micropython.viper
def take_dynamixel_settings(b: ptr32, s: int, reply: ptr8) -> None:
    base = DATA - DRIVE_MODE
    mode = reply[base + MODE]
    offset = int(signed_at(reply, base + HOMING_OFFSET))
    b[s + on.COUNTS_TURNS] = int(mode != ONE_TURN)
    if mode == ONE_TURN:
        if offset > ONE_TURN_OFFSET or -offset > ONE_TURN_OFFSET:
            offset = 0
        least = int(signed_at(reply, base + MIN_LIMIT))
        note_settings(b, s, offset, least, int(signed_at(reply, base + MAX_LIMIT)))
    else:
        note_settings(b, s, offset, 0, on.TURN)
    if reply[DATA] & REVERSE != b[s + on.INVERTED]:
        b[s + on.FIT] = on.WRONG_DIRECTION
    if mode < ONE_TURN or mode > LAST_POSITION_MODE or reply[DATA] & TORQUE_ON_BY_GOAL:
        b[s + on.FIT] = on.WRONG_MODE
    cap = reply[base + PWM_LIMIT] | reply[base + PWM_LIMIT + 1] << 8
    if cap * 1000 > b[s + on.TORQUE] * FULL_PWM:
        cap = b[s + on.TORQUE] * FULL_PWM // 1000
    b[s + on.TORQUE_CAP] = cap


@micropython.viper
def signed_at(reply: ptr8, place: int) -> int:
    """A number of four bytes. No position needs more than three."""
    value = reply[place] | reply[place + 1] << 8 | reply[place + 2] << 16
    return value - (value >> 23 << 24)
