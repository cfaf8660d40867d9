"""What the bound on false alarms rests on, that it holds, and that shifts are found."""

import copy

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from tickguard.app_processor.monitors.alarms import Alarms
from tickguard.app_processor.monitors.classifier import RecencyClassifier
from tickguard.app_processor.monitors.diagnosis import cause_of
from tickguard.app_processor.monitors.inputs import read_taps
from tickguard.app_processor.monitors.monitor import RESERVE, DriftMonitor
from tickguard.app_processor.monitors.offline import scan
from tickguard.hil.benchmarks.drift import (
    CLEAN,
    SHIFTS,
    clean_peaks,
    delays,
    mixed_taps,
    whole_set_peak,
)

MIXING = np.random.default_rng(1).normal(size=(8, 8)) * np.array([1, 1, *[0.02] * 6])[:, None]
ONE = np.eye(8)[0]


def within(bound, peaks):
    """Whether so many false alarms could well come of that chance."""
    alarms = int((np.array(peaks) >= 1 / bound).sum())
    return stats.binomtest(alarms, len(peaks), bound, alternative="greater").pvalue > 0.01


@settings(max_examples=60)
@given(arrays(float, (20, 2, 3), elements=st.floats(-1e100, 1e100) | st.sampled_from([0, 1])))
def test_swapping_a_pair_turns_a_right_guess_into_a_wrong_one(pairs):
    classifier = RecencyClassifier((3,))
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        for old, new in pairs:
            swapped = copy.deepcopy(classifier).guess_and_learn(new, old)
            assert classifier.guess_and_learn(old, new) == -swapped


def test_no_episode_is_ever_in_two_pairs_and_the_reference_never_runs_out(monkeypatch):
    shown = []
    guess_and_learn = RecencyClassifier.guess_and_learn
    monkeypatch.setattr(
        RecencyClassifier,
        "guess_and_learn",
        lambda self, old, new: shown.extend([old[0], new[0]]) or guess_and_learn(self, old, new),
    )
    names = np.random.default_rng(0).permutation(2020)
    monitor = DriftMonitor({"name": names[:20]})
    for name in names[20:]:
        monitor.update({"name": name})
    assert len(set(shown)) == len(shown) > 1700
    assert RESERVE / 2 < len(monitor.unused) <= RESERVE


def test_a_thousand_clean_streams_keep_the_bound():
    peaks = clean_peaks(1000, 150, np.random.default_rng(0))
    assert within(0.01, peaks)
    assert within(0.2, peaks)
    assert (peaks > 5).sum() > 50  # the monitors are awake


@pytest.mark.parametrize("method", ["restart", "conformal"])
def test_the_bound_holds_for_a_whole_set_whose_reference_is_renewed(method):
    rng = np.random.default_rng(0)
    assert within(0.2, [whole_set_peak(*mixed_taps(rng), seed, method) for seed in range(40)])


def test_shuffled_real_episodes_keep_the_bound_and_added_jitter_is_found(shared):
    taps = read_taps(shared / "data/so101_teleop/episodes.arrow", "episodes", 50)
    rng, peaks = np.random.default_rng(0), []
    for seed in range(100):
        order = rng.permutation(50)
        old, new = ({tap: taps[tap][half] for tap in taps} for half in np.split(order, 2))
        peaks.append(whole_set_peak(old, new, seed))
    assert within(0.01, peaks)
    assert within(0.2, peaks)
    new["state.noise"] = new["state.noise"] + 0.5
    assert scan(old, new).cause == "sensor"


@pytest.mark.parametrize(
    ("shift", "mixing"),
    [
        (lambda rows: rows + 2 * ONE, np.eye(8)),
        (lambda rows: rows * 1.7, np.eye(8)),
        (lambda rows: rows * 0.5, np.eye(8)),
        (lambda rows: rows + 0.3 * ONE, MIXING),
    ],
    ids=["mean", "wider", "narrower", "across correlated values"],
)
def test_a_shift_is_found_in_its_own_tap_whatever_the_unit(shift, mixing):
    rng = np.random.default_rng(0)
    old, new = (rng.normal(size=(2, 220, 8)) @ mixing for _ in "ab")
    new[1, 100:] = shift(new[1, 100:])
    found = scan({"a": old[0], "b": old[1]}, {"a": new[0], "b": new[1]})
    assert (found.first, found.alarms["a"]) == ("b", None)
    assert found.alarms["b"] > 100
    other = scan({"a": old[0], "b": 1e-9 * old[1] + 1}, {"a": new[0], "b": 1e-9 * new[1] + 1})
    assert other.alarms == found.alarms


def test_a_shift_long_after_the_reference_ran_out_is_found():
    rng = np.random.default_rng(0)
    stream = rng.normal(size=(700, 4)) + 3 * (np.arange(700) >= 600)[:, None]
    assert 600 < scan({"a": rng.normal(size=(20, 4))}, {"a": stream}).alarms["a"] < 660


def test_a_tap_that_never_varied_is_silent_until_it_does():
    stream = (np.arange(100) >= 60)[:, None]
    assert 60 < scan({"a": np.zeros((100, 1))}, {"a": stream}).alarms["a"] < 90


def test_a_late_shift_is_found_five_times_sooner_than_by_the_papers_bet():
    found = delays(SHIFTS["mean"], CLEAN, 20, np.random.default_rng(0))
    assert 5 * found["restart"] < found["paper"]


def test_the_threshold_grows_with_the_number_of_taps():
    alarms = Alarms("abc", 0.01, {})
    assert alarms.check(np.log([299, 1, 1]), 0) == []
    assert alarms.check(np.log([301, 400, 1]), 1) == ["b", "a"]
    assert alarms.check(np.log([1, 500, 1]), 2) == []
    assert (alarms.first, alarms.episodes) == ("b", {"a": 1, "b": 1, "c": None})


def test_a_close_race_goes_to_the_sensor_and_a_clear_one_does_not():
    close, clear = (Alarms(["actions", "noise"], 0.01, {}) for _ in "ab")
    assert close.check(np.log([900, 100]), 0) == []
    assert close.check(np.log([1800, 201]), 1) == ["noise"]
    assert close.check(np.log([3600, 400]), 2) == ["actions"]
    assert clear.check(np.log([201, 1]), 0) == ["actions"]


@pytest.mark.parametrize(
    ("tap", "cause"),
    [
        ("image.light.layout", "environment"),
        ("image.top.noise", "sensor"),
        ("Images", "sensor"),
        ("mean_brightness", "lighting"),
        ("corrections", "environment"),
        ("weight", "unknown"),
        ("torque", "sensor"),
    ],
)
def test_a_cause_is_declared_or_read_from_the_name(tap, cause):
    assert cause_of(tap, {"torque": "sensor"}) == cause
