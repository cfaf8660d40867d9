import math

import numpy as np
import pytest

from tickguard.app_processor.stl.outcome import evaluate
from tickguard.app_processor.stl.robustness import BEST, NOTHING, WORST, Robustness
from tickguard.app_processor.stl.signals import Signal, Signals
from tickguard.app_processor.stl.specification import Specification
from tickguard.hil.benchmarks.specs import by_rtamt, signals_of
from tickguard.protocol.errors import InputError


def random_formula(random, depth, endless=True):
    """Fully bracketed, in the syntax that rtamt shares."""
    if depth == 0 or random.random() < 0.1:
        term = random.choice(["x", "y", "abs(x)", "(x + y)", "(x - y)", "(x * y)", "(y / 2)"])
        return f"({term} {random.choice(['<', '<=', '>', '>=', '=='])} {random.random():.2f})"
    start = random.choice([0, random.integers(8)])
    window = f"[{start},{start + random.integers(12)}]"
    window = "" if endless and random.random() < 0.25 else window
    a, b = (random_formula(random, depth - 1, endless) for _ in "ab")
    forms = [f"not {a}", f"{a} and {b}", f"{a} or {b}", f"{a} implies {b}"]
    forms += [f"always{window} {a}", f"eventually{window} {a}", *[f"{a} until{window} {b}"] * 2]
    return f"({random.choice(forms)})"


def outcome(formula, **columns):
    columns = {name: np.array(values, float) for name, values in columns.items()}
    return evaluate(Specification("test", formula), signals_of(columns))


@pytest.mark.parametrize("seed", range(2))
def test_robustness_equals_rtamts_at_every_sample(seed):
    random = np.random.default_rng(seed)
    for _ in range(150):
        formula, length = random_formula(random, 4), int(random.integers(20, 70))
        columns = {name: random.normal(size=length) for name in "xy"}
        theirs = by_rtamt(formula, columns)
        tree = Specification("test", formula).tree
        assert Robustness(signals_of(columns)).series(tree, 0, length).tolist() == theirs.tolist()
        found = outcome(formula, **columns)
        assert found.robustness == theirs[0], formula
        if math.isfinite(found.robustness):
            assert abs(found.witness.margin) == abs(found.robustness)


def test_a_verdict_on_part_of_a_trace_is_never_overturned_by_the_rest():
    random, verdicts = np.random.default_rng(0), set()
    for _ in range(400):
        formula, length = random_formula(random, 3, endless=False), int(random.integers(1, 25))
        whole = {name: random.normal(size=90) for name in "xy"}
        part = {name: values[:length] for name, values in whole.items()}
        early, final = outcome(formula, **part), outcome(formula, **whole)
        assert not final.past_end
        assert early.verdict in (final.verdict, "undecided"), formula
        assert early.past_end or early.robustness == final.robustness
        tree, engine = Specification("test", formula).tree, Robustness(signals_of(part))
        low, cut, high = (engine.at_zero(tree, assume).value for assume in (WORST, NOTHING, BEST))
        assert low <= min(cut, final.robustness) <= max(cut, final.robustness) <= high
        assert [engine.series(tree, 0, 1, assume)[0] for assume in (WORST, BEST)] == [low, high]
        verdicts.add((early.verdict, early.past_end))
    assert len(verdicts) == 5


@pytest.mark.parametrize(
    ("formula", "verdict", "past_end"),
    [
        ("always[0,2](x < 5)", "holds", False),
        ("always[0,3](x < 5)", "undecided", True),
        ("always[0,1e300](x < 2)", "violated", True),
        ("always[7,inf](x < 5)", "undecided", True),
        ("eventually[0,9](x > 2)", "holds", True),
        ("eventually[0,9](x > 5)", "undecided", True),
        ("eventually(x > 5)", "violated", False),
        ("always(x > 2 implies eventually[1,2](x < 2))", "undecided", True),
        ("x < 5 until[0,9] x > 5", "undecided", True),
        ("x < 2 until[0,9] x > 5", "violated", True),
    ],
)
def test_a_window_past_the_end_is_reported_and_not_assumed_true(formula, verdict, past_end):
    found = outcome(formula, x=[1, 2, 3])
    assert (found.verdict, found.past_end) == (verdict, past_end)


@pytest.mark.parametrize(
    ("formula", "holds"),
    [("x <= 1", True), ("x < 1", False), ("not x < 1", True), ("x == 1", True), ("x != 1", False)],
)
def test_a_tie_goes_the_way_of_the_comparison(formula, holds):
    found = outcome(formula, x=[1])
    assert (found.robustness, found.verdict == "holds") == (0, holds)


def test_scales_decide_between_unlike_margins_and_the_raw_ones_are_kept():
    made = {"gap": Signal(np.array([0.55, 0.32]), "m"), "force": Signal(np.array([10.0, 45]), "N")}
    signals = Signals({name: lambda s=s: s for name, s in made.items()}, 2, rate=10)
    formula = "always(gap >= 0.3 scale 0.05 and force <= 50 scale 25)"
    scaled = evaluate(Specification("test", formula), signals)
    assert (scaled.robustness, scaled.unit) == (0.2, "scale")
    assert (scaled.witness.margin, scaled.witness.unit, scaled.witness.time) == (5, "N", 0.1)
    assert [(m.unit, round(m.least, 9)) for m in scaled.margins] == [("m", 0.02), ("N", 5)]
    for formula, unit in [
        ("gap >= 0.3 and force <= 50", "mixed"),
        ("gap + force > 0", "mixed"),
        ("2 * gap > gap / 3", "m"),
        ("gap * force > 0", "m*N"),
        ("1 / gap > 0", "1/m"),
        ("gap / gap > 0", ""),
    ]:
        assert evaluate(Specification("test", formula), signals).unit == unit


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("always(1 / x > 0)", "`1 / x > 0` is not a finite number at 1 s"),
        ("always[0.2,0.7](x > 0)", "holds no sample"),
        ("always[9,10](z > 0)", "no signal 'z'"),
        ("always(x)", "'x' is not a condition"),
    ],
)
def test_what_has_no_value_is_an_error(formula, message):
    with pytest.raises(InputError, match=message):
        outcome(formula, x=[1, 0])
