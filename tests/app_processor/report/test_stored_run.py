"""A record of each version, which every later release must read. Never make one again.

The first is a simulated replay at 25 Hz: the shoulder steps to 0.5 rad, the elbow rises from 45
degrees by one a sample, and the line is cut at 0.3 s. In the second, a simulated STS3215 holds a
weight out level. In the third, a policy turns a simulated SO-101 at 0.3 rad/s under a camera and a
depth camera, beside a tracked hand, and an operator takes over and turns it home.
"""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

import tickguard
from tickguard.app_processor.record import export_csv, open_run, summarize
from tickguard.app_processor.report import write_report
from tickguard.app_processor.report.surroundings import surroundings
from tickguard.app_processor.stl.trace_signals import TraceSignals

STORED = Path(__file__).parents[2] / "fixtures" / "run-v1"


def test_a_stored_run_still_reads_exports_and_reports(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "run")
    run = open_run(folder)
    summary, trace = summarize(run), run.trace()
    assert (summary["start_tick"], summary["chunks_admitted"]) == (344, 10)
    assert (summary["final_state"], summary["stop_causes"]) == ("FAULT", ["heartbeat"])
    assert summary["limit_use"]["velocity"] == pytest.approx(0.99999)
    elbow = np.interp(344 + 40 * np.arange(9), trace.ticks, trace.command[:, 1])
    np.testing.assert_allclose(elbow, 45 + np.arange(9), atol=0.05)
    assert trace.measured[-1, 0] == pytest.approx(0.5, abs=1e-3)
    assert np.isnan([trace.load, trace.temperature]).all()
    assert export_csv(folder, tmp_path / "trace.csv").warnings == []
    assert "heartbeats stopped" in write_report(folder).read_text("utf-8")


def test_stored_loads_reach_the_arrays_the_table_the_formulas_and_the_page(tmp_path):
    run = tickguard.open_run(shutil.copytree(STORED.with_name("run-v2"), tmp_path / "run"))
    ticks = run.ticks()
    assert (ticks.load[-1, 0], ticks.temperature[-1, 0], ticks.heat[-1, 0]) == (-0.395, 25, 0.01)
    run.export_csv(tmp_path / "loads.csv", loads=True)
    with (tmp_path / "loads.csv").open() as file:
        last = list(csv.DictReader(file))[-1]
    signals = TraceSignals(open_run(run.folder).trace())
    for name in ("load", "temperature", "heat"):
        assert float(last[f"{name}.lift"]) == getattr(ticks, name)[-1, 0]
        assert getattr(ticks, name)[-1, 0] in signals[f"{name}.lift"].values
        assert f'"{name}":[{{"x"' in run.write_report().read_text("utf-8")


def test_a_stored_episode_keeps_its_video_its_takeover_its_obstacles_and_its_map(tmp_path):
    run = tickguard.open_run(shutil.copytree(STORED.with_name("run-v3"), tmp_path / "run"))
    assert run.summary["marks"] == {"episodes": 1, "successes": 1, "failures": 0, "takeovers": 1}
    assert run.summary["video"] == {"front": {"frames": 31, "lost": 0}}
    (episode,) = run.episodes()
    assert (episode.outcome, episode.task, episode.note) == ("success", "turn left", "first try")
    assert episode.control.tolist() == ["policy"] * 14 + ["operator"] * 9
    assert np.diff(episode.command[2:14, 0]) == pytest.approx(-0.01, abs=1e-3)
    frames = np.array(list(episode.frames("front")))
    assert (frames.shape, frames[0].mean()) == ((23, 48, 64, 3), pytest.approx(127.5, abs=2))
    shown = surroundings([(open_run(run.folder), 0)], [])
    assert shown["lists"][-1][1]["obstacles"][0]["center"] == pytest.approx([0.5, 0.4, 0.4])
    assert shown["maps"][0][1]["voxel"] == 0.02
    assert run.export_lerobot(tmp_path / "data") == 1
    assert "1 episode, 1 success" in run.write_report().read_text("utf-8")
