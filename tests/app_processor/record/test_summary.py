import numpy as np
import pytest

from tests.app_processor.record.synthetic import joint_word, make_rows, record, set_state, sway
from tickguard.app_processor.record import reader
from tickguard.protocol import wire


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """Put a block's border at every thousandth row."""
    monkeypatch.setattr(reader, "BLOCK_ROWS", 1)


def test_each_stop_is_listed_once_and_a_planned_end_is_none(tmp_path):
    rows = make_rows(4000)
    set_state(rows, slice(990, 1100), wire.BRAKE, wire.CAUSE_LEASE)
    set_state(rows, slice(1100, 1200), wire.HOLD, wire.CAUSE_LEASE)
    set_state(rows, slice(1200, 1300), wire.BRAKE, wire.CAUSE_LEASE)  # it tracked between rows
    set_state(rows, slice(2000, 2100), wire.BRAKE, wire.CAUSE_CHUNK_END)
    set_state(rows, slice(3000, 3100), wire.BRAKE, wire.CAUSE_STOP)
    set_state(rows, slice(3100, None), wire.FAULT, wire.CAUSE_FOLLOWING_ERROR)
    rows[3100:, wire.CULPRIT] = 2
    summary = record(tmp_path, rows, outcome={"end_tick": 3000})
    assert summary["stop_causes"] == ["lease", "lease", "chunk_end", "following_error"]
    pose = dict(zip(("shoulder", "elbow"), sway([3100])[0] - 0.01, strict=True))
    assert summary["stops"][-1].pop("pose") == pytest.approx(pose, abs=1e-6)
    assert summary["stops"][-1] == {"tick": 3100, "cause": "following_error", "joint": "elbow"}
    assert summary["final_state"] == "FAULT"


def test_counts_are_this_runs_own_across_a_wrap_and_a_restart(tmp_path):
    rows = make_rows(3000)
    set_state(rows, slice(0, 5), wire.DISARMED, wire.CAUSE_HEARTBEAT)
    rows[:, wire.ADMITTED] = (wire.WRAP - 5 + np.arange(3000) // 100) & wire.WRAP
    rows[:, wire.BAD_FRAMES] = np.repeat([40, 43, 2], 1000)
    rows[1500:, wire.REFUSALS + wire.REFUSED_JOIN - 1] = 4
    summary = record(tmp_path, rows)
    assert (summary["chunks_admitted"], summary["bad_frames"]) == (29, 5)
    assert (summary["chunks_refused"], summary["stop_causes"]) == ({"join": 4}, [])


@pytest.mark.parametrize("every", [1, 10])
def test_limit_use_is_that_of_the_formula(tmp_path, every):
    ticks = np.arange(3000)
    rows = make_rows(3000, command=np.sin(ticks[:, None] * 0.02) * [0.05, 0.1])
    summary = record(tmp_path, rows[::every])
    peaks = {"position": 0.05, "velocity": 2 / 4, "acceleration": 40 / 50, "jerk": 800 / 5000}
    assert summary["limit_use"] == pytest.approx(peaks, rel=0.01)
    assert summary["joints"]["shoulder"]["limit_use"]["velocity"] == pytest.approx(0.25, rel=0.01)
    assert summary["ticks_missing"] == (0 if every == 1 else 299 * 9)


@pytest.mark.parametrize(("arming", "velocity"), [(1, 25.0), (2, 0.0)])
def test_a_jump_at_a_block_border_shows_unless_it_is_a_new_arming(tmp_path, arming, velocity):
    rows = make_rows(2000, command=np.repeat([[0.0, 0.0], [0.1, 0.0]], 1000, axis=0))
    rows[1000:, wire.ARMING] = arming
    use = record(tmp_path, rows)["limit_use"]
    assert (use["velocity"], use["jerk"]) == pytest.approx((velocity, velocity * 1600))


def test_alteration_is_against_the_proposal_in_force(tmp_path):
    rows = make_rows(3000)
    set_state(rows, slice(2501, None), wire.BRAKE, wire.CAUSE_STOP)
    joint_word(rows, wire.LIMITED)[900:1030, 1] = wire.LIMITED_VELOCITY | wire.LIMITED_POSITION
    proposals = []
    for first in range(0, 90, 3):  # at 30 Hz, each replaced after 3 of its 12 samples
        asked = sway((first + np.arange(12)) * 100 / 3)
        asked[3:] = 1.9
        asked[0, 1] += 3.0 if first == 30 else 0.0
        proposals.append((max(0, first * 100 // 3 - 40), first * 100 / 3, 100 / 3, asked, 8.0))
    proposals.insert(5, (410, 410, 10, np.full((4, 2), np.nan), 30.0))
    summary = record(tmp_path, rows, proposals)
    assert summary["proposals"] == {
        "count": 31,
        "not_finite": 1,
        "samples": 90,
        "samples_followed": 76,
        "latency_ms": {"p50": 8.0, "p99": 30.0, "p999": 30.0, "max": 30.0},
    }
    shoulder, elbow = summary["joints"].values()
    assert shoulder["altered_max"] < 1e-6
    assert (elbow["altered_max"], elbow["altered_rms"]) == pytest.approx((3, 3 / 76**0.5))
    assert (shoulder["samples_outside_range"], elbow["samples_outside_range"]) == (0, 1)
    assert {why: n for why, n in elbow["limited_ticks"].items() if n} == {
        "velocity": 130,
        "position": 130,
    }


def test_samples_that_latency_used_up_are_not_held_against_the_governor(tmp_path):
    asked = sway(np.arange(0, 500, 50))
    asked[:3] = 1.5
    summary = record(tmp_path, make_rows(500), [(120, 0, 50, asked, 120.0)])
    assert summary["proposals"]["samples_followed"] == 7
    assert summary["joints"]["elbow"]["altered_max"] < 1e-6


def test_samples_before_the_start_are_left_out(tmp_path):
    proposals = [(0, 0, 50, sway(np.arange(0, 500, 50)), 1.0)]
    summary = record(tmp_path, make_rows(500), proposals, [(200, "start", "")])
    assert summary["proposals"]["samples"] == 6


def test_lateness_percentiles_match_numpy(tmp_path):
    rows = make_rows(5001)
    rows[:, wire.LATENESS] = np.random.default_rng(2).lognormal(4, 1.5, len(rows))
    wanted = np.quantile(rows[:, wire.LATENESS], [0.5, 0.99, 0.999, 1], method="inverted_cdf")
    assert list(record(tmp_path, rows)["lateness_us"].values()) == wanted.tolist()


def test_a_run_without_rows_has_a_summary(tmp_path):
    summary = record(tmp_path, make_rows(0), about={"final_state": "mine"})
    assert (summary["final_state"], summary["start_tick"], summary["rows"]) == ("DISARMED", None, 0)
