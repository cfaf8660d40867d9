"""Run the trials that a folder still lacks, on several cores, and shrink what fails."""

import contextlib
import os
import shutil
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from functools import partial

import numpy as np

from tickguard.app_processor.record import RunWriter
from tickguard.app_processor.record.folder import replacing
from tickguard.app_processor.report import write_report
from tickguard.hil.campaign.folder import Folder
from tickguard.hil.campaign.plan import Plan
from tickguard.hil.campaign.scenario import scenario_text
from tickguard.hil.campaign.shrink import shrink
from tickguard.hil.campaign.subject import TrialRunner
from tickguard.hil.campaign.verdict import Result
from tickguard.hil.parallel import map_in_children
from tickguard.protocol import wire
from tickguard.protocol.child import ChildError
from tickguard.protocol.errors import TickguardError
from tickguard.protocol.trace import unwrap

MAX_SHRUNK = 5  # ways of failing
TRIAL_S = 3600.0  # of real time, after which a trial has hung
LEAST_SHARE = 16  # quick trials that are worth starting a process for

Told = Callable[[int, str], None]  # of progress: the trials done, and some words


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_settled(plan: Plan, verdicts: Counter[str]) -> bool:
    """Whether a stopping rule has ended it."""
    failures, test = verdicts["fail"], plan.test
    if plan.fail_fast and failures:
        return True
    return test is not None and test.decide(failures, failures + verdicts["pass"]) != "continue"


def run_trials(folder: Folder, runner: TrialRunner, jobs: int, told: Told) -> None:
    """Results are kept in the order of their numbers, so no outcome depends on `jobs`."""
    plan = folder.plan
    verdicts = Counter[str](result.verdict for result in folder.results.values())
    left = [number for number in plan.numbers if number not in folder.results]
    if is_settled(plan, verdicts):
        return
    jobs = min(jobs, len(left) // (LEAST_SHARE if plan.subject.governor == "python" else 1))
    if jobs > 1 and plan.port is None:
        results = _in_parallel(plan, left, jobs)
    else:
        results = (runner.run(number) for number in left)
    with contextlib.closing(results):
        for result in results:
            folder.add(result)
            verdicts[result.verdict] += 1
            told(verdicts.total(), f"trials in {folder.path}, {verdicts['fail']} failed")
            if is_settled(plan, verdicts):
                return


def shrink_failures(folder: Folder, runner: TrialRunner, told: Told) -> None:
    """For the first trial to fail in each way: a small scenario, and a run to look at."""
    firsts: dict[str, Result] = {}
    for _, result in sorted(folder.results.items()):
        if result.failures:
            firsts.setdefault(next(iter(result.failures)), result)
    for failure, result in list(firsts.items())[:MAX_SHRUNK]:
        path = folder.scenario(result.number)
        if path.exists():
            continue
        told(len(folder.results), f"shrinking trial {result.number}")
        small = shrink(result, partial(runner.run, result.number))
        path.parent.mkdir(exist_ok=True)
        if failure != "crash":
            _record(folder, runner, small)
        with replacing(path) as file:
            file.write(f"# {' '.join(small.failures[failure].split())}\n")
            file.write(scenario_text(small.trial))


def _record(folder: Folder, runner: TrialRunner, result: Result) -> None:
    plan, run = folder.plan, folder.scenario(result.number).with_suffix("")
    shutil.rmtree(run, ignore_errors=True)  # half written, if a kill came before its scenario
    about = {
        "command": "campaign",
        "simulated": True,
        "virtual_time": plan.port is None,
        "governor": plan.port or plan.subject.governor,
        "faults": list(result.trial.faults),
    }
    record = RunWriter(run, plan.profile, about, background=False)
    capture = runner.capture(result.trial)
    record.event(capture.start_tick, "start", "the first row is due")
    for text, injection in zip(result.trial.faults, capture.injections, strict=True):
        if injection.onset is not None and injection.fault.kind != "arm":
            record.event(injection.onset, "fault", text)
    rows, end_tick = capture.trace.rows, capture.end_tick
    if (second := capture.second) and capture.rebooted is None:  # a run's ticks cannot start again
        later = second.trace.rows[
            second.trace.word(wire.ARMING) > capture.trace.word(wire.ARMING)[-1]
        ]
        end_tick = unwrap(second.end_tick, end_tick)
        rows = np.concatenate([rows, later])
    record.rows(rows.tobytes())
    record.finish({"ended_by": "time", "end_tick": end_tick, "failures": result.failures})
    write_report(run)


def _in_parallel(plan: Plan, numbers: Sequence[int], jobs: int) -> Generator[Result, None, None]:
    try:
        yield from map_in_children(TrialRunner, [plan], "run", numbers, jobs, TRIAL_S)
    except ChildError as error:
        raise TickguardError(f"{error}; the same command goes on from here") from None
