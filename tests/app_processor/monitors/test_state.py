"""The monitors' state across restarts."""

import json
from pathlib import Path

import numpy as np
import pytest

from tickguard.app_processor.monitors.settings import Settings
from tickguard.app_processor.monitors.state import MonitorState, claiming, restart
from tickguard.protocol.errors import InputError

STORED = Path(__file__).parents[2] / "fixtures" / "monitor-state-v1.npz"
SETTINGS = Settings(reference=20)


def episodes():
    """The sensor shifts at the 60th. The fixture holds the state after the 70th."""
    rows = np.random.RandomState(0).normal(size=(110, 3))  # a stream that numpy never changes
    rows[60:, :2] += 6
    return [{"noise": row[:2], "actions": row[2:]} for row in rows]


def loaded(path):
    state = MonitorState(SETTINGS)
    state.load(path)
    return state


def unbroken():
    state = MonitorState(SETTINGS)
    for episode in episodes():
        state.take(episode)
    return state.findings()


def test_a_restart_after_every_episode_changes_nothing(tmp_path):
    path = tmp_path / "state.npz"
    MonitorState(SETTINGS).save(path)
    for episode in episodes():
        state = loaded(path)
        state.take(episode)
        state.save(path)
    assert loaded(path).findings() == unbroken()
    assert unbroken().first == "noise"


def test_the_first_version_still_loads_and_goes_on():
    state = loaded(STORED)
    assert (state.findings().episodes, state.findings().first) == (50, None)
    for episode in episodes()[70:]:
        state.take(episode)
    assert state.findings().alarms == unbroken().alarms


def after(state, shift, count=60):
    """The tap that alarms first in further episodes, whose sensor is off by `shift`."""
    for row in np.random.RandomState(1).normal(size=(count, 3)):
        state.take({"noise": row[:2] + shift, "actions": row[2:]})
    return state.findings().first


@pytest.mark.parametrize(
    ("shift", "meant", "first"), [(6, False, "noise"), (0, False, None), (6, True, None)]
)
def test_a_restart_notices_a_shift_again_unless_it_is_mended_or_meant(
    tmp_path, shift, meant, first
):
    path, state = tmp_path / "state.npz", MonitorState(SETTINGS)
    for episode in episodes():
        state.take(episode)
    for _ in range(2):
        after(state, 6, 100)  # long enough for the shift to fill the unused episodes
        state.save(path)
        assert restart(loaded(path), path, meant).findings().first is None
        state = loaded(path)
    assert after(state, shift) == first


def test_a_file_that_kept_no_reference_restarts_from_its_unused_episodes_or_says_why_not(tmp_path):
    path = tmp_path / "state.npz"
    assert after(restart(loaded(STORED), path, False), 6) == "noise"
    with np.load(STORED) as arrays:
        head = json.loads(arrays["head"].item()) | {"alarms": {"noise": 49, "actions": None}}
        np.savez(path, **dict(arrays) | {"head": json.dumps(head).encode()})
    with pytest.raises(InputError, match=r"kept no reference.*--new-reference"):
        restart(loaded(path), path, False)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"version": 2}, "version: 2, where this release reads 1"),
        ({"head": b"{"}, "damaged"),
        ({"centre.0": np.zeros(5)}, "centre.0 does not fit"),
        ({"lead.1": np.full((3, 4), np.nan)}, "lead.1 does not fit"),
        ({"unused.0": np.zeros(3)}, "damaged"),
        ({"history": np.zeros((3, 5))}, "damaged"),
    ],
)
def test_a_state_that_cannot_be_trusted_is_refused(tmp_path, changes, words):
    with np.load(STORED) as arrays:
        np.savez(tmp_path / "state.npz", **dict(arrays) | changes)
    with pytest.raises(InputError, match=words):
        loaded(tmp_path / "state.npz")


def test_two_users_cannot_share_one_state(tmp_path):
    path = tmp_path / "state.npz"
    with claiming(path), pytest.raises(InputError, match="is using it"), claiming(path):
        pass
