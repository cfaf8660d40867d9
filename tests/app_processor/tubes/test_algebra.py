"""Marginals, likelihoods and regions, against dense algebra and scipy."""

import numpy as np
import pytest
from scipy import stats

from tickguard.app_processor.forecasting.tubes.banded import Precision
from tickguard.app_processor.forecasting.tubes.calibration import LEVELS, Likelihood, coverage
from tickguard.app_processor.forecasting.tubes.manifest import Caution
from tickguard.app_processor.forecasting.tubes.mixture import Tubes


def precision(steps, axes, bandwidth, rank):
    rng = np.random.default_rng(steps)
    regression = rng.normal(0, 0.3 / bandwidth, (2, steps, axes, bandwidth * axes))
    roots = np.tril(rng.normal(0, 0.2, (2, steps, axes, axes)), -1) + 0.7 * np.eye(axes)
    return Precision(regression, roots, rng.normal(0, 0.5, (2, steps, axes, rank)))


@pytest.mark.parametrize(
    "sizes",
    [(1, 1, 1, 1), (2, 3, 4, 9), (12, 2, 2, 4), (90, 3, 1, 2), (10, 14, 5, 3), (3, 50, 1, 1)],
)
def test_banded_marginals_equal_the_dense_inverse(sizes):
    steps, axes = sizes[:2]
    parts = precision(*sizes)
    inverse = np.linalg.inv(parts.dense()).reshape(2, steps, axes, steps, axes)
    assert np.abs(parts.marginals() - np.einsum("btate->btae", inverse)).max() < 1e-9


def test_a_random_walk_spreads_as_the_root_of_time_over_any_horizon():
    ones = np.ones((1, 5000, 1, 1))
    variances = Precision(ones, 0.1 * ones, 0 * ones).marginals().ravel()
    assert variances == pytest.approx(0.01 * np.arange(1, 5001))


def test_the_likelihood_is_scipys_with_each_step_scaled():
    precisions, scales = precision(5, 2, 2, 1).dense(), np.linspace(0.5, 2, 5)
    misses, weights = np.random.default_rng(0).normal(size=(1, 2, 5, 2)), np.array([[0.7, 0.3]])
    covariances = np.linalg.inv(precisions) * np.outer(scales.repeat(2), scales.repeat(2))
    each = [stats.multivariate_normal(cov=covariances[k]).pdf(misses[0, k].ravel()) for k in (0, 1)]
    found = Likelihood(weights, misses, precisions[None]).loss(scales)
    assert found == pytest.approx(-np.log(weights[0] @ each))


def test_calibration_finds_the_scales_that_made_the_data():
    one, scales = precision(4, 2, 1, 1).dense()[0], np.array([0.5, 1, 2, 3])
    draws = np.random.default_rng(0).multivariate_normal(np.zeros(8), np.linalg.inv(one), 2000)
    misses = draws.reshape(-1, 1, 4, 2) * scales[:, None]
    likelihood = Likelihood(np.ones((2000, 1)), misses, np.tile(one, (2000, 1, 1, 1)))
    assert likelihood.best_scales() == pytest.approx(scales, rel=0.04)


@pytest.mark.parametrize(("spread", "ninety"), [(1, 0.9), (2, 1 - 0.1**0.25)])
def test_regions_of_a_mixture_cover_what_they_claim_only_if_it_is_right(spread, ninety):
    rng, steps = np.random.default_rng(0), 3000
    means, deviations = np.array([[-20.0, 0], [20, 0]]), np.array([[1, 0.3], [0.1, 1]])
    tubes = Tubes(
        times=np.arange(steps),
        weights=np.array([[0.75, 0.25]]),
        means=np.tile(means[None, :, None], (1, 1, steps, 1)),
        covariances=np.tile((deviations[..., None] ** 2 * np.eye(2))[:, None], (1, 1, steps, 1, 1)),
        entropy=np.zeros(1),
    )
    modes = (rng.random(steps) < 0.25).astype(int)
    covered = coverage(tubes.levels(rng.normal(means[modes], spread * deviations[modes])[None]))
    assert covered[-1] == pytest.approx(ninety, abs=0.03)
    assert (np.abs(np.subtract(covered, LEVELS)).max() < 0.04) == (spread == 1)


@pytest.mark.parametrize(
    ("width", "entropy", "holding", "speed"),
    [
        (0.05, 0.1, False, 1),
        (0.2, 0.1, False, 0.5),
        (0.2, 1.0, False, 0.25),
        (0.4, 0.1, False, 0),
        (0.05, 1.6, False, 0),
        (0.38, 0.1, True, 0),
        (0.25, 0.1, True, 0.4),
        (np.nan, 0.1, False, 0),
    ],
)
def test_caution_slows_then_holds_and_lets_go_late(width, entropy, holding, speed):
    caution = Caution(slow_width=0.1, hold_width=0.4, slow_entropy=0.25, hold_entropy=1.5)
    assert caution.speed(width, entropy, holding) == pytest.approx(speed)
