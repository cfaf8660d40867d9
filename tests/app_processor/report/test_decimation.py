import numpy as np
from hypothesis import given, settings, strategies as st

from tickguard.app_processor.report.decimation import MinMaxDecimator


def thinned(values, most, block):
    peaks, ticks = MinMaxDecimator(most), np.arange(len(values), dtype=float)
    for first in range(0, len(values), block):
        peaks.add(ticks[first : first + block], values[first : first + block])
    return *peaks.points(), int(peaks.slot)


def test_a_short_signal_keeps_every_point():
    values = np.random.default_rng(0).normal(size=100)
    np.testing.assert_array_equal(thinned(values, 100, 7)[1], values)


@settings(max_examples=30)
@given(st.integers(101, 5000), st.integers(10, 900), st.integers(0, 99))
def test_a_long_signal_keeps_the_extremes_of_every_slot_at_their_own_times(count, block, seed):
    values = np.random.default_rng(seed).standard_cauchy(count)
    ticks, kept, slot = thinned(values, 100, block)
    assert 8 < len(kept) <= 33
    assert (np.diff(ticks) > 0).all()
    np.testing.assert_array_equal(kept, values[ticks.astype(int)])
    for first in range(0, count, slot):
        part = values[first : first + slot]
        assert {part.min(), part.max()} <= set(kept)


def test_a_gap_stays_a_gap_and_hides_no_peak():
    values = np.zeros(10_000)
    values[5001], values[5002] = np.nan, 7.0
    ticks, kept, _ = thinned(values, 50, 1000)
    assert ticks[np.isnan(kept)].tolist() == [5001]
    assert ticks[kept == 7].tolist() == [5002]


@settings(max_examples=50)
@given(st.integers(50, 5000), st.integers(10, 900), st.integers(0, 99))
def test_knowing_that_the_ticks_are_dense_changes_no_point(count, block, seed):
    random, lines = np.random.default_rng(seed), []
    ticks, values = np.arange(count) + float(seed), random.normal(size=count).round(1)
    values[seed : 4 * seed] = values[random.integers(count, size=3)] = np.nan
    for dense in (False, True):
        peaks = MinMaxDecimator(100)
        for first in range(0, count, block):
            peaks.add(ticks[first : first + block], values[first : first + block], dense)
        lines.append(peaks.points())
    np.testing.assert_array_equal(*lines)
