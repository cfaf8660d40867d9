import numpy as np
import pytest

from tests.app_processor.policies.folders import RAMP, arm, fixed_direct, ramp_flow, seen
from tickguard.app_processor.policies import FunctionPolicy, load_policy
from tickguard.app_processor.policies.manifest import Diffusion, Flow
from tickguard.app_processor.policies.samplers import (
    Guide,
    alphas_cumprod,
    diffusion_steps,
    flow_steps,
    sample,
)
from tickguard.app_processor.policies.seams import fade, guidance_weights, with_seams
from tickguard.protocol.errors import InputError

ROUTE = np.sin(np.linspace(0.2, 3, 16))[None, :, None] / 2


def test_the_mask_is_the_published_one():
    shares = np.array([1, 1, 0.8, 0.6, 0.4, 0.2])
    np.testing.assert_allclose(fade(6, 2, 100), shares)
    np.testing.assert_allclose(fade(100, 2, 4), shares)
    np.testing.assert_allclose(guidance_weights(6, 2, 8), shares * np.expm1(shares) / (np.e - 1))


def test_a_guided_flow_step_is_the_published_one():
    rng = np.random.default_rng(0)
    guide = Guide(rng.normal(size=(6, 2)), guidance_weights(6, 2, 8)[:, None])
    x = np.random.default_rng(1).standard_normal((6, 2))
    for tau in np.arange(5) / 5:
        velocity = np.cos(x + tau)
        weight = min(5, (tau**2 + (1 - tau) ** 2) / (tau * (1 - tau))) if tau else 5
        x = x + (velocity + weight * guide.weight * (guide.target - x - (1 - tau) * velocity)) / 5
    rng = np.random.default_rng(1)
    ours = sample(flow_steps(Flow(), 5), lambda x, i: np.cos(x + i / 5), (6, 2), rng, guide)
    np.testing.assert_allclose(ours, x)


def two_routes(kind):
    """Steps, and the exact network, for data that are ROUTE or -ROUTE with equal chance."""

    def clean(x, alpha, sigma):
        return ROUTE * np.tanh(alpha * (x * ROUTE).sum() / sigma**2)

    if kind == "flow":
        return flow_steps(
            Flow(), 10
        ), lambda x, i: (clean(x, i / 10, 1 - i / 10) - x) / (1 - i / 10)
    settings = Diffusion(sampler=kind, prediction="sample")
    steps = diffusion_steps(settings, 10 if kind == "ddim" else 100)
    shares = alphas_cumprod(settings)[[step.time for step in steps]]
    return steps, lambda x, i: clean(x, np.sqrt(shares[i]), np.sqrt(1 - shares[i]))


@pytest.mark.parametrize("kind", ["flow", "ddim", "ddpm"])
def test_guidance_keeps_to_the_route_in_flight(kind):
    steps, network = two_routes(kind)
    weight = np.zeros_like(ROUTE)
    weight[0, :12, 0] = guidance_weights(12, 4, 8)

    def kept(guide):
        rng = np.random.default_rng(0)
        # Judged on a row that the guide does not touch.
        return np.mean(
            [sample(steps, network, ROUTE.shape, rng, guide)[0, 13] > 0 for _ in range(100)]
        )

    assert 0.35 < kept(None) < 0.65
    assert kept(Guide(ROUTE, weight)) >= 0.95


@pytest.mark.parametrize("seams", ["guide", "blend"])
@pytest.mark.parametrize("left", [0, 1, 3])
def test_the_last_rows_of_a_plan_pull_nothing_toward_zero_or_the_mean(tmp_path, seams, left):
    statistics = {"mean": [-1, -1], "std": [1, 1]}
    ramp_flow(tmp_path, seam_rows=10, state=statistics, action=statistics)
    wanted = 1.5 + RAMP
    observation = seen([1.5, 1.5], planned=wanted[:left], delay_rows=2)
    chunk = load_policy(tmp_path, arm(), seams=seams).predict(observation)
    np.testing.assert_allclose(chunk, wanted, atol=1e-5)


@pytest.mark.parametrize("seams", [None, "blend"])
@pytest.mark.parametrize("first_row", [0, 1])
def test_a_chunk_starts_on_the_plan_and_ends_on_its_own(tmp_path, seams, first_row):
    ramp_flow(tmp_path, action={"first_row": first_row, "mode": "relative"}, units="deg")
    observation = seen([0.1, 0.2], planned=np.full((14, 2), 0.7), delay_rows=3)
    own = load_policy(tmp_path, arm(), seams="none").predict(observation)
    chunk = load_policy(tmp_path, arm(), seams=seams).predict(observation)
    assert (np.abs(chunk[:3] - 0.7) < 0.1 * np.abs(own[:3] - 0.7)).all()
    np.testing.assert_allclose(chunk[11:], own[11:], atol=1e-5)
    assert (np.diff(chunk[2:12], axis=0) < 0).all()


def test_a_direct_policy_is_blended_and_cannot_be_guided(tmp_path):
    fixed_direct(tmp_path, [[1, 1]] * 3)
    chunk = load_policy(tmp_path, arm()).predict(
        seen([0, 0], planned=np.zeros((9, 2)), delay_rows=5)
    )
    assert chunk[:, 0].tolist() == [0, 0, 1]
    with pytest.raises(InputError, match="only flow and diffusion"):
        load_policy(tmp_path, arm(), seams="guide")
    with pytest.raises(InputError, match="did you mean 'blend'"):
        load_policy(tmp_path, arm(), seams="blended")


def ensembled(*levels):
    chunks = (level + np.arange(3.0)[:, None] for level in levels)
    return with_seams(FunctionPolicy(lambda observation: next(chunks), 10), "ensemble")


def moving(time):
    return seen([0], time=time, planned=np.zeros((1, 1)))


def test_ensembling_weighs_older_chunks_more():
    policy = ensembled(0, 10, 20)
    chunk = [policy.predict(moving(time)) for time in (0, 0.1, 0.2)][-1]
    weights = np.exp(-0.01 * np.arange(3))
    expected = [
        np.average([2, 11, 20], weights=weights),
        np.average([12, 21], weights=weights[:2]),
        22,
    ]
    np.testing.assert_allclose(chunk[:, 0], expected)


def test_ensembling_lines_chunks_up_between_rows():
    policy = ensembled(0, 0.5)
    policy.predict(moving(0))
    np.testing.assert_allclose(policy.predict(moving(0.05))[:, 0], [0.5, 1.5, 2.5])


def test_ensembling_forgets_a_nan_and_whatever_came_before_a_stop():
    policy = ensembled(0, np.nan, 2, 50)
    policy.predict(moving(0))
    assert np.isnan(policy.predict(moving(0.1))).all()
    np.testing.assert_allclose(policy.predict(moving(0.2))[:, 0], [2, 3, 4])
    assert policy.predict(seen([50], time=0.3))[:, 0].tolist() == [50, 51, 52]


def test_blending_leaves_velocities_as_they_are():
    function = FunctionPolicy(lambda _: np.ones((12, 2)), 10, mode="velocity")
    chunk = load_policy(function, arm(), seams="blend").predict(
        seen([0, 0], planned=np.zeros((12, 2)), delay_rows=2)
    )
    np.testing.assert_allclose(np.diff(chunk, axis=0), 0.1)
