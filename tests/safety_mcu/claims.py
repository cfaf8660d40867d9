"""What the proof of 32 bits is told: the range of each word, and a few lemmas with their reasons.

The stores to each word are checked against its range by `intervals`. The lemmas are what interval
arithmetic cannot see. `test_overflow` checks all of it again on the running core.
"""

import math
import re
from functools import cache

from tests.safety_mcu import table_claims
from tests.safety_mcu.intervals import INT32, text
from tickguard.protocol import wire
from tickguard.protocol.robot import envelope
from tickguard.safety_mcu.core import contact, heat, memory as at, unload
from tickguard.safety_mcu.core.receive import HOPELESS
from tickguard.safety_mcu.core.report import OUTBOX_BYTES

LEAST_ACCELERATION, MOST_ACCELERATION = envelope.MIN_ACCELERATION, envelope.SPAN // 64
WORD, BYTE, POSITION = (0, wire.WRAP), (0, 0xFF), (0, wire.MAX_POSITION)
JOINTS_END = at.JOINT + wire.MAX_JOINTS * at.STRIDE
RING = (0, JOINTS_END + wire.MAX_JOINTS * envelope.MAX_WINDOW)
SLOT, INBOX = (0, 2 * at.SLOT_WORDS), (0, wire.RECEIVE_BYTES)
FRAME, OUTBOX = (0, wire.MAX_FRAME_BYTES), (0, OUTBOX_BYTES)
CRC_HIGH = (0, 0xFFFFFF)
GEAR = (0, wire.UNLOAD_TICKS)
HEAT = (0, 1 << 28)


def top_speed(acceleration):
    """No accepted profile allows more: it could not stop within its range."""
    return math.isqrt(2 * acceleration * envelope.SPAN)


