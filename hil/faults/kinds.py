"""Injected faults: their spelling on the command line, and when each is in force."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from tickguard.app_processor.runtime.sources import Proposal, Situation
from tickguard.app_processor.runtime.workers import Answer, Worker
from tickguard.firmware_sim.arm.rig import Trouble
from tickguard.protocol.errors import InputError, suggest

SPELLING = re.compile(
    r"(?P<kind>[\w-]+)@(?P<start>{0})(?:\+(?P<duration>{0}))?(?::(?P<value>{0}))?".format(
        r"-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
    )
)
MAX_SECONDS = 1e6


@dataclass(frozen=True)
class Kind:
    where: str  # in the host, at a camera, on the line, at the robot or on a board
    default: float | None = None  # of its value; None if it takes none
    most: float = 1.0
    least: float = 0.0


KINDS = {
    "stall": Kind("host"),
    "nan": Kind("host"),
    "kill": Kind("host"),
    "freeze": Kind("camera"),
    "cut": Kind("line"),
    "bitflip": Kind("line", 1e-4),
    "drop": Kind("line", 0.5),
    "delay": Kind("line", 0.1, most=60.0),
    "repeat": Kind("line", 1.0),
    "reorder": Kind("line", 0.5),
    "jam": Kind("robot"),
    "estop": Kind("robot"),
    "feedback": Kind("robot"),
    "late": Kind("board", 0.003, most=10.0),
    "reset": Kind("board"),
}


@dataclass(frozen=True)
class Fault:
    """Times are in seconds from `start_tick`."""

    kind: str
    start: float
    duration: float = math.inf
    value: float = 1.0

    def __str__(self) -> str:
        value = "" if KINDS[self.kind].default is None else f" {self.value:g}"
        lasting = "" if math.isinf(self.duration) else f" for {self.duration:g} s"
        return self.kind + value + lasting

    def ticks(self, start_tick: int) -> tuple[int, int]:
        """Its first tick and the one after its last."""
        begin = start_tick + round(self.start * 1000)
        return begin, begin + round(min(self.duration, MAX_SECONDS) * 1000)


def parse_fault(text: str, kinds: Mapping[str, Kind] = KINDS, source: str = "--fault") -> Fault:
    """Read `KIND@START[+DURATION][:VALUE]`. `source` opens the message of any error."""
    match = SPELLING.fullmatch(text.strip().lower())
    if not match:
        raise InputError(f"{source} {text}: write KIND@START[+DURATION][:VALUE], as in stall@2+0.5")
    name = match["kind"]
    if name not in kinds:
        raise InputError(f"{source} {text}: unknown kind '{name}'; {suggest(name, kinds)}")
    kind = kinds[name]
    start, duration = float(match["start"]), float(match["duration"] or math.inf)
    if not (0 <= start <= MAX_SECONDS and duration > 0):
        raise InputError(f"{source} {text}: the start must be 0 or more, the duration above 0")
    if match["value"] and kind.default is None:
        raise InputError(f"{source} {text}: {name} takes no value")
    value = float(match["value"] or kind.default or 1.0)
    if not kind.least <= value <= kind.most:
        raise InputError(
            f"{source} {text}: the value must be between {kind.least:g} and {kind.most:g}"
        )
    return Fault(name, start, duration, value)


def troubles(faults: Iterable[Fault], start_delay: int) -> tuple[Trouble, ...]:
    """The faults that happen at the robot, timed from its arming."""
    at_robot = [fault for fault in faults if KINDS[fault.kind].where == "robot"]
    return tuple(Trouble(fault.kind, *fault.ticks(start_delay)) for fault in at_robot)


class Schedule:
    """The value of each kind of fault that is in force, as of the last call to `advance`."""

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = tuple(faults)
        self.active: dict[str, float] = {}

    def advance(self, tick: float, start_tick: int) -> None:
        windows = ((fault, *fault.ticks(start_tick)) for fault in self.faults)
        self.active = {f.kind: f.value for f, begin, end in windows if begin <= tick < end}


class FaultyWorker(Worker):
    """A worker whose source hangs, proposes NaN or has frozen cameras, as the schedule says."""

    def __init__(self, worker: Worker, schedule: Schedule) -> None:
        self._worker, self._schedule = worker, schedule

    def ask(self, situation: Situation, now: float) -> None:
        self._worker.ask(replace(situation, frozen="freeze" in self._schedule.active), now)

    def answer(self, now: float) -> Answer | None:
        if "stall" in self._schedule.active:
            return None
        answer = self._worker.answer(now)
        if "nan" in self._schedule.active and isinstance(answer, Proposal):
            positions = answer.positions.copy()
            positions[len(positions) // 2, 0] = np.nan
            return replace(answer, positions=positions)
        return answer

    def close(self) -> None:
        self._worker.close()
