"""Robustness of a nested formula on a long trace, beside rtamt's offline monitor."""

import time
from collections.abc import Mapping
from functools import partial

import numpy as np

from tickguard.app_processor.stl.outcome import evaluate
from tickguard.app_processor.stl.signals import Signal, Signals
from tickguard.app_processor.stl.specification import Specification
from tickguard.hil.benchmarks.result import Result
from tickguard.protocol.arrays import Floats

# Windows are in samples. rtamt's time grows with their width, so they are short for its sake.
FORMULA = (
    "always((x > 1) implies ((eventually[0,{wide}](abs(x - y) < 0.5)) "
    "and ((y < 3) until[0,{narrow}] (x < 1))))"
)
SHORT, LONG = FORMULA.format(wide=20, narrow=5), FORMULA.format(wide=20_000, narrow=5_000)


def signals_of(columns: Mapping[str, Floats]) -> Signals:
    """At one sample a second, so that a window's seconds are samples."""
    makers = {name: partial(Signal, values) for name, values in columns.items()}
    return Signals(makers, len(next(iter(columns.values()))), rate=1)


def by_rtamt(formula: str, columns: Mapping[str, Floats]) -> Floats:
    """Its robustness at every sample."""
    import rtamt

    monitor = rtamt.StlDiscreteTimeOfflineSpecification()
    for name in columns:
        monitor.declare_var(name, "float")
    monitor.spec = formula
    monitor.parse()
    data = {name: values.tolist() for name, values in columns.items()}
    times = list(range(len(next(iter(data.values())))))
    return np.array([value for _, value in monitor.evaluate(data | {"time": times})])


def measure(quick: bool) -> Result:
    count, repeats = (100_000, 3) if quick else (1_000_000, 5)
    random = np.random.default_rng(0)
    long = {name: random.normal(size=10 * count) for name in "xy"}
    short = {name: values[:count] for name, values in long.items()}

    def ours(formula: str, columns: Mapping[str, Floats]) -> tuple[float, float]:
        took = []
        for _ in range(repeats):
            began = time.perf_counter()
            outcome = evaluate(Specification("bench", formula), signals_of(columns))
            took.append(time.perf_counter() - began)
        return min(took), outcome.robustness

    seconds, robustness = ours(SHORT, short)
    began = time.perf_counter()
    theirs = by_rtamt(SHORT, short)[0]
    peer = time.perf_counter() - began
    return Result(
        ours=seconds,
        peer=peer,
        unit=f"s for {count:,} samples",
        peer_name="rtamt",
        details={
            "ten_times_the_samples_s": ours(SHORT, long)[0],
            "thousand_times_the_windows_s": ours(LONG, short)[0],
            "difference": abs(robustness - float(theirs)),
            "formula": SHORT,
        },
    )