def bands():
    """Every accepted acceleration, in bands so narrow that speed squared over it stays in view."""
    low = LEAST_ACCELERATION
    while low <= MOST_ACCELERATION:
        yield low, min(low * 3 // 2, MOST_ACCELERATION)
        low = low * 3 // 2 + 1


class Claims:
    """For joints whose acceleration limit, in counts, is in the band."""

    arrays = ("m", "w", "b", "out", "frames", "inbox", "outbox")
    index = INT32

    def __init__(self, band=(LEAST_ACCELERATION, MOST_ACCELERATION)):
        speed = top_speed(band[1])
        self.words = _words(band, speed) | table_claims.WORDS
        self.lemmas = _lemmas((-speed, speed)) | table_claims.lemmas((-speed, speed))

    def word(self, function, node):
        array, name = _word_name(node)
        if array in ("frames", "inbox", "outbox"):
            return BYTE
        if (function, name) in UNCHECKED:
            return UNCHECKED[function, name]
        return self.words.get(f"{array}.{name}", WORD)

    def lemma(self, function, expression):
        return self.lemmas.get((function, expression)) or self.lemmas.get(("*", expression))


@cache
def _word_name(node):
    """`m[j + at.CUBIC + 1]` is `CUBIC + 1`; without a constant, the index's first name serves."""
    named = re.findall(r"\.([A-Z_]+(?: \+ \d$)?)", text(node.slice))
    return node.value.id, named[-1] if named else text(node.slice).split()[0]


# What is read from a frame before admission has bounded it.
UNCHECKED = {
    ("admit", "LINK_ID"): INT32,
    ("admit", "SEQUENCE"): INT32,
    ("run_tick", "CHUNK_RATE"): WORD,
    ("check_timing", "CHUNK_RATE"): WORD,
    ("check_timing", "CHUNK_PHASE"): WORD,
    ("take_motion", "CHUNK_KNOTS"): WORD,
    ("take_motion", "SETPOINT_SPAN"): WORD,
    **table_claims.LOCAL,
}


def _words(acceleration, speed):
    """All others are 0 to 2^30 - 1. A word whose range leaves out 0 is set before it is read."""
    positions = "COMMAND MEASURED POSITION PREVIOUS EARLIER TARGET LAST_TARGET EXPECTED FLOOR"
    positions += " CEILING LAST_TURN CUBIC ANCHOR HELD LOWER UPPER oldest"
    positions += " LAGGED GAINED MARK STUCK_AT TRAVELLED past towed"
    return {f"m.{name}": POSITION for name in positions.split()} | {
        # The envelope of any accepted profile.
        "m.JOINTS": (1, wire.MAX_JOINTS),
        "m.JOINTS_END": (at.JOINT + at.STRIDE, JOINTS_END),
        "m.WINDOW": (1, envelope.MAX_WINDOW),
        "m.MAX_BAD_FRAMES": (1, 1000),
        "m.STATE_PERIOD": (1, 1000),
        "m.ACCELERATION": acceleration,
        "m.VELOCITY": (1, speed),
        "m.CREEP": (1, speed),
        "m.FULL_VELOCITY": (1, speed),
        "m.FULL_CREEP": (1, speed),
        "m.JOIN": (0, envelope.SPAN),
        "m.STILL": (0, envelope.SPAN),
        "m.LAG": (0, 2000),
        "m.DROOP": (0, envelope.SPAN),
        "m.GRAIN": (0, envelope.SPAN),
        "m.HELD_BACK": POSITION,
        "m.HELD_TICKS": (1, 60_000),
        "m.ERROR_A_LOAD": (1, wire.MAX_POSITION),
        "m.RATED_LOAD": (1, wire.FULL_LOAD),
        # What a drive writes.
        "m.LOAD": (0, wire.LOAD_BIAS + wire.MOST_LOAD),
        "m.TEMPERATURE": (0, wire.GAUGE_MASK),
        "m.MAX_TEMPERATURE": (heat.LEAST_CELSIUS, 100),
        # Any admitted chunk or setpoint.
        "w.HEAD": (0, wire.MAX_FRAME_BYTES << 16 | 0xFFFF),
        "w.CHUNK_RATE": (wire.MIN_RATE, wire.MAX_RATE),
        "w.CHUNK_PHASE": (0, (1 << wire.PHASE_BITS) - 1),
        "w.CHUNK_KNOTS": (wire.MIN_KNOTS, at.SLOT_WORDS),
        "w.SETPOINT_SPAN": (1, wire.MAX_SPAN),
        "w.point": POSITION,
        # The core's own.
        "m.CUBIC + 1": (at.BIAS // 2, at.BIAS * 3 // 2),
        "m.CUBIC + 3": (at.BIAS // 3, at.BIAS * 5 // 3),
        "m.FRACTION": (0, envelope.MAX_WINDOW - 1),
        "m.BODY_HEAT": HEAT,
        "m.WINDING_HEAT": HEAT,
        "m.PHASE": (0, 1 << wire.PHASE_BITS),
        "m.SEGMENT": (0, at.SLOT_WORDS),
        "m.SPAN": (0, wire.MAX_SPAN),
        "m.ELAPSED": (0, 2 * wire.MAX_SPAN + 1),
        "m.BRAKE_TICKS": (1, wire.WRAP),
        "m.PAUSE": (0, contact.LONGEST_GAP),
        "m.PROVEN": (0, contact.PROOF_SAMPLES),
        "m.STALLED": (0, 60_000 + 3 * contact.LONGEST_GAP),
        "m.PULLED": (at.BIAS - 2000, at.BIAS + 2000),
        "m.HANG": (at.BIAS // 2, at.BIAS * 3 // 2),
        "m.STUCK": (0, unload.LONGEST_STUCK + wire.MAX_JOINTS),
        "m.LISTED": (0, wire.LIST_NUMBERS),
        "m.GEAR": GEAR,
        "m.TOP_GEAR": GEAR,
        "m.RING_AT": RING,
        "m.RING_END": RING,
        "m.INCOMING": SLOT,
        "m.WAITING": SLOT,
        "m.RUNNING": SLOT,
        "m.UNREAD": INBOX,
        "m.READ_AT": INBOX,
        "m.RX_SIZE": FRAME,
        "m.RX_SCANNED": (0, at.SLOT_WORDS),
        "m.RX_BLOCK": BYTE,
        "m.RX_ZERO": (0, HOPELESS),
        "m.TX_SIZE": OUTBOX,
        "m.TX_WRITE": OUTBOX,
        "m.TX_CODE": OUTBOX,
        "m.TX_READ": (0, at.FRAME_BYTES),
        **{f"m.{side}CRC_LOW": BYTE for side in ("", "RX_", "TX_")},
        **{f"m.{side}CRC_HIGH": CRC_HIGH for side in ("", "RX_", "TX_")},
    }


def _lemmas(step):
    """By function and expression."""
    return {
        # The limiter's invariant: see test_lattice.
        ("*", "position - m[j + at.PREVIOUS]"): step,
        ("*", "m[j + at.POSITION] - m[j + at.PREVIOUS]"): step,
        ("limit", "position + sign * step"): POSITION,
        # A share of a limit is no more than the limit.
        ("share_of", "(full >> wire.SPEED_BITS) * speed + low"): (0, step[1]),
        # A mean of positions is a position, and a remainder is less than its divisor.
        ("smooth", "m[j + wire.COMMAND] + whole"): POSITION,
        ("smooth", "change - whole * window"): (0, envelope.MAX_WINDOW - 1),
        # A B-spline is a weighted mean of its control points, and every rounding goes down.
        ("load_segment", "c1 + bend // 6"): POSITION,
        ("find_walls", "sample"): POSITION,
        (
            "evaluate",
            "top * high + (top * low + (x & 4095) * high >> 12) + m[j + at.CUBIC]",
        ): (INT32[0], wire.MAX_POSITION),
        ("smooth", "whole * window"): (-wire.WRAP, wire.WRAP),
        # Each lies between two positions.
        ("begin_setpoint", "position + most"): POSITION,
        ("begin_setpoint", "position - most"): POSITION,
        ("follow_setpoint", "target + (w[point] - target) // left"): POSITION,
        # `left` is within `span` of 0.
        ("follow_setpoint", "span - left + 1"): (1, 2 * wire.MAX_SPAN + 1),
        # `read` counts up to `end`, which is within the inbox, and a bad frame takes a byte.
        ("receive", "read"): INBOX,
        ("receive", "end - read"): INBOX,
        ("receive", "bad"): INBOX,
        # A block that would not fit the frame is refused at its code.
        ("receive", "size"): FRAME,
        # Admission has checked the knots against the frame's length.
        ("interpolate", "segment"): (0, at.SLOT_WORDS),
        ("find_walls", "point"): (-at.FRAME_BYTES, at.FRAME_BYTES),
        # Each is a step from one value toward another, which does not pass it.
        ("watch_contact", "lagged + step"): POSITION,
        ("tow", "m[towed] + (m[past] - m[towed] >> bits)"): POSITION,
        ("move_mark", "mark + advance * sign"): POSITION,
        ("note_travel", "m[j + at.SAG] + (change if change < most else most) * sign"): WORD,
        # A gear is no more than the strides that are left.
        ("aim_back", "way * sign // strides * gear"): POSITION,
        ("aim_back", "strides - gear"): WORD,
        # A culprit is a joint's block.
        ("*", "culprit - at.JOINT"): (0, JOINTS_END - at.JOINT - at.STRIDE),
        # The ring is a whole number of rows.
        ("smooth", "oldest"): RING,
        # A STATE frame of 16 joints fits the outbox, and none of its blocks is longer than COBS
        # allows, since a joint's FRACTION word has zeros.
        ("*", "write"): OUTBOX,
        ("encode", "end"): (0, at.FRAME_BYTES),
        ("encode", "write - code"): BYTE,
        ("encode_report", "write - m[at.TX_CODE]"): BYTE,
        # Each is a step toward a heat, which does not pass it.
        ("warm", "winding + (ahead - winding) // WINDING_TURNS"): HEAT,
        ("warm", "body + step"): HEAT,
        # Each follows a test that keeps it from going below zero.
        ("current_of", "load - (speed * wire.FULL_LOAD >> 5)"): (0, wire.FULL_LOAD),
        ("run_tick", "m[at.TX_WAIT] - 1"): WORD,
        ("watch_armed", "noise - m[at.MAX_BAD_FRAMES]"): WORD,
    }
