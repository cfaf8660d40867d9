import numpy as np
import pytest
from scipy.interpolate import PchipInterpolator

from tickguard.app_processor.datasets import read_motion
from tickguard.app_processor.datasets.grid import monotone_cubic, regular_rate

STORED_AS = {
    "float64": lambda t: t,
    "float32": lambda t: t.astype(np.float32).astype(float),
    "milliseconds": lambda t: t.round(3),
    "six digits": lambda t: np.array([float(f"{x:g}") for x in t]),
    "epoch": lambda t: (t + 1.7e9).round(6),
    "summed": lambda t: np.cumsum(np.full(len(t), t[1])),
}


@pytest.mark.parametrize("form", STORED_AS)
@pytest.mark.parametrize("rate", [7.5, 29.97, 30, 60, 1 / 0.007, 250])
def test_rounded_stamps_give_the_exact_rate(form, rate):
    assert regular_rate(STORED_AS[form](np.arange(5000) / rate)) == rate


@pytest.mark.parametrize("lost", [1, 50, 98])
@pytest.mark.parametrize("rate", [30, 100])
def test_one_lost_row_is_not_taken_for_rounding(rate, lost):
    assert regular_rate(np.delete(np.arange(100) / rate, lost).round(2)) is None


def test_resampling_matches_scipy_and_never_overshoots():
    rng = np.random.default_rng(0)
    times = np.cumsum(rng.uniform(0.001, 0.1, 200))
    values = rng.choice([0.0, 0.0, 1.0, 0.9, -3.0], (200, 3))
    at = np.linspace(times[1], times[-2], 5000)
    ours = monotone_cubic(times, values, at)
    np.testing.assert_allclose(ours, PchipInterpolator(times, values)(at), atol=1e-12)
    assert (ours.min(), ours.max()) == (-3, 1)


def test_a_gap_keeps_its_length_and_is_reported(tmp_path, arm):
    times = np.r_[np.arange(50), np.arange(100, 151)] / 50
    path = tmp_path / "gap.csv"
    np.savetxt(path, np.c_[times, times > 1], header="time a")
    motion = read_motion(path, arm("a"))
    assert motion.rate_hz == pytest.approx(50)
    assert len(motion.positions) == 151
    assert np.all(np.diff(motion.positions[:, 0]) >= 0)
    assert "gap of 1.02 s at 0.980 s" in motion.warnings[1]


def test_a_row_logged_twice_is_dropped(tmp_path, arm):
    path = tmp_path / "twice.csv"
    path.write_text("time,a\n0,0\n0.1,1\n0.1,1\n0.2,2\n")
    motion = read_motion(path, arm("a"))
    assert (motion.rate_hz, motion.positions.ravel().tolist()) == (10, [0, 1, 2])
    assert motion.warnings == ("repeated rows dropped: 1",)
