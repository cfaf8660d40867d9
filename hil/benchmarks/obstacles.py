"""Things that close on a moving arm at their speed bound: what it was doing when they met it."""

import os
from typing import Any

import numpy as np

from tickguard.app_processor.stats.bounds import upper_bound
from tickguard.hil.barriers.intruder import AT_REST
from tickguard.hil.barriers.trials import intrude
from tickguard.hil.benchmarks.result import Result
from tickguard.hil.parallel import map_in_children

TRIALS, QUICK_TRIALS = 300, 12


class _Intruding:
    def __init__(self, realistic: bool, told: float) -> None:
        self._realistic, self._told = realistic, told

    def run(self, seed: int) -> tuple[float, ...]:
        trial = intrude(seed, realistic=self._realistic, told=self._told)
        met = trial.command
        touched = met.first is not None
        return touched, met.harmless, met.away, met.pressed, trial.arm.toward, trial.fastest


def run_trials(count: int, realistic: bool = False, told: float = 1.0) -> dict[str, Any]:
    jobs = os.cpu_count() or 1
    rows = [*map_in_children(_Intruding, (realistic, told), "run", range(count), jobs, 600)]
    touched, harmless, away, pressed, arm, fastest = np.transpose(rows)
    broken = np.flatnonzero(harmless == 0).tolist()
    return {
        "trials": count,
        "touched": int(touched.sum()),
        "moving_toward": len(broken),
        "seeds": broken[:20],
        "upper_bound": upper_bound(len(broken), count),
        "moving_away": int((away > AT_REST).sum()),
        "most_pressed_mm": round(1000 * pressed.max(), 2),
        "measured_toward": int((arm > AT_REST).sum()),
        "measured_toward_mm_s": round(1000 * arm.max(), 1),
        "median_top_speed_share": round(float(np.median(fastest)), 2),
    }


def measure(quick: bool) -> Result:
    count = QUICK_TRIALS if quick else TRIALS
    ideal, unswollen = run_trials(count), run_trials(count // 3, told=0.0)
    return Result(
        ours=100 * ideal["moving_toward"] / ideal["trials"],
        peer=100 * unswollen["moving_toward"] / unswollen["trials"],
        unit="% of trials in which a link moved toward what touched it",
        peer_name="the same lists, with every speed given as 0",
        details={
            "ideal": ideal,
            "realistic": run_trials(count // 3, realistic=True),
            "unswollen": unswollen,
        },
    )
