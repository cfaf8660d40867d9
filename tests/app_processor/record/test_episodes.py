import numpy as np
import pytest

import tickguard
from tests.app_processor.record.synthetic import ARM, make_rows, record, set_state, sway
from tickguard.app_processor.datasets.demonstrations import Selection, read_demonstrations
from tickguard.app_processor.record.episodes import read_episodes
from tickguard.app_processor.report import verdict
from tickguard.protocol import wire
from tickguard.protocol.errors import InputError

ROTATED = {"ended_by": "rotation"}


def mark(tick, text):
    return tick, "episode", f"episode 1: {text}"


def spans(episodes):
    return [(each.tick[0], each.tick[-1], each.outcome) for each in episodes]


@pytest.fixture
def day(tmp_path):
    """A daemon's three parts. A takeover spans two of them, and then the governor restarts."""
    first = [
        mark(500, "start: red cube"),
        mark(1000, "failure: dropped it"),
        (1000, "control", "reset"),
        (1400, "control", "policy"),
        mark(1500, "start"),
        (1520, "task", "the task is now: stack: blue"),
        (1900, "control", "operator"),
    ]
    second = [(2300, "control", "policy"), (2700, "control", "reset"), mark(2900, "success")]
    second += [(3000, "control", "policy"), mark(3500, "start")]
    for number, (rows, events, about) in enumerate(
        [
            (make_rows(2000), first, {}),
            (make_rows(2000, 2000), second, {"control": "operator"}),
            (make_rows(500), [mark(200, "failure")], {}),
        ],
        1,
    ):
        about |= {"part": number, "task": "sort"}
        record(tmp_path / "parts" / f"{number:06}", rows, (), events, ROTATED, about=about)
    return tmp_path


def test_an_episode_goes_from_mark_to_mark_across_parts_and_holds_no_reset(day):
    dropped, helped, cut = episodes = tickguard.open_run(day).episodes(rate_hz=50)
    assert spans(episodes) == [
        (500, 980, "failure"),
        (1500, 2680, "success"),
        (3500, 4180, "failure"),
    ]
    assert (dropped.task, dropped.note, helped.task) == (
        "sort",
        "red cube; dropped it",
        "stack: blue",
    )
    assert helped.tick.tolist() == list(range(1500, 2700, 20))
    assert helped.tick[helped.control == "operator"].tolist() == list(range(1900, 2300, 20))
    assert helped.command == pytest.approx(sway(helped.tick), abs=1e-5)
    assert helped.measured == pytest.approx(sway(helped.tick) - 0.01, abs=1e-4)
    assert set(cut.tick) <= set(tickguard.open_run(day).ticks().tick)


def test_marks_are_counted_and_told(day):
    summary = tickguard.open_run(day).summary
    assert summary["marks"] == {"episodes": 3, "successes": 1, "failures": 2, "takeovers": 1}
    assert "3 episodes, 1 success, 2 failures, 1 takeover." in verdict(summary).detail


def test_training_leaves_failures_out_and_knows_the_corrections(day):
    with pytest.warns(UserWarning, match="marked failure are left out: 2"):
        (episode,) = read_demonstrations([day], ARM, Selection())
    assert (episode.outcome, episode.corrected, episode.rate_hz) == ("success", True, 30)
    assert episode.actions == pytest.approx(sway(np.arange(45, 81) * 1000 / 30), abs=1e-5)
    assert (episode.control == "operator").sum() == 12
    kept = read_demonstrations([day], ARM, Selection(failures=True, episodes=[range(1)]))
    assert [each.outcome for each in kept] == ["failure"]


def test_without_marks_an_arming_is_an_episode_and_a_reset_ends_it(tmp_path):
    rows = make_rows(3000)
    for span in (slice(100), slice(500, 600), slice(900, 1100)):
        set_state(rows, span, wire.HOLD)
    rows[1000:, wire.ARMING] = 2
    events = [(2000, "control", "reset"), (2500, "control", "operator")]
    record(tmp_path / "runs" / "a", rows, events=events, about={"policy": "actions"})
    record(tmp_path / "runs" / "b", make_rows(300))
    episodes = read_episodes(tmp_path / "runs", 100)
    assert spans(episodes) == [
        (100, 890, None),
        (1100, 1990, None),
        (2500, 2990, None),
        (0, 290, None),
    ]
    assert [set(each.control) for each in episodes] == [{"operator"}] * 3 + [{"policy"}]
    learnt = read_demonstrations([tmp_path / "runs" / "a"], ARM, Selection(), 100)
    assert [len(each.actions) for each in learnt] == [40, 30, 90, 50]
    assert not any(each.corrected for each in learnt)


def test_a_boards_rows_are_interpolated_but_a_silence_is_not(tmp_path):
    rows = make_rows(3000)[5::10]
    proposals = [(tick, tick, 50.0, sway(tick + 50 * np.arange(9)), 0.0) for tick in (100, 300)]
    record(tmp_path, np.delete(rows, slice(100, 200), axis=0), proposals)
    (episode,) = read_episodes(tmp_path, 20)
    assert spans(episode.pieces()) == [(50, 950, None), (2050, 2950, None)]
    assert episode.command == pytest.approx(sway(episode.tick), abs=1e-4)
    assert np.isnan(episode.proposed[0]).all()
    assert episode.proposed[1:14] == pytest.approx(sway(episode.tick[1:14]))


def test_a_run_is_replayed_by_episode(day, tmp_path):
    again = tickguard.replay(day, ARM, episode=1, out=tmp_path / "again", virtual_time=True)
    ticks = again.ticks()
    played = ticks.command[ticks.tick >= again.summary["start_tick"]]
    assert played[400:1100] == pytest.approx(sway(np.arange(1900, 2600)), abs=2e-3)
    with pytest.raises(InputError, match="no episode 3; it has 3"):
        tickguard.replay(day, ARM, episode=3, virtual_time=True)


@pytest.mark.parametrize("rate", [0, -1, float("nan"), 2000, "30"])
def test_a_bad_rate_is_refused(day, rate):
    with pytest.raises(InputError, match="rate_hz"):
        tickguard.open_run(day).episodes(rate_hz=rate)
