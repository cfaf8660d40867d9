"""Every command and public function, on a small input and on one ten times as large."""

import tempfile
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

from tickguard._wide.cases import CASES, QUICK, Case, Job
from tickguard.hil.benchmarks.result import Result
from tickguard.hil.benchmarks.usage import command, metered

SCALE = 10
LEAST_S = 0.02  # a ratio to less than this would be mostly noise


def measure(quick: bool) -> Result:
    figures = measure_cases(QUICK if quick else CASES)
    worst = max(figures, key=lambda name: figures[name]["growth"])
    return Result(
        ours=figures[worst]["growth"],
        peer=SCALE,
        unit=f"times the CPU time for {SCALE} times the input, at worst",
        peer_name="linear growth",
        details={"worst": worst, **figures},
    )


def measure_cases(cases: Iterable[Case]) -> dict[str, dict[str, Any]]:
    """Each case has a new process. It takes the small input twice, and then the large one."""
    figures = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        @cache
        def made(make: Any, size: int) -> object:
            return make(folder / f"{make.__name__}-{size}", size)

        for number, case in enumerate(cases):
            jobs = [
                Job(made(case.make, size), size, folder / f"out-{number}-{turn}")
                for turn, size in enumerate((case.size, case.size, SCALE * case.size))
            ]
            with metered(f"bench wide: {case.name}") as usage:
                first, small, large = (usage(partial(_do, case.name, job)) for job in jobs)
            figures[case.name] = {
                "size": f"{case.size:,} {case.unit}",
                "first_s": first.seconds,
                "small_s": small.seconds,
                "large_s": large.seconds,
                "growth": large.seconds / max(small.seconds, LEAST_S),
                "small_mib": first.peak_mib,
                "large_mib": large.peak_mib,
            }
    return figures


def _do(name: str, job: Job) -> None:
    [case] = (case for case in CASES if case.name == name)
    if callable(case.work):
        case.work(job)
    else:
        command(f"{case.name.partition(',')[0]} {case.work}", **job._asdict())
