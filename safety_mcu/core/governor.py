"""The governor's memory, and one tick of it."""

from collections.abc import Sequence

from tickguard.protocol import wire
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.admit import admit
from tickguard.safety_mcu.core.aim import aim_at_target
from tickguard.safety_mcu.core.barrier import guard
from tickguard.safety_mcu.core.contact import bound_push
from tickguard.safety_mcu.core.crc import fill_crc_table
from tickguard.safety_mcu.core.droop import watch_droop
from tickguard.safety_mcu.core.heat import (
    DEFAULT_CELSIUS,
    OVERLOAD,
    RESPITE_TICKS,
    show_gauges,
    watch_heat,
)
from tickguard.safety_mcu.core.interpolate import interpolate
from tickguard.safety_mcu.core.limit import limit
from tickguard.safety_mcu.core.native import as_words, micropython, new_words, ptr8, ptr32
from tickguard.safety_mcu.core.obstacles import watch_obstacles
from tickguard.safety_mcu.core.receive import receive
from tickguard.safety_mcu.core.report import OUTBOX_BYTES, begin_report, encode_report
from tickguard.safety_mcu.core.smooth import smooth
from tickguard.safety_mcu.core.states import expire, settle, stand_down
from tickguard.safety_mcu.core.survey import survey
from tickguard.safety_mcu.core.unload import aim_back, plan_way_back
from tickguard.safety_mcu.core.watch import LONG_AGO, watch_armed, watch_inputs, watch_standstill


@micropython.viper
def run_tick(m: ptr32, w: ptr32, b: ptr32, frames: ptr8, inbox: ptr8, outbox: ptr8) -> int:
    watch_inputs(m)
    if m[at.TOP_GEAR]:
        if m[at.QUIET]:
            plan_way_back(m)
    elif m[wire.STATE] == wire.BRAKE and m[at.QUIET] == m[at.WINDOW]:
        settle(m)
    if m[wire.STATE] == wire.HOLD and m[wire.CAUSE] and not m[at.STOPPED]:
        age = m[wire.TICK] - m[wire.EVIDENCE] & wire.WRAP
        if age > m[at.LEASE] + m[at.RESUME]:
            expire(m)
    if m[at.STOPPED] and m[wire.STATE] == wire.HOLD:
        stand_down(m)
    idle = m[wire.STATE] == wire.DISARMED or m[wire.STATE] == wire.FAULT
    if idle:
        m[wire.FORBIDDEN_BY] = m[at.HAZARD]
        if m[at.RELEASING]:
            m[wire.POWER] = m[at.RELEASING] = 0
            m[at.SLIPPED] = 1
    if idle or m[at.STOPPED]:
        watch_standstill(m)

    if b[bar.STAGES_END]:
        b[bar.SPENT] = 0
    if m[at.UNREAD] and int(receive(m, frames, inbox)):
        admit(m, w, b)

    watch_heat(m)
    if m[wire.STATE] != wire.DISARMED and m[wire.STATE] != wire.FAULT:
        watch_armed(m)
        if b[bar.STAGES_END]:
            watch_droop(b, m)
            survey(b, m)
        interpolate(m, w)
        if b[bar.STAGES_END]:
            watch_obstacles(b, m)
        if m[wire.STATE] != wire.HOLD:
            moving = 1  # tracking or unloading, and not only braking
            if m[wire.STATE] == wire.TRACK:
                aim_at_target(m)
                bound_push(m)
            else:
                moving = int(aim_back(m))
            limit(m, int(m[wire.STATE] == wire.BRAKE))
            if b[bar.STAGES_END] and moving:
                guard(b, m)
            smooth(m)

    show_gauges(m)
    m[wire.LAYOUT] = m[wire.LAYOUT] & 0xFFFF | m[at.LISTED] << wire.LIST_SHIFT
    if m[at.TX_WAIT] == 0:
        m[at.TX_WAIT] = m[at.STATE_PERIOD]
        begin_report(m, w)
    m[at.TX_WAIT] = m[at.TX_WAIT] - 1
    if m[at.TX_SIZE] == 0:
        return 0
    tracking = m[wire.STATE] == wire.TRACK
    if tracking and m[at.TX_MAY_WAIT] and m[at.PHASE] < w[m[at.RUNNING] + wire.CHUNK_RATE]:
        m[at.TX_MAY_WAIT] = m[at.TX_MAY_WAIT] - 1  # no time: this tick loaded a spline segment
        return 0
    return int(encode_report(m, frames, outbox))


class Governor:
    """All the memory that a governor will ever use, built from `Envelope.words`.

    Once a millisecond a port writes the inputs named in `memory`, calls `tick`, sends that many
    bytes of `outbox`, and gives the drive each joint's COMMAND and the POWER word.
    """

    def __init__(self, envelope: Sequence[int], first_tick: int = 0) -> None:
        joints = envelope[at.JOINTS - at.FINGERPRINT]
        joints_end = at.JOINT + joints * at.STRIDE
        ring_end = joints_end + joints * envelope[at.WINDOW - at.FINGERPRINT]
        m = self.m = new_words(ring_end + 2 * joints * joints)
        self.frames = bytearray(at.FRAME_BYTES)
        self.w = as_words(self.frames)
        self.inbox = bytearray(wire.RECEIVE_BYTES)
        self.outbox = bytearray(OUTBOX_BYTES)

        for word in range(at.ENVELOPE_WORDS):
            m[at.FINGERPRINT + word] = envelope[word]
        for word in range(joints * at.JOINT_ENVELOPE_WORDS):
            joint, field = divmod(word, at.JOINT_ENVELOPE_WORDS)
            m[at.JOINT + joint * at.STRIDE + at.LOWER + field] = envelope[at.ENVELOPE_WORDS + word]
        for j in range(at.JOINT, joints_end, at.STRIDE):
            m[j + at.FULL_VELOCITY] = m[j + at.VELOCITY]
            m[j + at.FULL_CREEP] = m[j + at.CREEP]
            m[j + at.MAX_TEMPERATURE] = DEFAULT_CELSIUS
            m[j + at.OVERLOAD] = max(OVERLOAD, m[j + at.RATED_LOAD] + 1)
        m[at.RESPITE] = RESPITE_TICKS  # a new governor may have been started to park a hot arm
        table = at.ENVELOPE_WORDS + joints * at.JOINT_ENVELOPE_WORDS
        self.b = new_words(len(envelope) - table)
        for word in range(len(envelope) - table):
            self.b[word] = envelope[table + word]
        m[at.JOINTS_END] = joints_end
        m[at.RING_END] = ring_end
        m[wire.LAYOUT] = wire.STATUS_WORDS | wire.JOINT_WORDS << 8
        m[at.WAITING] = at.SLOT_WORDS
        m[at.RUNNING] = 2 * at.SLOT_WORDS
        m[wire.TICK] = first_tick - 1 & wire.WRAP
        m[wire.SENSED] = first_tick - LONG_AGO & wire.WRAP
        fill_crc_table(m)

    def tick(self) -> int:
        """Run one tick. Return how many bytes of `outbox` to send."""
        return run_tick(self.m, self.w, self.b, self.frames, self.inbox, self.outbox)
