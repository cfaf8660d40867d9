"""Every kind of fault: where it strikes, how a campaign draws it, and what should detect it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from numpy.random import Generator

from tickguard.app_processor.budget.pacing import ASK_EVERY_MS
from tickguard.app_processor.runtime.link import BEATS
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.obstacles import MAX_SPEED
from tickguard.protocol.robot.profile import Profile

if TYPE_CHECKING:
    from tickguard.hil.faults.fault import Fault

LASTING = math.inf
LONGEST_WAIT_S = 3.0  # that a drawn trial spends on seeing a hold expire
CLEAR_FUTURE_S = 0.15  # evidence less far ahead may be past by the time that it is read

Draw = Callable[[Generator, Profile], tuple[float, float]]
Expect = Callable[["Fault", Profile], str]


class Button(NamedTuple):
    """How the live view offers a fault."""

    label: str
    hint: str
    seconds: float = 0.0
    value: float = 1.0


@dataclass(frozen=True)
class Kind:
    where: Literal[
        "policy", "camera", "tracker", "frames", "clock", "line", "robot", "board", "operator"
    ]
    words: str
    draw: Draw  # a duration in seconds, and a value
    expect: str | Expect  # a name in `campaign.detectors.DETECTORS`
    channel: str = ""  # its class of error in IEC 61784-3
    default: float | None = None  # of its value; None if it takes none
    most: float = 1.0
    least: float = 0.0
    needs_barrier: bool = False
    needs_dynamics: bool = False
    button: Button | None = None

    def detector(self, fault: "Fault", profile: Profile) -> str:
        return self.expect if isinstance(self.expect, str) else self.expect(fault, profile)


def _burst(least: float = 1.0, most: float = 1.0) -> Draw:
    """Long enough to meet a chunk, with a value that is even on a log scale."""
    return lambda random, _: (random.uniform(0.1, 0.25), least * (most / least) ** random.random())


def _lasting(random: Generator, profile: Profile) -> tuple[float, float]:
    return LASTING, 1.0


def _around(random: Generator, limit_ms: int, most: float = 1.6) -> float:
    """Seconds: past the limit three times in four, and otherwise short of it."""
    share = random.uniform(1.05, most) if random.random() < 0.75 else random.uniform(0.05, 0.95)
    return max(limit_ms * share / 1000, 0.001)


def _starve(random: Generator, profile: Profile) -> tuple[float, float]:
    """About as long as the lease, or now and then until a hold has to have expired."""
    timing = profile.timing
    expiry = (timing.lease_ms + timing.resume_ms) / 1000
    if random.random() < 0.15 and expiry < LONGEST_WAIT_S:
        return expiry + 0.05, 1.0
    return _around(random, timing.lease_ms), 1.0


def _flood(random: Generator, profile: Profile) -> tuple[float, float]:
    """Enough to overflow the bucket of bad frames within a quarter of a second."""
    frames_a_second = 1000 * (BEATS / profile.timing.heartbeat_ms + 1 / ASK_EVERY_MS)
    return LASTING, math.ceil(profile.link.max_bad_frames * random.uniform(6, 20) / frames_a_second)


def _if_longer(limit: str, detector: str) -> Expect:
    """The detector if the fault outlasts that time of the profile."""
    return lambda fault, profile: (
        detector if fault.duration * 1000 > getattr(profile.timing, limit) else "none"
    )


def _if_above(limit: str, detector: str, sign: int = 1) -> Expect:
    """The detector if the fault's value, in seconds, is above that time of the profile."""
    return lambda fault, profile: (
        detector if sign * fault.value * 1000 > getattr(profile.timing, limit) else "none"
    )


def _about(limit: str) -> Draw:
    """About as long as that time of the profile."""
    return lambda random, profile: (_around(random, getattr(profile.timing, limit)), 1.0)


def _between(shortest: float, longest: float) -> Draw:
    return lambda random, _: (random.uniform(shortest, longest), 1.0)


