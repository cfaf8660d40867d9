"""Run the trials that a folder still lacks, on several cores, and shrink what fails."""

import contextlib
import multiprocessing
import os
import shutil
import signal
import threading
from collections import Counter, deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial

from tickguard.app_processor.record import RunWriter
from tickguard.app_processor.record.folder import replacing
from tickguard.app_processor.report import write_report
from tickguard.hil.campaign.folder import Folder
from tickguard.hil.campaign.plan import Plan
from tickguard.hil.campaign.scenario import scenario_text
from tickguard.hil.campaign.shrink import shrink
from tickguard.hil.campaign.subject import Examiner
from tickguard.hil.campaign.verdict import Result
from tickguard.protocol.errors import TickguardError

MAX_SHRUNK = 5  # ways of failing
AHEAD = 4  # trials for each worker, so that none waits behind a long one
LEAST_SHARE = 16  # quick trials that are worth starting a process for

Told = Callable[[int, str], None]  # of progress: the trials done, and some words

_examiner: Examiner | None = None  # of this process, if it is a worker


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_settled(plan: Plan, verdicts: Counter[str]) -> bool:
    """Whether a stopping rule has ended it."""
    failures, test = verdicts["fail"], plan.test
    if plan.fail_fast and failures:
        return True
    return test is not None and test.decide(failures, failures + verdicts["pass"]) != "continue"


def run_trials(folder: Folder, examiner: Examiner, jobs: int, told: Told) -> None:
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
        results = (examiner.run(number) for number in left)
    with contextlib.closing(results):
        for result in results:
            folder.add(result)
            verdicts[result.verdict] += 1
            told(verdicts.total(), f"trials in {folder.path}, {verdicts['fail']} failed")
            if is_settled(plan, verdicts):
                return


def shrink_failures(folder: Folder, examiner: Examiner, told: Told) -> None:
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
        small = shrink(result, partial(examiner.run, result.number))
        path.parent.mkdir(exist_ok=True)
        if failure != "crash":
            _record(folder, examiner, small)
        with replacing(path) as file:
            file.write(f"# {' '.join(small.failures[failure].split())}\n")
            file.write(scenario_text(small.trial))


def _record(folder: Folder, examiner: Examiner, result: Result) -> None:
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
    tape = examiner.fly(result.trial)
    record.event(tape.start_tick, "start", "the first row is due")
    for text, played in zip(result.trial.faults, tape.played, strict=True):
        if played.onset is not None:
            record.event(played.onset, "fault", text)
    record.rows(tape.trace.rows.tobytes())
    record.finish({"ended_by": "time", "end_tick": tape.end_tick})
    write_report(run)


def _in_parallel(plan: Plan, numbers: Sequence[int], jobs: int) -> Generator[Result, None, None]:
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker, (plan,))
    waiting: deque[Future[Result]] = deque()
    try:
        for number in numbers:
            waiting.append(pool.submit(_run, number))
            if len(waiting) > AHEAD * jobs:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenProcessPool:
        raise TickguardError("a worker was killed; the same command goes on from here") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(plan: Plan) -> None:
    global _examiner  # noqa: PLW0603
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _examiner = Examiner(plan)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _run(number: int) -> Result:
    assert _examiner is not None
    return _examiner.run(number)
