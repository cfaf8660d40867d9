"""The worlds, the peers and the examples of uncertainty tubes."""

import re
import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from tickguard.app_processor.forecasting.tubes.forecaster import Forecaster
from tickguard.app_processor.forecasting.tubes.mixture import Tubes
from tickguard.hil.benchmarks import hand, tubes
from tickguard.hil.tubes import closed_loop, corridor, episodes, eth_ucy, maze, yielding
from tickguard.hil.tubes.kalman import Kalman

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_kalman_peer_is_the_textbook_filter():
    history, dt = np.random.default_rng(0).normal(size=(1, 8, 1)).cumsum(axis=1), 0.4
    move, push = np.array([[1, dt], [0, 1]]), 0.3 * np.array([dt * dt / 2, dt])
    state, covariance = np.zeros(2), 1e4 * np.eye(2)
    for seen in [*history.ravel(), *[None] * 12]:
        state, covariance = move @ state, move @ covariance @ move.T + np.outer(push, push)
        if seen is not None:
            gain = covariance[0] / (covariance[0, 0] + 0.05**2)
            state, covariance = (
                state + gain * (seen - state[0]),
                covariance - np.outer(gain, covariance[0]),
            )
    found = Kalman(dt, 12, 0.3, 0.05).forecast(history)
    assert found.means[0, 0, -1, 0] == pytest.approx(state[0], abs=1e-3)
    assert found.widths[0, -1, 0] ** 2 == pytest.approx(covariance[0, 0] + 0.05**2, rel=1e-3)


def test_no_real_walker_is_in_two_splits(shared):
    training, calibration, tests = eth_ucy.splits(shared / "data" / "eth_ucy")
    walkers = [set(x.tracks) for x in (training, calibration, tests["held_out_tracks"])]
    assert len(set.union(*walkers)) == sum(map(len, walkers))
    # The count that other work on this scene reports.
    assert len(eth_ucy.read_windows([shared / "data/eth_ucy/crowds_zara01.txt"]).tracks) == 2356


def test_tubes_forecast_a_new_crowd_better_than_the_peers():
    calibration, test = (corridor.windows(range(n, n + 12)).at_most(150) for n in (0, 12))
    found = tubes.forecasts(EXAMPLES / "tubes" / "corridor", calibration, test)
    assert found["tubes"]["nll"] < min(found["kalman"]["nll"], found["ensemble"]["nll"])
    assert found["tubes"]["fde_m"] < found["kalman"]["fde_m"]
    assert 0.8 < found["tubes"]["covered_90"] < 0.98


def test_a_route_gets_through_mazes_where_plain_mppi_is_trapped():
    scene = episodes.Mazes(maze.layouts()[1][:40], 0, Forecaster(EXAMPLES / "tubes" / "maze"))
    tuning = closed_loop.MAZE.model_copy(update={"rollouts": 32, "tube_gain": 2})
    routed, plain = (episodes.run(scene, tuning, x).score[0] for x in (scene.routes, None))
    assert routed >= plain + 5
    assert episodes.run(scene, tuning.model_copy(update={"wall_weight": 0})).collided.sum() > 20


def test_a_robot_that_ignores_its_forecasts_is_run_into():
    crowds = episodes.Crowds(9, range(16)).with_forecast(Kalman(0.4, 12, 0.2, 0.01).forecast)
    blind = episodes.run(crowds, closed_loop.CORRIDOR.model_copy(update={"risk_weight": 0}))
    assert blind.collided.sum() >= episodes.run(crowds, closed_loop.CORRIDOR).collided.sum() + 4


@pytest.mark.parametrize("name", ["maze.py", "corridor.py", "yield_to_hand.py"])
def test_an_example_arrives_untouched_through_the_governor(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    summary = runpy.run_path(str(EXAMPLES / name))["run"].summary
    left, kept = map(float, re.findall(r"It \w+ (\S+)", capsys.readouterr().out))
    assert left < 0.1
    assert kept > 0.02
    assert summary["stop_causes"] == []
    # The stop that ends a run drops the chunk that waits for its turn, if there is one.
    assert summary["chunks_refused"] in ({}, {"superseded": 1})


@pytest.mark.parametrize("name", ["corridor.py", "yield_to_hand.py"])
def test_an_example_is_struck_if_it_ignores_its_tubes(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tickguard.app_processor.forecasting.mppi.planner.risk_cost", lambda *_: 0)
    monkeypatch.setattr(Tubes, "obstacles", lambda *_, **__: [])
    assert runpy.run_path(str(EXAMPLES / name))["gaps"].min() < 0


def test_a_hand_s_tubes_stop_a_blind_planner_in_time_and_cost_less_than_the_bound(
    monkeypatch,
):
    monkeypatch.setattr("tickguard.app_processor.forecasting.mppi.planner.risk_cost", lambda *_: 0)
    envelope, model = yielding.guarded_panda(), Forecaster(EXAMPLES / "tubes" / "hand")
    kinds = None, partial(yielding.forecast_shapes, model, 3.0), yielding.bounded
    alone, guarded, bounded = (yielding.episode(envelope, model, each, 1001) for each in kinds)
    assert (alone.while_closing, guarded.while_moving, bounded.while_moving) == (True, False, False)
    assert alone.seconds < guarded.seconds < bounded.seconds < yielding.LONGEST_S


def test_tubes_and_the_kalman_filter_are_calibrated_to_one_coverage():
    _, found = hand.calibrate(Forecaster(EXAMPLES / "tubes" / "hand"), 300)
    assert found["bound"]["coverage"] == 1
    assert all(0.96 < found[name]["coverage"] <= 1 for name in ("tubes", "kalman"))
