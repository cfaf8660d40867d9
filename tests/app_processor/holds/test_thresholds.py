import numpy as np
import pytest

from tickguard import InputError
from tickguard.app_processor.holds.probes import has_memory, is_same
from tickguard.app_processor.holds.scores import POSE, SAMPLES, Scores, observed, spread
from tickguard.app_processor.holds.thresholds import fit, stated_rate
from tickguard.hil.benchmarks.hold import real_false_holds


def episode(rng):
    """A walk from the origin. Its samples split at the start, and have heavy tails elsewhere."""
    poses = np.cumsum(rng.normal(0.05, 0.02, (12, 2)), axis=0)
    spreads = np.where(np.arange(12) < 2, 0.3, 0.01 * rng.lognormal(0, 0.3, 12))
    return {POSE: poses, SAMPLES: np.column_stack([poses, spreads])}


def is_held(scores, thresholds, taps):
    return any(scores.of(tap, rows).max() > thresholds[tap] for tap, rows in taps.items())


def test_fresh_episodes_are_held_at_about_the_stated_rate_and_no_more():
    rng, held = np.random.default_rng(0), []
    for _ in range(150):
        fitted = fit([episode(rng) for _ in range(19)], 0.2)
        held.append(np.mean([is_held(*fitted, episode(rng)) for _ in range(10)]))
    assert 0.12 < np.mean(held) < 0.2 + 2 * np.std(held) / len(held) ** 0.5


def test_the_rate_is_kept_on_real_episodes(shared, monkeypatch):
    monkeypatch.setenv("TICKGUARD_DATA", str(shared / "data"))
    found = real_false_holds(shuffles=6)
    assert found["held"] <= 0.1 * found["fresh"]


def test_two_routes_hold_only_where_good_episodes_had_one():
    rng = np.random.default_rng(0)
    scores, thresholds = fit([episode(rng) for _ in range(39)], 0.05)
    at_fork, on_the_way = scores.of(SAMPLES, np.array([[0.05, 0.05, 0.3], [0.5, 0.5, 0.3]]))
    assert at_fork < thresholds[SAMPLES] < on_the_way


def test_training_data_is_familiar_and_raises_no_threshold():
    rng, far = np.random.default_rng(0), {POSE: np.array([[-3.0, 2.0]])}
    good = [{POSE: episode(rng)[POSE]} for _ in range(19)]
    alone, trained = fit(good, 0.05), fit(good, 0.05, [far])
    assert is_held(*alone, far)
    assert not is_held(*trained, far)
    assert is_held(*trained, {POSE: -far[POSE]})


def test_a_small_new_object_and_dim_light_are_unfamiliar_and_another_frame_size_is_not():
    rng = np.random.default_rng(0)

    def taps(lamp=1.0, blot=0, size=1):
        frame = np.tile(np.linspace(60, 200, 160)[:, None], (120, 1, 3))
        frame[50:58, 20:28] += blot
        frame = (lamp * frame + rng.normal(0, 2, frame.shape)).astype(np.uint8)
        return observed(np.zeros(1), {"top": frame.repeat(size, 0).repeat(size, 1)})

    fitted = fit([taps() for _ in range(39)], 0.05)
    cases = taps(), taps(size=4), taps(blot=60), taps(lamp=0.9)
    assert [is_held(*fitted, case) for case in cases] == [False, False, True, True]


def test_samples_that_are_not_finite_have_no_finite_score():
    scores = Scores({SAMPLES: episode(np.random.default_rng(0))[SAMPLES]})
    for bad in (np.nan, np.inf):
        apart = spread(np.array([[[0.0]], [[bad]]]))
        assert not np.isfinite(scores.of(SAMPLES, np.array([[0.1, 0.1, apart]])))


def test_a_rate_that_the_episodes_cannot_show_is_refused_and_the_default_is_one_they_can():
    assert [stated_rate(count, 2, None) for count in (500, 39, 19)] == [0.05, 0.05, 0.1]
    with pytest.raises(InputError, match=r"19, .* 5% of them take 39; .* --false-holds 0.1$"):
        stated_rate(19, 2, 0.05)
    with pytest.raises(InputError, match=r"25% of them take 7; record more$"):
        stated_rate(6, 2, None)
    for rate in (0, 5, np.nan):
        with pytest.raises(InputError, match=r"--false-holds .*: it is above 0"):
            stated_rate(100, 1, rate)


def test_unseeded_draws_are_known_again_and_a_queue_is_told_from_them():
    rng = np.random.default_rng(0)

    def routes():
        return rng.choice([-0.1, 0.1], (4, 16, 1, 1)) + rng.normal(0, 0.002, (4, 16, 5, 2))

    assert all(is_same(routes(), routes()) and not has_memory(routes()) for _ in range(50))
    assert not is_same(routes(), routes() + 0.6)
    assert has_memory(np.arange(64.0).reshape(4, 16, 1, 1) % 50)
