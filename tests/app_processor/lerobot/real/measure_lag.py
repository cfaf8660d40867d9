"""The lag of a dataset that `lerobot-record` writes, with the guard and without it.

It runs in real time, so it is no part of the suite. docs/benchmarks.md has the command.
"""

import os
from pathlib import Path

import numpy as np

from tests.app_processor.lerobot.real.check_robot import Waving, installed, record  # noqa: F401
from tests.arm_kit import lag_in_frames
from tickguard import load_profile
from tickguard.app_processor.datasets import read_motion

ROUNDS = 3


def test_the_guard_adds_at_most_a_frame(tmp_path, monkeypatch, capsys):
    profile = load_profile("so101")
    file = Path(os.environ["TICKGUARD_DATA"], "so101_teleop", "episode0.csv")
    episode = read_motion(file, profile).positions
    gripper = (episode[:, 5] - profile.lower[5]) / profile.joints[5].span * 100
    joints, times = [*np.degrees(episode.T[:5]), gripper], np.arange(len(episode)) / 30
    played = staticmethod(lambda seconds: [np.interp(seconds, times, joint) for joint in joints])
    monkeypatch.setattr(Waving, "at", played)
    lags = {"so101_follower": [], "tickguard": []}
    for number in range(ROUNDS):
        for kind, found in lags.items():
            folder = tmp_path / f"{kind}{number}"
            frames = record(folder, monkeypatch, kind, times[-1], 1, episode[0])
            found.append(round(float(lag_in_frames(*frames)), 2))
    with capsys.disabled():
        print("\nlag of the state behind the action, in frames at 30 Hz:", lags)
    assert np.median(lags["tickguard"]) - np.median(lags["so101_follower"]) <= 1
