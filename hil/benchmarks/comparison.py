"""The sequential comparison of policies beside STEP, and its error rate under peeking.

Both tests are two-sided at 5%, and have the same most rounds. STEP's boundary is made by its own
code, with its own defaults. Power and mean rounds are exact, for success rates that are drawn here.
"""

import contextlib
import io
from itertools import product
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri, owens_t
from sequentialized_barnard_tests.scripts.synthesize_general_step_policy import (
    run_step_policy_synthesis,
)

from tickguard.app_processor.stats.comparison import Comparison
from tickguard.app_processor.stats.paired import design, endings
from tickguard.hil.benchmarks.result import Result
from tickguard.protocol.arrays import Bools, Floats

ALPHA, CASES, SIMULATED = 0.05, 60, 10_000
STEP_DEFAULTS = {"n_points": 129, "lambda_value": 2.1, "major_axis_length": 1.4}
SHARES = (0.0, 0.5, 0.8, 0.95)  # of the variance of an episode's difficulty that is its start's
NULL_RATES, NULL_SHARES = (0.05, 0.2, 0.5, 0.7, 0.9), (-0.95, 0.0, 0.8)  # below 0: opposed
FULL_POWER = 0.999


def measure(quick: bool) -> Result:
    rng, details = np.random.default_rng(2027), dict[str, Any]()
    gaps = rng.uniform(0.1, 0.5, CASES)
    worse = rng.uniform(0.05, 0.95 - gaps)
    for rounds in (20, 50, 100) if quick else (20, 50, 100, 200):
        ours, step = design(rounds, ALPHA), step_boundary(rounds)
        for share in SHARES:
            both, wins, losses = cells(worse + gaps, worse, share)
            ended, theirs = endings(ours, wins, losses), step_endings(step, both, wins, losses)
            figures = compare(ended, theirs)
            ended[1] = ended[0] + endings(ours, losses, wins)[0]
            figures["ratio_without_giving_up"] = compare(ended, theirs)["ratio"]
            details[f"rounds_{rounds}_share_{share:g}"] = figures
        even = np.array([0.5])
        tied = endings(ours, even**2, even**2)[1, :-1]
        details[f"rounds_{rounds}_if_equal"] = 1 + (1 - tied.cumsum()).sum()
        details[f"rounds_{rounds}_errors"] = simulated_errors(rounds, rng) | {
            "step_independent": step_endings(step, *cells(even, even, 0.0))[1].sum(),
            "step_opposed": step_endings(step, *cells(even, even, NULL_SHARES[0]))[1].sum(),
        }
    headline = details[f"rounds_{rounds}_share_0"]
    unit = f"rounds at equal power, of at most {rounds}, on starts that tell nothing"
    return Result(
        ours=headline["ours"], peer=headline["step"], unit=unit, peer_name="STEP", details=details
    )


def cells(first: Floats, second: Floats, share: float) -> tuple[Floats, Floats, Floats]:
    """The chances that both succeed, only the first, and only the second, by a Gaussian copula."""
    h, k, rest = ndtri(first) + 1e-12, ndtri(second) + 1e-12, np.sqrt(1 - share**2)
    both = (first + second - (h * k < 0)) / 2
    both -= owens_t(h, (k / h - share) / rest) + owens_t(k, (h / k - share) / rest)
    return both, first - both, np.maximum(second - both, 0)


def simulate(
    rates: list[float], share: float, rounds: int, rng: np.random.Generator
) -> list[Bools]:
    """Each policy's successes. With a `share` below 0, every second one finds hard starts easy."""
    start, *luck = rng.standard_normal((len(rates) + 1, SIMULATED, rounds), np.float32)
    return [
        ndtr(np.sign(share) ** at * abs(share) ** 0.5 * start + (1 - abs(share)) ** 0.5 * own) < p
        for at, (p, own) in enumerate(zip(rates, luck, strict=True))
    ]


def simulated_errors(rounds: int, rng: np.random.Generator) -> dict[str, float]:
    """How often one of equally good policies is named, looking after every round."""

    def named(rates: list[float], share: float) -> float:
        successes = simulate(rates, share, rounds, rng)
        beats, _ = Comparison(len(rates), rounds, ALPHA).standing(successes)
        return float((beats.sum(axis=1) == len(rates) - 1).any(axis=0).mean())

    two = [named([rate] * 2, share) for rate, share in product(NULL_RATES, NULL_SHARES)]
    several = [named(rates, 0.0) for rates in ([0.5] * 3, [0.7, 0.7, 0.1], [0.5] * 5)]
    return {"mean": float(np.mean(two)), "worst": max(two), "worst_of_several": max(several)}


def step_boundary(rounds: int) -> list[Floats]:
    with contextlib.redirect_stderr(io.StringIO()):
        return unpack(run_step_policy_synthesis(rounds, ALPHA / 2, **STEP_DEFAULTS)[0])


def unpack(packed: list[list[Floats]]) -> list[Floats]:
    """For each round, by the successes of each: the chance that STEP names the second policy."""
    boundary = [np.zeros((done + 1, done + 1)) for done in range(1, len(packed))]
    for table, rows in zip(boundary, packed[1:], strict=True):
        for row, (never, *chances) in zip(table, rows, strict=False):
            row[:] = np.r_[np.zeros(int(never) + 1), chances, np.ones(len(row))][: len(row)]
    return [np.triu(table, 1) for table in boundary]


def step_endings(boundary: list[Floats], both: Floats, wins: Floats, losses: Floats) -> Floats:
    """As `endings`, for STEP."""
    going, chances = np.ones((1, 1, len(both))), []
    for stop in boundary:
        now = np.zeros((*stop.shape, len(both)))
        now[:-1, :-1] = going * (1 - both - wins - losses)
        now[1:, 1:] += going * both
        now[:-1, 1:] += going * wins
        now[1:, :-1] += going * losses
        chances.append(np.tensordot([stop, stop + stop.T], now))
        going = now * (1 - stop - stop.T)[..., None]
    return np.stack(chances, axis=1)


def compare(ours: Floats, step: Floats) -> dict[str, float]:
    """For equal power, the stronger test is cut off where it has the power of the other."""
    powers = np.array([ours[0].sum(axis=0), step[0].sum(axis=0)])
    equal = np.minimum(powers.min(axis=0), FULL_POWER)
    needed, whole = [], []
    for ended in (ours, step):
        right, either = np.pad(ended.cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
        spent = (1 - either).cumsum(axis=0) - (1 - either)
        needed.append(np.array(list(map(np.interp, equal, right.T, spent.T))))
        whole.append(spent[-1].mean())
    ratios = needed[0] / needed[1]
    return {
        "ours": needed[0].mean(),
        "step": needed[1].mean(),
        "ratio": needed[0].sum() / needed[1].sum(),
        "best_ratio": ratios.min(),
        "worst_ratio": ratios.max(),
        "uncut_ratio": whole[0] / whole[1],
        "power": powers[0].mean(),
        "step_power": powers[1].mean(),
    }
