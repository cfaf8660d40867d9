"""Admit: decide whether a good frame may act. Each check answers with a reason to refuse, or 0."""

from tickguard.protocol import service, wire
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.limit import set_speed
from tickguard.safety_mcu.core.native import micropython, ptr32
from tickguard.safety_mcu.core.obstacles import take_obstacles
from tickguard.safety_mcu.core.setpoint import begin_setpoint
from tickguard.safety_mcu.core.states import acknowledge, arm, drop_waiting, refuse, stop


@micropython.viper
def admit(m: ptr32, w: ptr32, b: ptr32) -> None:
    """Act on the frame in the incoming slot, or record why not."""
    frame = m[at.INCOMING]
    kind = w[frame + wire.HEAD] >> 8 & 0xFF
    words = (w[frame + wire.HEAD] >> 18) - 1
    sequence = w[frame + wire.SEQUENCE] & wire.WRAP
    if kind == wire.STOP or kind == wire.DISARM:  # obeyed from any sender, at any time
        stop(m, kind)
        return
    if kind == wire.ASK and words == service.ASK_WORDS and not m[at.RX_WILD]:
        m[at.ASKED] = 1  # the port answers it; the core ignores it
        return
    if kind == wire.HELLO:
        reason = int(greet(m, w, words))
    elif m[at.LINK] == 0 or w[frame + wire.LINK_ID] != m[at.LINK]:
        reason = wire.REFUSED_LINK
    elif m[wire.HEARD] - sequence & wire.WRAP < wire.HALF:
        reason = wire.REFUSED_SEQUENCE
    elif m[at.RX_WILD] or sequence == 0:
        reason = wire.REFUSED_RANGE
    else:
        m[wire.HEARD] = sequence
        if kind == wire.CHUNK or kind == wire.SETPOINT:
            reason = int(take_motion(m, w, words, kind))
        elif kind == wire.OBSTACLES:
            reason = int(take_obstacles(m, w, b, words))
        else:
            reason = int(take_echo(m, w, words, kind))
    if reason:
        refuse(m, reason, sequence, kind)


@micropython.viper
def greet(m: ptr32, w: ptr32, words: int) -> int:
    """Open a connection for a host that holds the same profile."""
    frame = m[at.INCOMING]
    if words != wire.HELLO_WORDS:
        return wire.REFUSED_SHAPE
    if m[at.RX_WILD]:
        return wire.REFUSED_RANGE
    for word in range(2):
        if w[frame + wire.HELLO_FINGERPRINT + word] != m[at.FINGERPRINT + word]:
            return wire.REFUSED_PROFILE
    nonce = w[frame + wire.HELLO_NONCE]
    if m[at.LINK] and nonce == m[wire.NONCE]:
        return 0  # a repeat
    if m[wire.STATE] != wire.DISARMED and m[wire.STATE] != wire.FAULT:
        return wire.REFUSED_STATE
    m[wire.NONCE] = nonce
    m[at.WATCHING] = 0
    m[wire.HEARD] = w[frame + wire.SEQUENCE]
    renew_link(m, nonce)
    return 0


@micropython.viper
def renew_link(m: ptr32, salt: int) -> None:
    """Issue a new link id, which invalidates every earlier frame. It is never 0."""
    step = (salt ^ m[at.MICROS]) % (wire.WRAP - 1) + 1
    m[at.LINK] = (m[at.LINK] + step - 1) % wire.WRAP + 1


@micropython.viper
def take_echo(m: ptr32, w: ptr32, words: int, kind: int) -> int:
    """A heartbeat, an arming or an acknowledgement: each has to echo a recent tick."""
    speed = wire.FULL_SPEED
    if kind == wire.ARM and words == wire.ECHO_WORDS + 1:
        speed = w[m[at.INCOMING] + wire.ARM_SPEED]
        if speed < 1 or speed > wire.FULL_SPEED:  # a host may lower a limit, and never raise it
            return wire.REFUSED_RANGE
    elif words != wire.ECHO_WORDS:
        return wire.REFUSED_SHAPE
    echo = w[m[at.INCOMING] + wire.ECHO]
    age = m[wire.TICK] - echo & wire.WRAP
    if age >= wire.HALF:
        return wire.REFUSED_FUTURE
    if age > m[at.HEARTBEAT]:
        return wire.REFUSED_STALE
    if kind == wire.HEARTBEAT:
        if echo - m[at.ECHOED] & wire.WRAP < wire.HALF:
            m[at.ECHOED] = echo
        return 0
    if kind != wire.ARM and kind != wire.ACKNOWLEDGE:
        return wire.REFUSED_SHAPE
    if age > m[at.SINCE_STOP]:  # sent by a host that had not yet seen the stop
        return wire.REFUSED_STALE
    if kind == wire.ACKNOWLEDGE:
        return int(acknowledge(m))
    reason = int(arm(m))
    if reason == 0:
        set_speed(m, speed)
        renew_link(m, 0)
    return reason


@micropython.viper
def take_motion(m: ptr32, w: ptr32, words: int, kind: int) -> int:
    """Run a setpoint at once, or queue a chunk. Its join is checked at its start, in `switch`."""
    frame = m[at.INCOMING]
    if words < wire.CHUNK_POINTS or w[frame + wire.CHUNK_JOINTS] != m[at.JOINTS]:
        return wire.REFUSED_SHAPE
    knots = w[frame + wire.CHUNK_KNOTS]
    if knots > words or words != wire.CHUNK_POINTS + knots * m[at.JOINTS]:
        return wire.REFUSED_SHAPE
    if kind == wire.CHUNK and knots < wire.MIN_KNOTS:
        return wire.REFUSED_SHAPE
    if kind == wire.SETPOINT and knots != wire.SETPOINT_KNOTS:
        return wire.REFUSED_SHAPE

    age = m[wire.TICK] - w[frame + wire.CHUNK_EVIDENCE] & wire.WRAP
    if age >= wire.HALF:
        return wire.REFUSED_FUTURE
    if age > m[at.LEASE]:
        return wire.REFUSED_STALE
    if kind == wire.CHUNK:
        reason = int(check_timing(m, w, age))
        if reason:
            return reason
    elif w[frame + wire.SETPOINT_SPAN] < 1 or w[frame + wire.SETPOINT_SPAN] > wire.MAX_SPAN:
        return wire.REFUSED_RANGE
    if m[at.STOPPED] or (m[wire.STATE] != wire.HOLD and m[wire.STATE] != wire.TRACK):
        return wire.REFUSED_STATE

    drop_waiting(m)
    if kind == wire.SETPOINT:
        begin_setpoint(m, w)
        return 0
    m[at.INCOMING] = m[at.WAITING]
    m[at.WAITING] = frame
    m[wire.PENDING] = w[frame + wire.SEQUENCE]
    return 0


@micropython.viper
def check_timing(m: ptr32, w: ptr32, age: int) -> int:
    """Of a chunk whose evidence is `age` ticks old."""
    frame = m[at.INCOMING]
    wait = w[frame + wire.CHUNK_START] - (m[at.WINDOW] >> 1) - m[wire.TICK] & wire.WRAP
    if wait > m[at.LEASE] - age:  # a start that has passed wraps to a long wait
        return wire.REFUSED_INTERVAL
    rate = w[frame + wire.CHUNK_RATE]
    if rate < wire.MIN_RATE or rate > wire.MAX_RATE:
        return wire.REFUSED_RANGE
    if w[frame + wire.CHUNK_PHASE] >> wire.PHASE_BITS:
        return wire.REFUSED_RANGE
    return 0
