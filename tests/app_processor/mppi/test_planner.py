"""The costs, the route and the planner, with no model but the stored ones."""

from pathlib import Path

import numpy as np
import pytest

from tickguard import Forecaster, InputError, Observation, Planner, Profile, Tubes, load_profile
from tickguard.app_processor.forecasting.mppi.costs import Agents, risk_cost
from tickguard.app_processor.forecasting.mppi.route import Route
from tickguard.app_processor.forecasting.mppi.sampler import Mppi
from tickguard.app_processor.forecasting.mppi.tuning import Tuning
from tickguard.hil.tubes.corridor import CART

STORED = Path(__file__).parents[2] / "fixtures" / "tubes-v1"
ONE = np.ones(1)


def tubes(means, covariances, weights=(1.0,)):
    """One forecast, from [modes, steps, axes]."""
    means = np.array([means], float)
    return Tubes(
        times=np.arange(1.0, means.shape[2] + 1),
        weights=np.array([weights]),
        means=means,
        covariances=np.broadcast_to(covariances, (*means.shape, means.shape[-1])),
        entropy=np.zeros(1),
    )


def test_the_risk_bounds_the_chance_of_a_collision_and_is_not_far_above_it():
    rng, radius = np.random.default_rng(0), 0.6
    means, covariance = np.array([[0.0, 0.0], [1.5, 0.5]]), np.array([[0.09, 0.04], [0.04, 0.04]])
    others = Agents(tubes(means[:, None], covariance, (0.7, 0.3)), np.zeros((1, 2)), ONE)
    points = np.vstack([means, rng.uniform(-1.5, 2.5, (200, 2))])
    walkers = rng.multivariate_normal([0, 0], covariance, 10_000) + means.repeat([7000, 3000], 0)
    chances = (np.linalg.norm(points[:, None] - walkers, axis=2) < radius).mean(axis=1)
    risks = others.risks(points.T.astype(np.float32)[:, None, None], radius).ravel()
    assert (risks > chances - 0.01).all()
    assert (risks - chances).mean() < 0.03
    assert not others.risks(np.full((2, 1, 1, 3), 9, np.float32), radius).any()


def test_risk_is_free_within_its_budget_and_quadratic_above():
    free, twice, thrice = risk_cost(np.array([[[0.01, 0.25, 0.45]]]), Tuning(risk=0.05))[0]
    assert free < 1e-3
    assert (twice, thrice) == pytest.approx((16, 64))


def test_a_risk_costs_less_the_later_it_comes():
    now, later = risk_cost(0.25 * np.eye(6)[:, None, [0, 5]], Tuning(risk_fade_s=0.5))[0]
    assert later / now == pytest.approx(np.exp(-1), rel=0.01)


def test_progress_never_skips_a_loop_nor_goes_back():
    loop = tubes([[(4, 0), (4, 2), (2, 2), (2, -2)]], np.eye(2))
    route = Route.along(loop, np.zeros((1, 2)), np.array([[0.0, -2]]), np.ones(2))
    for place in [(0.9, 0), (1.7, 0), (2, -0.1), (0, 0)]:
        route.advance(np.array([place]))
    subgoal, last = route.ahead(np.array([3.0, 99.0]))[0][0]
    assert subgoal == pytest.approx([4, 1], abs=0.2)
    assert last == pytest.approx([0, -2])


def test_exploration_takes_the_shape_of_the_tube():
    covariance, seen = np.array([[4e-4, -1e-4], [-1e-4, 1e-4]]), []
    tuning = Tuning(rollouts=4000, tube_gain=3, exploration=0.02, beeline=False, step_s=0.1)
    start, route = np.zeros((1, 2)), tubes([[(0, 0)]], covariance)
    mppi = Mppi(tuning, np.array([1.0, 2.0]), start, start, np.random.default_rng(0), route)
    mppi.plan(start, lambda paths: seen.append(paths) or 0)
    assert np.cov(seen[0][:, 0, 0] / 0.1) == pytest.approx(
        9 * covariance + np.diag([0.02, 0.04]) ** 2, rel=0.15
    )


def follow(planner, steps):
    path = [CART.home]
    for step in range(steps):
        path.append(planner.predict(Observation(state=path[-1][None], time=step / 10))[1])
    return np.array(path)


def test_it_goes_round_a_barrier_of_the_profile_and_comes_to_rest():
    post = {"kind": "sphere", "center": (1.0, 0.05, 0.0), "radius": 0.2}
    cart = Profile.model_validate(CART.model_dump(by_alias=True) | {"barrier": [post]})
    path = follow(Planner(cart, [2, 0]), 60)
    assert np.linalg.norm(path - [1, 0.05], axis=1).min() > 0.5
    assert np.abs(path[-10:] - [2, 0]).max() < 0.02
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 0.1001


def test_a_chunk_begins_with_the_rows_that_will_run_anyway():
    planned = np.linspace([0, 0], [0, 0.5], 6)
    chunk = Planner(CART, [2, 0]).predict(
        Observation(state=planned[:1], planned=planned, delay_rows=2)
    )
    assert (chunk[:3] == planned[:3]).all()
    assert chunk[3, 0] > 0.03


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"goal": [9, 0]}, "goal: should be 2 positions within"),
        ({"goal": [np.nan, 0]}, "goal: should be 2"),
        ({"rolouts": 4}, "did you mean 'rollouts'"),
        ({"rollouts": 16_384, "horizon": 128}, "past the limit"),
        ({"agents": list}, "go together"),
        ({"route": tubes([[(0, 0, 0)]], np.eye(3))}, "one forecast of 2 axes"),
        ({"robot": load_profile("arm8").model_copy(update={"points": ()}), "walls": abs}, "point"),
        ({"walls": lambda points: points[..., 0] * np.nan}, "one distance for each point"),
    ],
)
def test_bad_input_is_named(options, said):
    with pytest.raises(InputError, match=said):
        follow(Planner(**{"robot": CART, "goal": [1, 0]} | options), 1)


def test_an_empty_scene_is_fine_and_a_lost_track_is_not():
    found = [[], np.full((1, 1, 3), np.nan)]
    planner = Planner(CART, [1, 0], agents=lambda _: found.pop(0), forecaster=Forecaster(STORED))
    assert follow(planner, 1)[-1, 0] > 0
    with pytest.raises(InputError, match="not finite"):
        follow(planner, 1)
