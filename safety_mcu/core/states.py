"""The state machine: every change of state is here.

DISARMED --arm--> HOLD --start--> TRACK --brake--> BRAKE --settle--> HOLD, FAULT or DISARMED
HOLD --expire--> FAULT --acknowledge--> DISARMED
HOLD --stand_down--> DISARMED
"""

from tickguard.protocol import wire
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.aim import plan_stop
from tickguard.safety_mcu.core.native import micropython, ptr32
from tickguard.safety_mcu.core.smooth import rest

STANDING_TICKS = 50  # with every joint still, before the arm may be armed
STARTING_TICKS = 100  # that the drives may take to pass on their first goals


@micropython.viper
def is_holding(m: ptr32) -> int:
    """1 if the arm has held its command without slipping, and hangs no further off than droop.

    Such an arm would sag again from a goal at its measured pose, and a gripper would let go.
    """
    if m[at.SLIPPED]:
        return 0
    for j in range(at.JOINT, m[at.JOINTS_END], at.STRIDE):
        gap = m[j + wire.COMMAND] - m[j + wire.MEASURED]
        droop = m[j + at.DROOP] + m[j + at.STILL]
        if droop < m[j + at.JOIN] << 1:
            droop = m[j + at.JOIN] << 1
        if droop > m[j + at.FOLLOWING_ERROR]:
            droop = m[j + at.FOLLOWING_ERROR]
        if (gap > droop or -gap > droop) and not m[j + at.MAY_STALL]:
            return 0
    return 1


@micropython.viper
def arm(m: ptr32) -> int:
    """Turn torque on at the held command, or else at the measured pose; or return a refusal."""
    if m[wire.STATE] != wire.DISARMED and not (m[wire.STATE] == wire.HOLD and m[at.STOPPED]):
        return wire.REFUSED_STATE
    if m[at.HAZARD]:
        return wire.REFUSED_HAZARD
    if m[at.STANDING] < STANDING_TICKS:
        return wire.REFUSED_MOVING
    rest(m, int(is_holding(m)))
    m[at.SLIPPED] = m[at.LISTED] = 0
    m[at.SAMPLED] = m[wire.SENSED] - STARTING_TICKS & wire.WRAP
    m[wire.STATE] = wire.HOLD
    m[wire.POWER] = 1
    m[wire.ARMING] = m[wire.ARMING] + 1 & wire.WRAP
    m[wire.EVIDENCE] = m[at.ECHOED] = m[wire.TICK]
    m[wire.CAUSE] = m[wire.CULPRIT] = m[at.STOPPED] = m[at.NOISE] = m[at.STANDING] = 0
    return 0


@micropython.viper
def start(m: ptr32, w: ptr32) -> None:
    """Begin to track the chunk or setpoint that has just taken the running slot."""
    m[wire.ACTIVE] = w[m[at.RUNNING] + wire.SEQUENCE]
    m[wire.EVIDENCE] = w[m[at.RUNNING] + wire.CHUNK_EVIDENCE]
    m[wire.ADMITTED] = m[wire.ADMITTED] + 1 & wire.WRAP
    m[wire.STATE] = wire.TRACK
    m[wire.CAUSE] = wire.CAUSE_NONE


@micropython.viper
def brake(m: ptr32, cause: int, culprit: int) -> None:
    """Begin to stop an armed robot. The first cause that latches is the one that is kept."""
    astray = cause == wire.CAUSE_FOLLOWING_ERROR or cause == wire.CAUSE_FEEDBACK
    if astray or (cause >= wire.CAUSE_OVERHEAT and cause != wire.CAUSE_CONTACT):
        m[at.SLIPPED] = 1
    if m[wire.CAUSE] < wire.CAUSE_HEARTBEAT:
        m[wire.CAUSE] = cause
        m[wire.CULPRIT] = culprit
    if m[wire.STATE] != wire.BRAKE:
        m[wire.STATE] = wire.BRAKE
        m[wire.ACTIVE] = m[at.SPAN] = 0
        drop_waiting(m)
        plan_stop(m)
    if m[at.HAZARD]:
        shift_down(m, 0)
    elif cause == wire.CAUSE_BARRIER and m[at.STRIDES]:
        shift_down(m, m[at.GEAR] * 3 >> 2)


@micropython.viper
def shift_down(m: ptr32, gear: int) -> None:
    """Brake an unloading. From rest it goes on in at most `gear`, or not at all if that is 0."""
    m[at.TOP_GEAR] = gear
    if m[at.STRIDES]:
        m[at.STRIDES] = 0
        plan_stop(m)


@micropython.viper
def settle(m: ptr32) -> None:
    """Leave BRAKE, now that the command has come to rest."""
    if m[wire.CAUSE] >= wire.CAUSE_HEARTBEAT:
        m[wire.STATE] = wire.FAULT
        m[at.SINCE_STOP] = 0
    elif m[at.RELEASING]:
        m[wire.STATE] = wire.DISARMED
    else:
        m[wire.STATE] = wire.HOLD
    for j in range(at.JOINT, m[at.JOINTS_END], at.STRIDE):
        m[j + at.TARGET] = m[j + at.LAST_TARGET] = m[j + at.POSITION]
        m[j + wire.LIMITED] = 0


@micropython.viper
def expire(m: ptr32) -> None:
    """Latch a fault, because a hold has lasted longer than resume_ms."""
    m[wire.STATE] = wire.FAULT
    m[wire.CAUSE] = wire.CAUSE_LEASE
    m[at.SINCE_STOP] = 0
    drop_waiting(m)


@micropython.viper
def stand_down(m: ptr32) -> None:
    """A host that has stopped the arm may leave. That is no fault, and torque stays on."""
    if m[wire.TICK] - m[at.ECHOED] & wire.WRAP > m[at.HEARTBEAT]:
        m[wire.STATE] = wire.DISARMED


@micropython.viper
def stop(m: ptr32, kind: int) -> None:
    """An operator's STOP, which lasts until the next arming, or DISARM, which also ends torque."""
    armed = m[wire.STATE] != wire.DISARMED and m[wire.STATE] != wire.FAULT
    if kind == wire.DISARM:
        m[at.RELEASING] = 1
        if armed:
            brake(m, wire.CAUSE_DISARM, 0)
    elif armed and not m[at.STOPPED]:
        brake(m, wire.CAUSE_STOP, 0)
    m[at.STOPPED] = 1
    m[at.SINCE_STOP] = 0


@micropython.viper
def acknowledge(m: ptr32) -> int:
    """Clear a fault whose cause has gone, leaving torque as it is; or return a refusal."""
    if m[wire.STATE] != wire.FAULT:
        return wire.REFUSED_STATE
    if m[at.HAZARD]:
        return wire.REFUSED_HAZARD
    m[wire.STATE] = wire.DISARMED
    m[wire.CAUSE] = m[wire.CULPRIT] = 0
    return 0


@micropython.viper
def drop_waiting(m: ptr32) -> None:
    if m[wire.PENDING]:
        refuse(m, wire.REFUSED_SUPERSEDED, m[wire.PENDING], wire.CHUNK)
        m[wire.PENDING] = 0


@micropython.viper
def refuse(m: ptr32, reason: int, sequence: int, kind: int) -> None:
    m[wire.REFUSAL] = reason
    m[wire.REFUSAL_OF] = sequence
    if kind == wire.CHUNK or kind == wire.SETPOINT:
        counter = wire.REFUSALS + reason - 1
        m[counter] = m[counter] + 1 & wire.WRAP
