"""Setpoint: a single action. Its TARGET moves in a line to where the host expects the next one.

A setpoint needs no join: `aim` closes any gap to the TARGET, and `limit` bounds how.
"""

from tickguard.protocol import wire
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.native import micropython, ptr32
from tickguard.safety_mcu.core.states import start


@micropython.viper
def begin_setpoint(m: ptr32, w: ptr32) -> None:
    """Run the setpoint in the incoming slot, with its extrapolation cut to what is allowed."""
    frame = m[at.INCOMING]
    m[at.INCOMING] = m[at.RUNNING]
    m[at.RUNNING] = frame
    m[at.SPAN] = w[frame + wire.SETPOINT_SPAN]
    m[at.ELAPSED] = 0
    m[at.PHASE] = 1 << wire.PHASE_BITS  # so that no tick looks like one that loaded a segment
    ticks = m[at.SPAN] if m[at.SPAN] < wire.MAX_EXTRAPOLATION else wire.MAX_EXTRAPOLATION
    jumps = w[frame + wire.SETPOINT_JUMPS]
    stops = w[frame + wire.SETPOINT_STOPS]
    joints = m[at.JOINTS]
    point = frame + wire.CHUNK_POINTS
    for j in range(at.JOINT, m[at.JOINTS_END], at.STRIDE):
        position = w[point]
        end = w[point + joints]
        most = m[j + at.VELOCITY] * ticks
        if end - position > most:
            end = w[point + joints] = position + most
        elif position - end > most:
            end = w[point + joints] = position - most
        if stops & 1:
            m[j + at.FLOOR] = end if end < position else position
            m[j + at.CEILING] = position if end < position else end
        else:
            m[j + at.FLOOR] = m[j + at.LOWER]
            m[j + at.CEILING] = m[j + at.UPPER]
        if jumps & 1:
            m[j + at.TARGET] = m[j + at.LAST_TARGET] = position
        jumps >>= 1
        stops >>= 1
        point += 1
    start(m, w)


@micropython.viper
def follow_setpoint(m: ptr32, w: ptr32) -> None:
    """Reach the line's end in SPAN ticks. Wait there as long, then go back to the setpoint."""
    span = m[at.SPAN]
    left = span - m[at.ELAPSED]
    if left < -span:
        return
    m[at.ELAPSED] = span - left + 1
    point = m[at.RUNNING] + wire.CHUNK_POINTS
    if left > 0:
        point += m[at.JOINTS]
        for j in range(at.JOINT, m[at.JOINTS_END], at.STRIDE):
            target = m[j + at.TARGET]
            m[j + at.TARGET] = target + (w[point] - target) // left
            point += 1
    elif left == -span:
        for j in range(at.JOINT, m[at.JOINTS_END], at.STRIDE):
            m[j + at.TARGET] = m[j + at.LAST_TARGET] = w[point]
            point += 1
