"""The wire's codes by name, and explained for the operator."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, overload

from tickguard.protocol import wire

if TYPE_CHECKING:
    from tickguard.protocol.arrays import Bools, Ints


def _named(prefix: str) -> dict[int, str]:
    constants = vars(wire).items()
    return {
        code: name[len(prefix) :].lower() for name, code in constants if name.startswith(prefix)
    }


STATES = ("DISARMED", "HOLD", "TRACK", "BRAKE", "FAULT")
CAUSES = _named("CAUSE_")
REFUSALS = _named("REFUSED_")
LIMITS = _named("LIMITED_")
HOST_CAUSES = ("lease", "heartbeat", "bad_frames", "late")
"""The faults that say nothing of the arm. Any other has to be acknowledged by a person."""

CAUSE_TEXT = {
    "none": "",
    "chunk_end": "the chunk ran out before the next one came",
    "lease": "the evidence behind the motion outlived its lease",
    "stop": "the host asked for a stop",
    "disarm": "the host disarmed it",
    "barrier": "one more step could not have stopped clear of a barrier",
    "obstacles": "no fresh list of the obstacles came",
    "heartbeat": "the host's heartbeats stopped",
    "estop": "the emergency stop opened",
    "following_error": "a joint did not follow its command",
    "feedback": "position feedback was lost",
    "bad_frames": "too many corrupt frames arrived",
    "late": "the governor's loop ran too late",
    "overheat": "a servo is too hot, and holding may heat it further: park the arm, or support it",
    "overload": "a servo is overloaded",
    "drive": "a drive failed, or a servo lost torque or could not safely take it",
    "voltage": "a servo's supply voltage is out of its range",
    "turn_count": "a servo reads a whole turn off, until its power is cycled",
    "contact": "something blocked a joint",
}

REFUSAL_TEXT = {
    "none": "",
    "link": "it belongs to an earlier connection or arming",
    "sequence": "it is a repeat, or came out of order",
    "shape": "its size does not fit its type or the robot",
    "stale": "the tick that it rests on is too old",
    "future": "it rests on a tick that has not happened",
    "interval": "it came too late for its start, or starts after its lease",
    "range": "it holds a number outside the protocol's range",
    "state": "the governor takes no such message in its present state",
    "join": "it does not start where the motion in flight is",
    "superseded": "newer motion or a stop came before its start",
    "profile": "the governor was built from another profile",
    "moving": "the arm is not standing still",
    "hazard": "the emergency stop is open, or the drives are not answering or report a fault",
}


@overload
def latches(cause: int) -> bool: ...
@overload
def latches(cause: "Ints") -> "Bools": ...
def latches(cause: Any) -> Any:
    """Whether a cause latches a fault at once. An array of causes gives an array."""
    return cause >= wire.CAUSE_HEARTBEAT


@overload
def is_arm_fault(cause: int) -> bool: ...
@overload
def is_arm_fault(cause: "Ints") -> "Bools": ...
def is_arm_fault(cause: Any) -> Any:
    """Whether a cause came from the arm itself. An array of causes gives an array."""
    astray = (cause == wire.CAUSE_FOLLOWING_ERROR) | (cause == wire.CAUSE_FEEDBACK)
    return astray | (cause >= wire.CAUSE_OVERHEAT)


@overload
def is_armed(state: int) -> bool: ...
@overload
def is_armed(state: "Ints") -> "Bools": ...
def is_armed(state: Any) -> Any:
    """Whether a state is HOLD, TRACK or BRAKE. An array of states gives an array."""
    return (state != wire.DISARMED) & (state != wire.FAULT)


def has_arm_fault(words: Sequence[int]) -> bool:
    """Whether a STATE's words or a governor's memory show a fault that needs a person."""
    return words[wire.STATE] == wire.FAULT and CAUSES.get(words[wire.CAUSE]) not in HOST_CAUSES
