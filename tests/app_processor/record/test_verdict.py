import json

import numpy as np
import pytest

from tests.app_processor.record.synthetic import LIMITS, joint_word, record, set_state, still_rows
from tickguard import InputError, Profile, open_run
from tickguard.app_processor.record.check import check_run
from tickguard.app_processor.stl.specification import Specification
from tickguard.protocol import wire
from tickguard.protocol.robot.envelope import Envelope


def gantry(allowance=0.0):
    """Its tip is at x = the first joint and z = the second, with a wall and a floor at zero."""
    axes = {"across": [1.0, 0.0, 0.0], "up": [0.0, 0.0, 1.0]}
    slide = LIMITS | {"unit": "m", "min": -0.2, "max": 0.2, "max_velocity": 0.5}
    return Profile.model_validate(
        {
            "name": "gantry",
            "joint": [
                {"name": name, "axis": axis, "origin": [0.0, 0.0, 0.0], "home": 0.1, **slide}
                for name, axis in axes.items()
            ],
            "point": [{"name": "tip", "joint": "up", "allowance": allowance}],
            "barrier": [
                {"name": name, "kind": "plane", "normal": axis, "offset": 0.0}
                for name, axis in zip(("wall", "floor"), axes.values(), strict=True)
            ],
        }
    )


def measured(folder, path_mm, allowance=0.0, **about):
    """The command stays clear, while the measured tip visits these (x, z), each for 3 s."""
    profile = gantry(allowance)
    rows = still_rows(3000 * len(path_mm), profile=profile, pose=0.1)
    poses = np.repeat(np.array(path_mm) / 1000, 3000, axis=0)
    joint_word(rows, wire.MEASURED)[:] = Envelope(profile).to_counts(poses)
    return record(folder, rows, profile=profile, about=about)


@pytest.mark.parametrize(
    ("path_mm", "verdict"),
    [
        ([(50, 50), (50, -8), (50, 50)], "violated"),
        ([(50, 50), (50, 0.5)], "clean"),
        ([(50, -20), (50, -20), (50, -10), (50, 50)], "clean"),
        ([(50, -20), (50, -20), (50, -28)], "violated"),
        ([(50, -20), (50, 50), (50, 3), (50, 3), (50, -8)], "violated"),
        ([(50, -20), (-8, -20)], "violated"),
    ],
    ids=["enters", "grazes", "led out", "deeper", "back in", "into another"],
)
def test_the_measured_arm_is_judged_against_each_barrier(tmp_path, path_mm, verdict):
    summary = measured(tmp_path, path_mm)
    assert summary["verdict"] == check_run(tmp_path).to_json()["run_verdict"] == verdict
    assert {problem["kind"] for problem in summary["problems"]} <= {"measured_barrier"}


def test_the_depth_is_told_and_neither_an_allowance_nor_a_dry_run_counts(tmp_path):
    (problem,) = measured(tmp_path / "a", [(50, 50), (50, -8)])["problems"]
    assert problem["text"] == "the measured arm entered a barrier, by 8 mm at 3.00 s"
    assert measured(tmp_path / "b", [(50, 50), (50, 2)], allowance=0.01)["verdict"] == "clean"
    assert measured(tmp_path / "c", [(50, 50), (50, -8)], dry_run=True)["verdict"] == "clean"


ROWS = np.arange(2000)
INJECTED = [(0, "fault", "cut")]


@pytest.mark.parametrize(
    ("kept", "more", "verdict"),
    [
        (ROWS, {}, "clean"),
        (np.delete(ROWS, 700), {}, "incomplete"),
        (np.delete(ROWS, 700), {"events": INJECTED}, "incomplete"),
        (ROWS, {"outcome": {"end_tick": 2500}}, "incomplete"),
        (ROWS[:-100], {}, "incomplete"),
        (ROWS[-5:], {}, "incomplete"),
        (ROWS, {"outcome": {"stop_confirmed": False}}, "incomplete"),
        (ROWS, {"outcome": {"stop_confirmed": False}, "events": INJECTED}, "clean"),
        (ROWS, {"outcome": {"ended_by": "drift"}}, "stopped"),
        (ROWS[9::10], {}, "clean"),
        (np.delete(ROWS[9::10], [50, 51]), {}, "clean"),
        (np.delete(ROWS[9::10], range(50, 120)), {}, "incomplete"),
        (np.delete(ROWS[9::10], range(50, 120)), {"events": INJECTED}, "clean"),
        (np.r_[ROWS[9::10], ROWS[9::10]], {}, "incomplete"),
    ],
)
def test_a_record_is_whole_if_it_has_every_row_that_its_governor_gives(
    tmp_path, kept, more, verdict
):
    assert record(tmp_path, still_rows(2000)[kept], **more)["verdict"] == verdict


