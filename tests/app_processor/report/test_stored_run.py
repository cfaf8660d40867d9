"""A record of version 1, which every later release must read. Never make it again.

It is a simulated replay at 25 Hz: the shoulder steps to 0.5 rad, the elbow rises from 45 degrees
by one a sample, and the line is cut at 0.3 s.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tickguard.app_processor.record import export_csv, open_run, summarize
from tickguard.app_processor.report import write_report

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
    assert export_csv(folder, tmp_path / "trace.csv").warnings == []
    assert "heartbeats stopped" in write_report(folder).read_text("utf-8")
