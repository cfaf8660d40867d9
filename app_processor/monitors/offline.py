"""Monitoring a stream that is already recorded."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from tickguard.app_processor.monitors import conformal
from tickguard.app_processor.monitors.alarms import FALSE_ALARM, Alarms
from tickguard.app_processor.monitors.arrays import Taps
from tickguard.app_processor.monitors.diagnosis import Cause
from tickguard.app_processor.monitors.findings import Findings
from tickguard.app_processor.monitors.martingales import BETS
from tickguard.app_processor.monitors.monitor import DriftMonitor
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, suggest

METHODS = (*BETS, "conformal")


def scan(
    reference: Taps,
    stream: Taps,
    *,
    method: str = "restart",
    false_alarm: float = FALSE_ALARM,
    seed: int = 0,
    causes: Mapping[str, Cause] | None = None,
    progress: Callable[[], object] = lambda: None,
) -> Findings:
    """The taps must have passed `check_taps` and `check_match`. Each episode calls `progress`."""
    if method not in METHODS:
        raise InputError(f"--method {method}: {suggest(method, METHODS)}")
    count = len(next(iter(stream.values())))
    if method == "conformal":
        alarms = Alarms(reference, false_alarm, causes or {})
        history = list(_conformal(reference, stream, np.random.default_rng(seed)))
        for index, log_values in enumerate(history):
            alarms.check(log_values, index)
        return Findings.of(alarms, history, count)
    monitor = DriftMonitor(
        reference, false_alarm=false_alarm, method=method, causes=causes, seed=seed
    )
    history = []
    for index in range(count):
        monitor.advance([stream[tap][index] for tap in reference], count - index)
        history.append(monitor.log_values)
        progress()
    return Findings.of(monitor.alarms, history, count)


def _conformal(reference: Taps, stream: Taps, rng: np.random.Generator) -> Floats:
    count = sum(len(next(iter(taps.values()))) for taps in (reference, stream))
    width = sum(rows[0].size for rows in reference.values())
    if count > (most := min(conformal.MAX_EPISODES, math.isqrt(int(conformal.MAX_WORK / width)))):
        raise InputError(
            f"--method conformal: {count} episodes; with {width} values each, its limit is {most}"
        )
    paths = []
    for tap in reference:
        old, new = (t[tap].reshape(len(t[tap]), -1).astype(float) for t in (reference, stream))
        paths.append(conformal.simple_jumper(conformal.p_values(old, new, rng)))
    return np.column_stack(paths)
