"""Whether the governor may yet find that an arm which it has stopped is blocked."""

import numpy as np

from tickguard.protocol import wire
from tickguard.protocol.messages import State
from tickguard.protocol.robot.envelope import CONTACT_MS, Envelope

LAGS = 4  # after which a joint's lag explains under 2% of its distance from a command at rest


def may_be_blocked(envelope: Envelope, state: State) -> bool:
    """A joint is further from its held goal than its droop excuses, or is under a heavy load."""
    measured, barriers = state.joints(wire.MEASURED), envelope.barriers
    gaps = state.joints(wire.COMMAND) - measured
    hangs = barriers.droop.at(envelope.to_units(measured)[None])[0] if barriers else 0
    helped = np.maximum(2 * hangs / envelope.count_size * np.sign(gaps), 0)  # as `find_stall`
    steps = state.joints(wire.LIMITED) >> wire.LOAD_SHIFT & wire.LOAD_MASK
    loads = np.where(steps, np.abs(steps * wire.LOAD_STEP - wire.LOAD_BIAS), 0)
    return state[wire.STATE] == wire.HOLD and any(
        gap
        > (joint.grain if load >= joint.rated_load else joint.held_back - min(pull, joint.droop))
        for joint, gap, pull, load in zip(envelope.joints, abs(gaps), helped, loads, strict=True)
        if joint.grain
    )


def judging_ms(envelope: Envelope) -> int:
    """By when it has. A joint's last creep may start the time of its stall again."""
    return max(LAGS * j.lag + 2 * max(j.held_ticks, CONTACT_MS) for j in envelope.joints)
