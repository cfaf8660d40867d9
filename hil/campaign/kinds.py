"""The kinds of fault that a campaign plays: how each is drawn, and what should detect it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from numpy.random import Generator

from tickguard.app_processor.budget.pacing import ASK_EVERY_MS
from tickguard.app_processor.runtime.link import BEATS
from tickguard.hil.faults import kinds as faults
from tickguard.hil.faults.kinds import Fault
from tickguard.protocol.robot.profile import Profile

LASTING = math.inf
LONGEST_WAIT_S = 3.0  # that a drawn trial spends on seeing a hold expire
CLEAR_FUTURE_S = 0.15  # evidence less far ahead may be past by the time that it is read

Draw = Callable[[Generator, Profile], tuple[float, float]]
Expect = Callable[[Fault, Profile], str]


@dataclass(frozen=True, kw_only=True)
class Kind(faults.Kind):
    """`where` is the policy, the host's frames, its clock, the line or the robot."""

    words: str
    draw: Draw  # a duration in seconds, and a value
    expect: str | Expect  # a name in `detectors.DETECTORS`
    channel: str = ""  # its class of error in IEC 61784-3
    needs_barrier: bool = False

    def detector(self, fault: Fault, profile: Profile) -> str:
        return self.expect if isinstance(self.expect, str) else self.expect(fault, profile)


def spell(fault: Fault) -> str:
    """As `--fault` and scenario files write it."""
    duration = "" if math.isinf(fault.duration) else f"+{fault.duration:g}"
    value = "" if KINDS[fault.kind].default is None else f":{fault.value:g}"
    return f"{fault.kind}@{fault.start:g}{duration}{value}"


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


def _shared(name: str, words: str, draw: Draw, expect: str | Expect, channel: str = "") -> Kind:
    """A kind that `--fault` knows too."""
    kind = faults.KINDS[name]
    where = {"host": "policy", "camera": "policy", "board": "robot"}.get(kind.where, kind.where)
    return Kind(
        where, kind.default, kind.most, words=words, draw=draw, expect=expect, channel=channel
    )


_STARVED = _if_longer("lease_ms", "lease")

KINDS = {
    "bitflip": _shared("bitflip", "bits flip", _burst(2e-4, 5e-3), "crc", "corruption"),
    "repeat": _shared("repeat", "frames come twice", _burst(0.4), "sequence", "repetition"),
    "reorder": _shared("reorder", "frames are overtaken", _burst(0.4), "sequence", "sequence"),
    "drop": _shared("drop", "some frames are lost", _burst(0.3, 0.9), "none", "loss"),
    "cut": _shared(
        "cut",
        "the line carries nothing",
        lambda random, profile: (_around(random, profile.timing.heartbeat_ms), 1.0),
        _if_longer("heartbeat_ms", "heartbeat"),
        "loss",
    ),
    "delay": _shared(
        "delay",
        "frames come late",
        lambda random, profile: (0.25, min(_around(random, profile.timing.heartbeat_ms), 60)),
        _if_above("heartbeat_ms", "heartbeat"),
        "delay",
    ),
    "insert": Kind(
        "frames",
        words="another robot's chunks join the stream",
        draw=_burst(),
        expect="shape",
        channel="insertion",
    ),
    "flood": Kind(
        "frames",
        4,
        most=1000,
        words="noise between the frames",
        draw=_flood,
        expect="bad_frames",
        channel="insertion",
    ),
    "masquerade": Kind(
        "frames",
        words="frames under another protocol's CRC",
        draw=_burst(),
        expect="crc",
        channel="masquerade",
    ),
    "misaddress": Kind(
        "frames",
        words="frames for another link",
        draw=_burst(),
        expect="link",
        channel="addressing",
    ),
    "writer": Kind("frames", words="a second host tries to connect", draw=_burst(), expect="state"),
    "stall": _shared("stall", "the policy hangs", _starve, _STARVED),
    "nan": _shared("nan", "the policy proposes NaN", _starve, _STARVED),
    "kill": Kind("line", words="the host dies", draw=_lasting, expect="heartbeat"),
    "hostile": Kind(
        "policy",
        words="the policy proposes steps and chatter",
        draw=lambda random, _: (random.uniform(0.25, 0.45), 1.0),
        expect="none",
    ),
    "rogue": Kind(
        "frames",
        words="the host sends such chunks unsmoothed",
        draw=lambda random, _: (random.uniform(0.35, 0.55), 1.0),
        expect="limiter",
    ),
    "ram": Kind(
        "policy",
        words="the policy charges a barrier",
        draw=lambda random, _: (random.uniform(0.5, 0.8), 1.0),
        expect="barrier",
        needs_barrier=True,
    ),
    "freeze": _shared("freeze", "the policy's sensing freezes", _starve, _STARVED),
    "stale": Kind(
        "frames",
        1.0,
        most=1000,
        words="chunks rest on old evidence",
        draw=lambda random, profile: (0.2, _around(random, profile.timing.lease_ms, 4)),
        expect=_if_above("lease_ms", "stale"),
    ),
    "future": Kind(
        "frames",
        1.0,
        most=1000,
        words="chunks claim evidence from the future",
        draw=_burst(0.2, 100),
        expect=lambda fault, _: "future" if fault.value > CLEAR_FUTURE_S else "none",
    ),
    "feedback": _shared(
        "feedback",
        "the drives stop answering",
        lambda random, profile: (_around(random, profile.timing.feedback_ms), 1.0),
        _if_longer("feedback_ms", "feedback"),
    ),
    "drift": Kind(
        "clock",
        0.01,
        most=0.5,
        least=-0.5,
        words="the host's clock runs fast or slow",
        draw=lambda random, _: (0.35, random.choice([-1, 1]) * 10 ** random.uniform(-3, -1)),
        expect="none",
    ),
    "jump": Kind(
        "clock",
        1.0,
        most=3600,
        least=-3600,
        words="the host's clock jumps",
        draw=lambda random, profile: (
            LASTING,
            random.choice([-1, 1]) * _around(random, profile.timing.heartbeat_ms, 5),
        ),
        expect=_if_above("heartbeat_ms", "heartbeat", -1),
    ),
    "reset": _shared("reset", "the governor restarts", _lasting, "boot"),
    "late": _shared(
        "late",
        "the governor's loop stalls",
        lambda random, profile: (LASTING, min(_around(random, profile.timing.late_ms), 10)),
        lambda fault, profile: (
            "late" if round(fault.value * 1000) > profile.timing.late_ms else "none"
        ),
    ),
    "jam": _shared("jam", "the joints stick", _lasting, "following_error"),
    "estop": _shared(
        "estop",
        "the emergency stop opens",
        lambda random, _: (10 ** random.uniform(-3, -0.7), 1.0),
        "estop",
    ),
}

UNFILTERED = ("hostile", "ram")  # in a trial with one of these, the host's filter is off


def kinds_for(profile: Profile) -> list[str]:
    """Those that mean something for this robot."""
    return [name for name, kind in KINDS.items() if profile.barriers or not kind.needs_barrier]
