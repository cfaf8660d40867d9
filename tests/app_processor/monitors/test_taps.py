"""Each built-in tap answers to its own cause."""

import numpy as np
import pytest

from tickguard.app_processor.monitors import taps
from tickguard.protocol import wire


def picture(lamp=1.0, noise=2.0, left=100, size=(240, 320)):
    scene = np.full((*size, 3), 120.0)
    scene[60:120, left : left + 70] = (220, 40, 40)
    grain = np.random.default_rng(0).normal(0, noise, scene.shape)
    found = taps.image_taps("top", np.rint(lamp * scene + grain).clip(0, 255).astype(np.uint8))
    return {tap.rpartition(".")[2]: rows for tap, rows in found.items()}


@pytest.mark.parametrize(
    ("change", "tap"),
    [({"lamp": 0.6}, "brightness"), ({"noise": 8}, "noise"), ({"left": 200}, "layout")],
)
def test_a_change_of_picture_moves_one_tap(change, tap):
    before, after = picture(), picture(**change)
    moved = {name for name in before if np.abs(after[name] / before[name] - 1).max() > 0.1}
    assert moved == {tap}


def test_the_smallest_picture_has_taps():
    assert all(np.isfinite(rows).all() for rows in picture(size=(1, 1)).values())


def test_an_episode_is_the_mean_and_spread_of_its_samples():
    rows = 1e6 + np.random.default_rng(0).normal(0, 1e-3, (50, 2))
    episode = taps.Episode()
    for part in np.split(rows, [0, 7, 30]):
        episode.add({"a": part})
    assert episode.rows()["a"] == pytest.approx([*rows.mean(axis=0), *rows.std(axis=0)])


def test_smooth_motion_is_no_noise_and_braking_no_correction():
    assert not taps.state_taps(np.arange(9.0)[:, None] ** 2)["state.noise"].any()
    limited = np.array([[wire.LIMITED_BRAKING, wire.LIMITED_VELOCITY]])
    assert taps.correction_taps(limited)["corrections"].tolist() == [[0, 1]]
