"""Tubes as live obstacles, beside a Kalman filter's and a worst-case speed bound.

All meet the same reaches, which no model was trained or calibrated on. `ours` and `peer` are the
mean task times with tubes and with the bound.
"""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import t as student

from tickguard.app_processor.forecasting.tubes.forecaster import Forecaster
from tickguard.app_processor.stats.bounds import interval
from tickguard.hil.benchmarks.result import Result
from tickguard.hil.tubes import hand, models, yielding
from tickguard.hil.tubes.kalman import Kalman
from tickguard.hil.tubes.yielding import Forecasts, Shapes
from tickguard.protocol.arrays import Floats

EPISODES, QUICK_EPISODES = 100, 2
COVERAGE = 0.99
WINDOWS, QUICK_WINDOWS = 5000, 300  # to calibrate on, and as many to check that


def measure(quick: bool) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        models.train_hand(folder := Path(scratch, "hand"))
        methods, details = calibrate(Forecaster(folder), QUICK_WINDOWS if quick else WINDOWS)
    envelope, seeds = yielding.guarded_panda(), range(QUICK_EPISODES if quick else EPISODES)
    results = {
        name: np.array([yielding.episode(envelope, *method, seed) for seed in seeds])
        for name, method in methods.items()
    }
    for name, rows in results.items():
        details[name] = details.get(name, {}) | _summary(rows, results["tubes"][:, 0])
    return Result(
        ours=details["tubes"]["seconds"][0],
        peer=details["bound"]["seconds"][0],
        unit="s to the goal",
        peer_name="a worst-case speed bound",
        details={"episodes": len(seeds), **details},
    )


def calibrate(
    tubes: Forecasts, windows: int
) -> tuple[dict[str, tuple[Forecasts, Shapes | None]], dict[str, Any]]:
    """By name, the planner's forecast and the governor's obstacles; and what each covers."""
    rng = np.random.default_rng(1)
    calibration, check = hand.windows(windows, rng), hand.windows(windows, rng)
    methods: dict[str, tuple[Forecasts, Shapes | None]] = {"planner_alone": (tubes, None)}
    found: dict[str, Any] = {"bound": {"coverage": yielding.coverage(yielding.bounded, *check)}}
    for name, model in (("tubes", tubes), ("kalman", Kalman.fit(*calibration, hand.STEP_S))):
        deviations = yielding.calibrated(model, COVERAGE, *calibration)
        methods[name] = model, (shapes := partial(yielding.forecast_shapes, model, deviations))
        found[name] = {"deviations": deviations, "coverage": yielding.coverage(shapes, *check)}
    return methods | {"bound": (yielding.Standing(), yielding.bounded)}, found


def _summary(rows: Floats, tubes_seconds: Floats) -> dict[str, Any]:
    """Each figure is followed by the ends of its 95% interval: for a count, as shares."""
    seconds, *counts = rows.T
    found: dict[str, Any] = {
        "seconds": _mean(seconds),
        "seconds_more_than_tubes": _mean(seconds - tubes_seconds),
        "never_arrived": int((seconds >= yielding.LONGEST_S).sum()),
    }
    for name, count in zip(yielding.Result._fields[1:], map(int, map(sum, counts)), strict=True):
        found[name] = [count, *np.round(interval(count, len(rows)), 3).tolist()]
    return found


def _mean(values: Floats) -> list[float]:
    half = student.ppf(0.975, len(values) - 1) * values.std(ddof=1) / len(values) ** 0.5
    return [round(float(values.mean() + side * half), 2) for side in (0, -1, 1)]
