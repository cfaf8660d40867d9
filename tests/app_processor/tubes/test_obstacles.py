from dataclasses import replace

import numpy as np
import pytest

from tickguard import InputError, Tubes

TIMES = 0.2 * np.arange(1, 6)
START = np.array([[1.0, 0.0, 0.3]])


def tubes_of(velocities, weights, deviation=0.05):
    """Each mode keeps its velocity, and its deviation grows by `deviation` a second."""
    means = START + np.array(velocities, float)[:, None] * TIMES[:, None]
    covariances = np.ones((len(weights), 1, 1, 1)) * (deviation * TIMES[:, None, None]) ** 2
    return Tubes(
        times=TIMES,
        weights=np.array([weights]),
        means=means[None],
        covariances=(covariances * np.diag([1, 0.25, 0.04]))[None],
        entropy=np.zeros(1),
    )


def test_a_hand_on_its_way_is_a_capsule_that_grows_only_by_its_deviations():
    (found,) = tubes_of([[-0.5, 0, 0]], [1.0]).obstacles(START, 0.08, seconds=0.5, deviations=2)
    assert (found.radius, found.speed) == pytest.approx((0.08, 0.1))
    ahead_and_behind = found.distance([[0.6, 0, 0.3], [1.1, 0, 0.3]])
    assert ahead_and_behind == pytest.approx([0.07, 0.02])


def test_every_likely_mode_stays_inside_at_all_times_and_an_unlikely_one_is_left_out():
    rng = np.random.default_rng(0)
    for _ in range(20):
        velocities = rng.normal(0, 0.5, (3, 3))
        tubes = tubes_of(velocities, [0.5, 0.4999, 0.0001])
        (found,) = tubes.obstacles(START, 0, seconds=0.7)
        times, sides = rng.uniform(0, 0.7, (500, 1)), rng.normal(size=(500, 3))
        edges = 2.99 * 0.05 * sides / np.linalg.norm(sides, axis=1)[:, None] * [1, 0.5, 0.2]
        places = START + times * (velocities[rng.integers(2, size=500)] + edges)
        assert (found.distance(places) <= found.speed * times[:, 0]).all()
    rare = tubes_of([[0, 0, 0], [2, 0, 0]], [0.9999, 0.0001])
    assert rare.obstacles(START, 0, seconds=0.7)[0].speed == pytest.approx(0.15)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"seconds": 1.5}, "seconds: .* within the forecast's 1,"),
        ({"deviations": np.nan}, "deviations: should be 0 or more"),
        ({"starts": START[0]}, r"starts of \[1, 3\], not 3 axes and \[3\]"),
        ({"starts": START * np.nan}, "obstacle: ends: nan"),
        ({"starts": START * 1000}, "in metres"),
        ({"radius": -1}, "radius: -1"),
    ],
)
def test_bad_input_is_named(changes, words):
    with pytest.raises(InputError, match=words):
        tubes_of([[0, 0, 0]], [1.0]).obstacles(
            **{"starts": START, "radius": 0.1, "seconds": 0.5} | changes
        )


def test_a_forecast_that_is_not_finite_gives_no_obstacle():
    tubes = tubes_of([[0, 0, 0]], [1.0])
    for name in ("weights", "means", "covariances"):
        broken = replace(tubes, **{name: getattr(tubes, name) * np.nan})
        with pytest.raises(InputError, match="not finite"):
            broken.obstacles(START, 0.1, seconds=0.5)