_STARVED = _if_longer("lease_ms", "lease")

# A seed's trials depend on this order.
KINDS = {
    "bitflip": Kind(
        "line",
        "bits flip",
        _burst(2e-4, 5e-3),
        "crc",
        "corruption",
        1e-4,
        button=Button("Flip bits", "frames are dropped", 3.0, 5e-5),
    ),
    "repeat": Kind("line", "frames come twice", _burst(0.4), "sequence", "repetition", 1.0),
    "reorder": Kind("line", "frames are overtaken", _burst(0.4), "sequence", "sequence", 0.5),
    "drop": Kind("line", "some frames are lost", _burst(0.3, 0.9), "none", "loss", 0.5),
    "cut": Kind(
        "line",
        "the line carries nothing",
        _about("heartbeat_ms"),
        _if_longer("heartbeat_ms", "heartbeat"),
        "loss",
        button=Button("Cut the line", "a fault latches", 1.5),
    ),
    "delay": Kind(
        "line",
        "frames come late",
        lambda random, profile: (0.25, min(_around(random, profile.timing.heartbeat_ms), 60)),
        _if_above("heartbeat_ms", "heartbeat"),
        "delay",
        default=0.1,
        most=60.0,
    ),
    "insert": Kind(
        "frames", "another robot's chunks join the stream", _burst(), "shape", "insertion"
    ),
    "flood": Kind("frames", "noise between the frames", _flood, "bad_frames", "insertion", 4, 1000),
    "masquerade": Kind(
        "frames", "frames under another protocol's CRC", _burst(), "crc", "masquerade"
    ),
    "misaddress": Kind("frames", "frames for another link", _burst(), "link", "addressing"),
    "writer": Kind("frames", "a second host tries to connect", _burst(), "state"),
    "stall": Kind(
        "policy",
        "the policy hangs",
        _starve,
        _STARVED,
        button=Button("Stall the policy", "it brakes, resumes", 0.9),
    ),
    "nan": Kind(
        "policy",
        "the policy proposes NaN",
        _starve,
        _STARVED,
        button=Button("Propose NaN", "it is never sent", 0.7),
    ),
    "kill": Kind("line", "the host dies", _lasting, "heartbeat"),
    "hostile": Kind(
        "policy", "the policy proposes steps and chatter", _between(0.25, 0.45), "none"
    ),
    "rogue": Kind(
        "frames", "the host sends such chunks unsmoothed", _between(0.35, 0.55), "limiter"
    ),
    "ram": Kind(
        "policy", "the policy charges a barrier", _between(0.5, 0.8), "barrier", needs_barrier=True
    ),
    "freeze": Kind("policy", "the policy's sensing freezes", _starve, _STARVED),
    "stale": Kind(
        "frames",
        "chunks rest on old evidence",
        lambda random, profile: (0.2, _around(random, profile.timing.lease_ms, 4)),
        _if_above("lease_ms", "stale"),
        default=1.0,
        most=1000,
    ),
    "future": Kind(
        "frames",
        "chunks claim evidence from the future",
        _burst(0.2, 100),
        lambda fault, _: "future" if fault.value > CLEAR_FUTURE_S else "none",
        default=1.0,
        most=1000,
    ),
    "feedback": Kind(
        "robot",
        "the drives stop answering",
        _about("feedback_ms"),
        _if_longer("feedback_ms", "feedback"),
    ),
    "drift": Kind(
        "clock",
        "the host's clock runs fast or slow",
        lambda random, _: (0.35, random.choice([-1, 1]) * 10 ** random.uniform(-3, -1)),
        "none",
        default=0.01,
        most=0.5,
        least=-0.5,
    ),
    "jump": Kind(
        "clock",
        "the host's clock jumps",
        lambda random, profile: (
            LASTING,
            random.choice([-1, 1]) * _around(random, profile.timing.heartbeat_ms, 5),
        ),
        _if_above("heartbeat_ms", "heartbeat", -1),
        default=1.0,
        most=3600,
        least=-3600,
    ),
    "reset": Kind(
        "board",
        "the governor restarts",
        _lasting,
        "boot",
        button=Button("Kill the governor", "it returns disarmed"),
    ),
    "late": Kind(
        "board",
        "the governor's loop stalls",
        lambda random, profile: (LASTING, min(_around(random, profile.timing.late_ms), 10)),
        lambda fault, profile: (
            "late" if round(fault.value * 1000) > profile.timing.late_ms else "none"
        ),
        default=0.003,
        most=10.0,
    ),
    "jam": Kind(
        "robot",
        "the joints stick",
        _lasting,
        "contact",
        button=Button("Jam the joints", "stuck for 2.5 s", 2.5),
    ),
    "estop": Kind(
        "robot",
        "the emergency stop opens",
        lambda random, _: (10 ** random.uniform(-3, -0.7), 1.0),
        "estop",
        button=Button("Emergency stop", "open for 2 s", 2.0),
    ),
    "crash": Kind(
        "policy",
        "the policy's process dies",
        _lasting,
        "takeover",
        button=Button("Kill the policy", "it is restarted"),
    ),
    "swap": Kind("operator", "the operator swaps the policy", _lasting, "takeover"),
    "stop": Kind("operator", "the operator stops the arm", _lasting, "stop"),
    "disarm": Kind("operator", "the operator disarms it", _lasting, "stop"),
    "arm": Kind("operator", "the operator acknowledges and arms again", _lasting, "arming"),
    "obstacle": Kind(
        "robot", "the arm runs into an obstacle", _lasting, "contact", needs_dynamics=True
    ),
    "intrude": Kind(
        "tracker",
        "a live obstacle closes on the arm at its speed bound",
        lambda random, _: (random.uniform(0.8, 1.2), 10 ** random.uniform(-0.7, 0.3)),
        "none",
        default=1.0,
        most=MAX_SPEED,
    ),
    "lapse": Kind(
        "tracker",
        "the tracker of the live obstacles falls silent",
        lambda random, profile: (_around(random, profile.obstacles.lapse_ms), 1.0),
        lambda fault, profile: (
            "obstacles" if fault.duration * 1000 > profile.obstacles.lapse_ms else "none"
        ),
    ),
}
CAMERA_KINDS = {
    "unplug": Kind("camera", "the cameras are unplugged", _starve, _STARVED),
    "lag": Kind("camera", "their frames come late", _starve, _STARVED, default=0.3, most=10.0),
}
"""A campaign has no cameras, and draws none of these."""
EVERY_KIND = KINDS | CAMERA_KINDS
TRACKED = ("intrude", "lapse")  # a trial with one of these has live obstacles
SUPERVISION = ("crash", "swap", "stop", "disarm", "arm")  # what the host loop has to deal with
UNFILTERED = ("hostile", "ram", "intrude")  # in a trial with one of these, the host's filter is off
FLAG_KINDS = {
    name: kind
    for name, kind in KINDS.items()
    if kind.where not in ("frames", "clock", "operator", "tracker")
    and name not in (*UNFILTERED, "obstacle")
} | CAMERA_KINDS
"""Those that `--fault` takes. The rest are for campaigns, which never move a real arm."""


def kinds_for(profile: Profile) -> list[str]:
    """Those that mean something for this robot."""
    return [name for name in KINDS if not lack_of(name, profile)]


def lack_of(name: str, profile: Profile) -> str:
    """What a kind needs that the profile does not have."""
    if KINDS[name].needs_barrier and not profile.barriers:
        return "a barrier"
    if KINDS[name].needs_dynamics and not (profile.has_dynamics and profile.tool):
        return "masses and a tool"
    if name in TRACKED and not (profile.has_barriers and Envelope(profile).slots):
        return "slots for obstacles"
    return ""