def test_a_record_that_was_cut_later_outranks_its_stored_summary(tmp_path):
    assert record(tmp_path, still_rows(5000))["verdict"] == "clean"
    data = (tmp_path / "run.mcap").read_bytes()
    (tmp_path / "run.mcap").write_bytes(data[: len(data) * 2 // 3])
    holds = [Specification("test", "always(armed)")]
    assert open_run(tmp_path).summary["verdict"] == "incomplete"
    assert check_run(tmp_path).verdict == check_run(tmp_path, holds).verdict == "incomplete"


def daemon_folder(folder, *parts):
    """Each part is its rows, or those and its events."""
    for number, part in enumerate(parts, 1):
        rows, events = part if isinstance(part, tuple) else (part, ())
        about = {"command": "daemon", "part": number, "policy": "first"}
        outcome = {"ended_by": "rotation" if number < len(parts) else "interrupt"}
        record(folder / f"parts/{number:06}", rows, events=events, about=about, outcome=outcome)
    (folder / "run.mcap").symlink_to(f"parts/{len(parts):06}/run.mcap")
    return open_run(folder)


def test_a_daemons_folder_shows_every_part_and_each_policy(tmp_path):
    rows = still_rows(3000)
    set_state(rows, slice(500, 600), wire.FAULT, wire.CAUSE_ESTOP)
    set_state(rows, slice(600, None), wire.DISARMED)
    swap = [(200, "policy", "changed to second")]
    run = daemon_folder(tmp_path, (rows[:1000], swap), rows[1000:2000], rows[2000:])
    page = run.write_report().read_text("utf-8")
    assert run.summary == json.loads((tmp_path / "summary.json").read_text())
    assert (run.summary["verdict"], run.summary["stop_causes"]) == ("stopped", ["estop"])
    assert (run.summary["rows"], run.summary["policies"]) == (3000, ["first", "second"])
    assert "Verdict: stopped. The governor latched a fault: the emergency stop" in page
    assert "It ran first, second." in page
    assert run.ticks().tick.tolist() == list(range(600))
    for place in (tmp_path, tmp_path / "run.mcap"):
        assert check_run(place).to_json()["run_verdict"] == "stopped"
        never = Specification("test", "always(state != FAULT)")
        assert check_run(place, [never]).verdict == "violated"


def test_ticks_lost_between_parts_and_a_breach_in_an_old_part_are_not_hidden(tmp_path):
    rows = still_rows(8000)
    summary = daemon_folder(tmp_path / "a", rows[:1000], rows[6300:]).summary
    assert (summary["verdict"], summary["ticks_lost"]) == ("incomplete", 5300)
    rows[900, wire.EVIDENCE] = 0
    assert daemon_folder(tmp_path / "b", rows[:1000], rows[1000:]).summary["verdict"] == "violated"
    assert check_run(tmp_path / "b").worst.name == "lease"


def test_a_governor_that_started_again_counts_unless_it_was_reset_on_purpose(tmp_path):
    rows = still_rows(1000)
    assert daemon_folder(tmp_path / "a", rows, rows).summary["verdict"] == "incomplete"
    run = daemon_folder(tmp_path / "b", (rows, INJECTED), rows)
    assert run.summary["verdict"] == "clean"
    assert (run.ticks().tick.tolist(), set(run.ticks().arming)) == (list(range(2000)), {1, 2})


def test_a_report_beside_a_renamed_record_replaces_nothing(tmp_path):
    record(tmp_path, still_rows(100))
    (tmp_path / "run.mcap").rename(tmp_path / "copy.mcap")
    for name in ("summary.json", "report.html"):
        (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="never overwritten"):
        open_run(tmp_path / "copy.mcap").write_report()
    assert {(tmp_path / name).read_text() for name in ("summary.json", "report.html")} == {"mine"}
