"""What lay behind each stop: a disturbance, a stall of the machine, or a fault of ours."""

import json
import os
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tickguard.app_processor.record import JSON
from tickguard.hil.soak import witness
from tickguard.protocol.child import START_S, Process
from tickguard.protocol.robot.profile import Timing

OUR_SHARE = 0.5  # of a limit: the most that may be left of a delay once the stalls are taken out


@dataclass(frozen=True)
class Stop:
    """The first tick of a stop that ended an arming. Times are ms of the monotonic clock."""

    cause: str
    due: float
    ran: float


@dataclass(frozen=True)
class Disturbed:
    """From a disturbance until the arm moved again. It calls for one stop, of one of `causes`."""

    began: float
    ended: float
    causes: Collection[str]


@dataclass(frozen=True)
class Core:
    """What a witness saw."""

    stalls: Sequence[tuple[float, float]]
    steal: Sequence[tuple[float, float]]
    """The time, and the steal time until then."""

    def stalled_ms(self, since: float, until: float) -> float:
        return sum(max(min(end, until) - max(begin, since), 0) for begin, end in self.stalls)

    def stolen_ms(self, since: float, until: float) -> float:
        """The kernel learns of it afterwards, so this runs on to the witness's next reading."""
        before, after = np.interp(
            [since, until + witness.STEAL_PERIOD_MS], *np.transpose(self.steal)
        )
        return float(after - before)


class Witnesses:
    """One on each core."""

    def __init__(self) -> None:
        command = [sys.executable, "-IS", witness.__file__]
        self._processes = [
            Process("a witness", [*command, str(core)], speaks=True)
            for core in os.sched_getaffinity(0)
        ]

    def ask(self) -> list[Core]:
        for process in self._processes:
            process.send(b"\n", START_S)
        return [Core(**json.loads(process.read_line(START_S))) for process in self._processes]

    def close(self) -> None:
        for process in self._processes:
            process.close()


def uncalled_for(stops: Iterable[Stop], disturbances: Iterable[Disturbed]) -> Iterator[Stop]:
    unused = list(disturbances)
    for stop in stops:
        fits = (d for d in unused if stop.cause in d.causes and d.began <= stop.ran <= d.ended)
        if called := next(fits, None):
            unused.remove(called)
        else:
            yield stop


def attribute(stop: Stop, cores: Sequence[Core], timing: Timing) -> dict[str, JSON]:
    """It is the machine's only if the stalls of one core account for the delay that tripped it."""
    limit, since, until = {
        "late": (timing.late_ms, stop.due, stop.ran),
        "heartbeat": (timing.heartbeat_ms, stop.due - timing.heartbeat_ms, stop.due),
        "lease": (timing.resume_ms, stop.due - timing.resume_ms, stop.due),
    }.get(stop.cause, (0, stop.due, stop.due))
    stalled = [core.stalled_ms(since, until) for core in cores]
    return {
        "cause": stop.cause,
        "delay_ms": round(until - since),
        "stalled_ms": [round(ms) for ms in stalled],
        "stolen_ms": [round(core.stolen_ms(since, until)) for core in cores],
        "by": "machine" if until - since - max(stalled) < OUR_SHARE * limit else "ours",
    }


def describe(cores: Sequence[Core], timing: Timing) -> dict[str, JSON]:
    """The machine over the whole soak, for each core."""
    lengths = [[end - begin for begin, end in core.stalls] for core in cores]
    return {
        "longest_stall_ms": [round(max(each, default=0)) for each in lengths],
        "stalls_past_late_ms": [sum(ms > timing.late_ms for ms in each) for each in lengths],
        "stalled_ms": [round(sum(each)) for each in lengths],
        "stolen_ms": [core.steal[-1][1] - core.steal[0][1] for core in cores],
    }
