"""A run's verdict: what is wrong with it, if anything, and the one word that follows from that."""

from collections.abc import Iterator

import numpy as np

from tickguard.app_processor.record.layout import JSON
from tickguard.app_processor.record.obstacles import ObstacleJudge
from tickguard.app_processor.record.reader import Run
from tickguard.app_processor.stl.checker import Checker
from tickguard.app_processor.stl.outcome import Outcome
from tickguard.app_processor.stl.promise import MEASURED, measured_clauses, promise
from tickguard.protocol import codes, wire
from tickguard.protocol.robot.barrier_table import DIP_M
from tickguard.protocol.trace import Trace

FAILING = ("violated", "incomplete")  # worst first
END_TICKS = 50  # by which the host's idea of the run's end may be ahead of the last row

Problem = dict[str, str]
"""Its `verdict`, its `kind` and a `text`."""


def violated(kind: str, text: str) -> Problem:
    return {"verdict": "violated", "kind": kind, "text": text}


def incomplete(kind: str, text: str) -> Problem:
    """`kind` is "record", "governor", "policy", "host" or "motion"."""
    return {"verdict": "incomplete", "kind": kind, "text": text}


def lost(ticks: int) -> Problem:
    return incomplete("record", f"{ticks:,} of the run's ticks are missing from the record")


def decide(summary: dict[str, JSON], problems: list[Problem]) -> dict[str, JSON]:
    """The summary with its verdict, and with its problems in order of gravity."""
    problems = sorted(problems, key=lambda problem: FAILING.index(problem["verdict"]))
    stopped = summary["stops"] or summary["final_state"] == "FAULT"
    word = "stopped" if stopped or summary.get("ended_by") == "drift" else "clean"
    return summary | {"verdict": problems[0]["verdict"] if problems else word, "problems": problems}


class Judge:
    """Checks the promise on a run's rows, and that the run is all there."""

    def __init__(self, run: Run) -> None:
        self.outcomes: list[Outcome] = []
        """Of each clause, once `problems` has been called."""
        # In a dry run the governor does not move the arm, and someone may, by hand.
        of_the_arm = () if run.about.get("dry_run") else measured_clauses(run.profile)
        self.checker = Checker([*promise(run.profile), *of_the_arm], run.start_tick)
        self._run, self._obstacles = run, ObstacleJudge(run)
        self._tracked = False
        self._last: int | None = None
        self._steps = self._single_steps = self._skipped = self._unheard = 0

    def add(self, block: Trace, with_previous: Trace) -> None:
        """`with_previous` is the block behind the last row of the one before."""
        self.checker.add(block)
        self._obstacles.add(block)
        state, steps = with_previous.word(wire.STATE), np.diff(with_previous.ticks)
        self._tracked |= bool((state == wire.TRACK).any())
        self._last = int(block.ticks[-1])
        self._steps += len(steps)
        self._single_steps += int((steps == 1).sum())
        self._skipped += int(np.maximum(steps - 1, 0).sum())
        silent = (steps > self._run.profile.timing.heartbeat_ms) & codes.is_armed(state[:-1])
        self._unheard += int((steps[silent] - 1).sum())

    @property
    def sparse(self) -> bool:
        """Whether the rows are a board's STATE messages, which show only some ticks."""
        return 2 * self._single_steps < self._steps

    def ticks_lost(self, injected: bool) -> int:
        """Of a board, only a silence while armed counts, and none that a fault may have made."""
        if self.sparse:
            return 0 if injected else self._unheard
        end = self._run.end_tick
        cut = 0 if self._last is None or end == np.inf else int(end) - self._last
        return self._skipped + (cut if cut > END_TICKS and not injected else 0)

    def problems(self, summary: dict[str, JSON], deaths: list[Problem]) -> list[Problem]:
        self.outcomes = self.checker.outcomes()
        broken = sorted((o for o in self.outcomes if o.verdict != "holds"), key=Outcome.rank)
        problems = [violated(outcome.name, _breach(outcome)) for outcome in broken]
        problems += [violated(*breach) for breach in self._obstacles.breaches.items()]
        # A campaign also knows what was on the line, which the rows do not show.
        if isinstance(failures := self._run.outcome.get("failures"), dict):
            problems += [violated(str(name), str(text)) for name, text in failures.items()]
        return [*problems, *deaths, *self._gaps(summary)]

    def _gaps(self, summary: dict[str, JSON]) -> Iterator[Problem]:
        if not summary["rows"]:
            yield incomplete("motion", "nothing was recorded: the governor never told its state")
        if error := summary["record_error"]:
            yield incomplete("record", f"the record could not be written: {error}")
        elif not summary["finished"]:
            yield incomplete("record", "the record was cut short, or is still being written")
        elif any(summary["dropped"].values()):
            yield incomplete("record", "part of the run could not be recorded")
        if summary["ticks_lost"]:
            yield lost(summary["ticks_lost"])
        goes_on = summary["faults_injected"] or summary.get("ended_by") == "rotation"
        if summary.get("stop_confirmed") is False and not summary["faults_injected"]:
            yield incomplete("governor", "the governor was lost before it confirmed the last stop")
        elif summary["final_state"] == "TRACK" and summary["finished"] and not goes_on:
            yield incomplete("record", "the record ends with the arm in motion")
        if summary.get("ended_by") == "error":
            yield incomplete("host", "an error on the host ended the run")
        if summary["rows"] and not self._tracked:
            yield incomplete("motion", "no motion was ever admitted")


def _breach(outcome: Outcome) -> str:
    clause, _, subject = outcome.name.partition(".")
    text = f"the governor broke its promise `{outcome.name}`"
    if clause in ("range", "velocity", "acceleration", "jerk", "speed"):
        text = f"the command for {subject} passed its {clause} limit"
    elif clause == "lease":
        text = "the arm moved on evidence older than the lease"
    elif clause in ("barrier", MEASURED):
        text = f"the {'measured arm' if clause == MEASURED else 'command'} entered a barrier"
    if (seen := outcome.witness) is None:
        return text
    size, unit = -(seen.margin or 0), seen.unit
    if clause == MEASURED:
        size += DIP_M  # the depth itself, and not what passes the tolerance
    if unit in ("m", "s") and size < 1:
        size, unit = size * 1000, f"m{unit}"
    return text + (f", by {size:.3g} {unit}" if size else "") + f" at {seen.time:.2f} s"
