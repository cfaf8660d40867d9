import csv
import json
from pathlib import Path

import pytest

import tickguard as api
from tests.command import tickguard
from tickguard.app_processor.record.check import check_run
from tickguard.app_processor.stl.specification import Specification

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("check") / "run"
    robot = EXAMPLES / "two_joints.toml"
    return api.replay(EXAMPLES / "two_joints.csv", robot=robot, out=folder, virtual_time=True)


def test_robustness_is_the_margin_in_the_exported_trace(run, tmp_path):
    run.export_csv(tmp_path / "trace.csv")
    rows = list(csv.DictReader((tmp_path / "trace.csv").read_text().splitlines()))
    signal = f"cmd.{run.profile.names[1]}"
    peak = max(abs(float(row[signal])) for row in rows)
    for limit, status in ((peak + 0.25, 0), (peak - 0.25, 1)):
        spec = f"always(abs({signal}) <= {limit})"
        done = tickguard("check", run.folder, "--spec", spec, "--json", status=status)
        found = json.loads(done.stdout)
        assert (found["robustness"], found["unit"]) == (limit - peak, run.profile.joints[1].unit)

    start = run.summary["start_tick"]
    window = [float(row[signal]) for row in rows if 100 <= int(row["tick"]) - start <= 300]
    spec = Specification("test", f"eventually[0.1,0.3]({signal} >= 0)")
    assert check_run(run.folder, [spec]).worst.robustness == max(window)


def test_without_a_formula_it_checks_the_promise(run):
    lines = tickguard("check", run.folder).stdout.splitlines()
    held, _, total, _ = lines[-2].split()
    assert held == total
    assert lines[-1].startswith("Verdict: clean.")
    assert any(line.split()[:2] == ["lease", "holds"] for line in lines)


def test_an_undecided_formula_does_not_pass(run):
    done = tickguard("check", run.folder, "--spec", "always[0,999](armed)", status=1)
    assert "undecided" in done.stdout
    assert "passes the end of the trace" in done.stdout


def test_a_wrong_signal_is_bad_input(run):
    done = tickguard("check", run.folder, "--spec", "always(evidense_age < 1)", status=2)
    assert "--spec: no signal 'evidense_age'; did you mean 'evidence_age'?" in done.stderr


def test_unlike_units_and_infinities_are_told_in_json(run):
    formulas = ("always(armed)", f"time < 9 and cmd.{run.profile.names[0]} < 999")
    found = check_run(run.folder, [Specification(text, text) for text in formulas]).to_json()
    assert json.loads(json.dumps(found, allow_nan=False))["specs"][0]["robustness"] is None
    assert "unlike units" in found["warnings"][0]
