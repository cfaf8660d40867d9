"""`train --algorithm tubes`, and what the runtime does with a policy's tubes."""

import shutil

import numpy as np
import pytest

import tickguard
from tests.app_processor.record.synthetic import make_rows, record
from tests.app_processor.training.toys import ARM, fork, recipe
from tickguard.app_processor.forecasting.tubes.log import KEPT, TubeLog
from tickguard.app_processor.forecasting.tubes.mixture import Outlook, Tubes
from tickguard.app_processor.report import write_report
from tickguard.app_processor.training.job import train_policy

REST = np.zeros((2, 3))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tubes") / "policy"
    words = "algorithm=tubes tubes.modes=2 tubes.keep=2 tubes.head_share=0.1 steps=300"
    train_policy(fork(), recipe(f"{words} learning_rate=0.01 width=16"), folder)
    return folder


def test_it_sees_both_routes_and_keeps_to_the_one_in_flight(trained):
    policy = tickguard.load_policy(trained, ARM, seams="none")
    for way in (-0.5, 0.5):
        planned = np.linspace([0, 0, 0], [way, 0, 0], 5)[:4]
        chunk = policy.predict(tickguard.Observation(state=REST, planned=planned))
        assert chunk[-1, 0] == pytest.approx(way, abs=0.1)
    tubes = policy.outlook.tubes
    assert sorted(tubes.means[0, :, -1, 0]) == pytest.approx([-0.5, 0.5], abs=0.1)
    assert tubes.entropy[0] > 0.6
    assert 0 < tubes.widths.max() < 0.2


def test_mode_entropy_slows_the_arm_or_holds_it(trained, tmp_path):
    def fly(name, key):
        folder = shutil.copytree(trained, tmp_path / name)
        manifest = folder / "tubes.toml"
        manifest.write_text(manifest.read_text().replace("[caution]", f"[caution]\n{key}"))
        run = tickguard.run(ARM, folder, seconds=1.2, virtual_time=True, out=folder / "run")
        assert run.summary["stop_causes"] == []
        return np.ptp(run.ticks().command[:, 0]), run

    (free, run), (slow, _) = fly("free", ""), fly("slow", "slow_entropy = 0.2")
    held, stopped = fly("held", "hold_entropy = 0.2")
    assert held < 1e-3
    assert 0.02 < slow < 0.6 * free
    assert stopped.summary["tubes"]["held"] == stopped.summary["tubes"]["calls"]
    assert "Tubes and their coverage" in (run.folder / "report.html").read_text("utf-8")


def walker(time, deviation):
    """It walks at 1 m/s, and is forecast 0.1 m ahead of where it will be."""
    times = np.array([0.5, 1.0])
    tubes = Tubes(
        times=times,
        weights=np.ones((1, 1)),
        means=(time + times + 0.1).reshape(1, 1, 2, 1),
        covariances=np.full((1, 1, 2, 1, 1), deviation**2),
        entropy=np.zeros(1),
    )
    return Outlook(tubes, ("<b>x",), np.array([[time]]))


@pytest.mark.parametrize(("deviation", "inside"), [(0.01, [0] * 9), (0.17, [0] * 4 + [1] * 5)])
def test_the_log_judges_forecasts_by_what_followed_in_bounded_memory(deviation, inside, tmp_path):
    log = TubeLog()
    for time in np.arange(500) * 0.07:
        log.add(time, walker(time, deviation))
    review = log.outcome()["tubes"]
    assert review["coverage"] == inside
    assert KEPT // 2 < review["judged_steps"] <= 2 * KEPT
    record(tmp_path / "whole", make_rows(10), outcome={"tubes": review})
    assert '"title":"\\u003cb\\u003ex"' in write_report(tmp_path / "whole").read_text("utf-8")
    record(tmp_path / "bad", make_rows(10), outcome={"tubes": review | {"axes": ["x", "y"]}})
    assert "<h2>Tubes" not in write_report(tmp_path / "bad").read_text("utf-8")


def test_the_log_passes_over_a_forecast_that_has_no_width():
    log = TubeLog()
    for time in np.arange(30) * 0.07:
        log.add(time, walker(time, 0.0))
    assert log.outcome()["tubes"]["judged_steps"] == 0
