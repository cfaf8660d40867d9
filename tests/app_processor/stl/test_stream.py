import numpy as np
import pytest

from tests.app_processor.stl.test_robustness import random_formula
from tickguard.app_processor.stl import stream
from tickguard.app_processor.stl.outcome import evaluate
from tickguard.app_processor.stl.signals import Signal, Signals
from tickguard.app_processor.stl.specification import Specification
from tickguard.app_processor.stl.stream import StreamingEvaluator
from tickguard.protocol.errors import InputError


def stretch(columns, start, stop, origin=0):
    makers = {name: lambda v=values: Signal(v[start:stop]) for name, values in columns.items()}
    return Signals(makers, stop - start, 1, origin - start, 500 + start)


def streamed(formula, columns, size, origin=0):
    length = len(columns["x"])
    first, *rest = (
        stretch(columns, start, min(start + size, length), origin)
        for start in range(0, length, size)
    )
    checker = StreamingEvaluator(Specification("test", formula), first)
    for signals in rest:
        checker.add(signals)
    return checker.outcome()


def test_stretches_give_the_outcome_of_the_whole_trace():
    random, verdicts = np.random.default_rng(0), set()
    for _ in range(400):
        body = random_formula(random, random.integers(3), endless=random.random() < 0.2)
        formula = random.choice(["always", "eventually", ""]) + body
        length, size, origin = random.integers(1, [120, 30, 20]).tolist()
        columns = {name: random.normal(size=length).round(1) for name in "xy"}  # with ties
        whole = evaluate(Specification("test", formula), stretch(columns, 0, length, origin))
        assert streamed(formula, columns, size, origin) == whole, formula
        verdicts.add(whole.verdict)
    assert len(verdicts) == 3


def test_only_a_formula_that_looks_ahead_without_end_is_bound_by_the_limit(monkeypatch):
    monkeypatch.setattr(stream, "MAX_TICKS", 100)
    columns = {"x": np.arange(1000.0)}
    for formula in ("always(x < 5 implies eventually[0,20](x > 5))", "eventually[0,50](x > 5)"):
        assert streamed(formula, columns, 10).verdict == "holds"
    with pytest.raises(InputError, match=r"limit of 100 ticks at once; give .* shorter windows"):
        streamed("always(eventually(x > 5))", columns, 10)


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        ("always(x <= 1 and y < 1)", "violated"),
        ("eventually(x > 1 or y >= 1)", "holds"),
        ("always(on implies y < 1)", "violated"),
        ("eventually(on and y >= 1)", "holds"),
    ],
)
def test_a_late_tie_or_a_late_guard_still_decides(formula, verdict):
    columns = {"x": np.array([1.0, 0, 0, 0]), "y": np.array([0.0, 0, 0, 1])}
    assert streamed(formula, columns | {"on": np.arange(4) == 3}, 2).verdict == verdict
