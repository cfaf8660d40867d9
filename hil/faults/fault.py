"""One fault: its kind, when it is in force, and how it is spelled."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from tickguard.firmware_sim.arm.rig import PlantFault
from tickguard.hil.faults.kinds import EVERY_KIND, FLAG_KINDS, Kind
from tickguard.protocol.errors import InputError, suggest

SPELLING = re.compile(
    r"(?P<kind>[\w-]+)@(?P<start>{0})(?:\+(?P<duration>{0}))?(?::(?P<value>{0}))?".format(
        r"-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
    )
)
MAX_SECONDS = 1e6


@dataclass(frozen=True)
class Fault:
    """Times are in seconds from `start_tick`."""

    kind: str
    start: float
    duration: float = math.inf
    value: float = 1.0

    def __str__(self) -> str:
        value = "" if EVERY_KIND[self.kind].default is None else f" {self.value:g}"
        lasting = f" for {self.duration:g} s" if 0 < self.duration < math.inf else ""
        return self.kind + value + lasting

    @property
    def where(self) -> str:
        return EVERY_KIND[self.kind].where

    @property
    def spelling(self) -> str:
        """As `--fault` and scenario files write it."""
        duration = "" if math.isinf(self.duration) else f"+{self.duration:g}"
        value = "" if EVERY_KIND[self.kind].default is None else f":{self.value:g}"
        return f"{self.kind}@{self.start:g}{duration}{value}"

    def ticks(self, start_tick: int) -> tuple[int, int]:
        """Its first tick and the one after its last."""
        begin = start_tick + round(self.start * 1000)
        return begin, begin + round(min(self.duration, MAX_SECONDS) * 1000)


def parse_fault(
    text: str, kinds: Mapping[str, Kind] = FLAG_KINDS, source: str = "--fault"
) -> Fault:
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


def plant_faults(faults: Iterable[Fault], start_delay: int) -> tuple[PlantFault, ...]:
    """The faults that happen at the robot, timed from its arming."""
    at_robot = [fault for fault in faults if fault.where == "robot"]
    return tuple(PlantFault(fault.kind, *fault.ticks(start_delay)) for fault in at_robot)
