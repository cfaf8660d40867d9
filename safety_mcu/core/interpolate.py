"""Interpolate: move along the running chunk or setpoint, and switch to a chunk at its start.

The spline is read half a smoothing window early, which cancels the delay of `smooth`.
"""

from tickguard.protocol import wire
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.native import micropython, ptr32
from tickguard.safety_mcu.core.setpoint import follow_setpoint
from tickguard.safety_mcu.core.spline import evaluate, find_walls, load_segment
from tickguard.safety_mcu.core.states import brake, refuse, start


@micropython.viper
def interpolate(m: ptr32, w: ptr32) -> None:
    """Set each joint's TARGET, or brake because the chunk or its lease has run out."""
    ended = turned = 0
    if m[at.SPAN]:
        follow_setpoint(m, w)
    elif m[wire.STATE] == wire.TRACK:
        chunk = m[at.RUNNING]
        phase = m[at.PHASE] + w[chunk + wire.CHUNK_RATE]
        if phase >> wire.PHASE_BITS:
            phase -= 1 << wire.PHASE_BITS
            segment = m[at.SEGMENT] + 1
            if segment + wire.MIN_KNOTS > w[chunk + wire.CHUNK_KNOTS]:
                ended = 1
                phase = 1 << wire.PHASE_BITS
            else:
                m[at.SEGMENT] = segment
                load_segment(m, w, chunk, segment)
                turned = 1
        m[at.PHASE] = phase
        evaluate(m, phase)

    due = m[wire.TICK] + (m[at.WINDOW] >> 1) & wire.WRAP
    if m[wire.PENDING] and w[m[at.WAITING] + wire.CHUNK_START] == due and int(switch(m, w)):
        return
    if turned:  # after the switch, since a new chunk sets its own FLOOR and CEILING
        find_walls(m, w, m[at.RUNNING], m[at.SEGMENT])
    if m[wire.STATE] == wire.TRACK:
        if m[wire.TICK] - m[wire.EVIDENCE] & wire.WRAP > m[at.LEASE]:
            brake(m, wire.CAUSE_LEASE, 0)
        elif ended:
            brake(m, wire.CAUSE_CHUNK_END, 0)


@micropython.viper
def switch(m: ptr32, w: ptr32) -> int:
    """Run the waiting chunk and return 1 if it starts where the motion in flight is."""
    chunk = m[at.WAITING]
    sequence = m[wire.PENDING]
    m[wire.PENDING] = 0
    for j in range(at.JOINT, m[at.JOINTS_END], at.STRIDE):
        m[j + at.EXPECTED] = m[j + at.TARGET]
    load_segment(m, w, chunk, 0)
    evaluate(m, w[chunk + wire.CHUNK_PHASE])
    for j in range(at.JOINT, m[at.JOINTS_END], at.STRIDE):
        gap = m[j + at.TARGET] - m[j + at.EXPECTED]
        if gap > m[j + at.JOIN] or -gap > m[j + at.JOIN]:
            refuse(m, wire.REFUSED_JOIN, sequence, wire.CHUNK)
            switch_back(m, w)
            return 0

    m[at.WAITING] = m[at.RUNNING]
    m[at.RUNNING] = chunk
    m[at.SEGMENT] = m[at.SPAN] = 0
    m[at.PHASE] = w[chunk + wire.CHUNK_PHASE]
    find_walls(m, w, chunk, 0)
    start(m, w)
    return 1


@micropython.viper
def switch_back(m: ptr32, w: ptr32) -> None:
    for j in range(at.JOINT, m[at.JOINTS_END], at.STRIDE):
        m[j + at.TARGET] = m[j + at.EXPECTED]
    if m[wire.STATE] == wire.TRACK and m[at.SPAN] == 0:
        load_segment(m, w, m[at.RUNNING], m[at.SEGMENT])
