"""No commanded pose is inside a barrier, going by MuJoCo's kinematics."""

from functools import partial

import numpy as np
import pytest

from tests.hil.barriers.judge import margins_at
from tests.kit import assert_limits
from tests.safety_mcu.strict import StrictLockstep
from tickguard.firmware_sim.lockstep import CompiledLockstep, PythonLockstep
from tickguard.hil.barriers.cells import RammingSource, random_cell
from tickguard.hil.barriers.trials import ram
from tickguard.hil.benchmarks.barriers import CELLS, with_barriers
from tickguard.hil.benchmarks.board import time_motion
from tickguard.hil.simulation import open_lockstep
from tickguard.protocol import wire
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot import barrier_layout as bar, barrier_words
from tickguard.protocol.robot.envelope import Envelope, load_profile
from tickguard.safety_mcu.core import clearance, governor
from tickguard.safety_mcu.firmware.boards import PICO
from tickguard.safety_mcu.firmware.build import Firmware
from tickguard.safety_mcu.firmware.cost import BOARD_WORK, BUDGET_US

HARDEST = 27, 406, 411  # seeds whose realistic arm comes nearest


def test_ramming_passes_no_barrier_and_no_limit_and_stays_within_32_bits():
    trials = [ram(seed, StrictLockstep) for seed in range(9)]
    for trial in trials:
        assert trial.held
        assert_limits(trial.trace)
    assert sum(trial.stopped for trial in trials) >= 5


@pytest.mark.parametrize("work", [16, barrier_words.MOST_WORK])
def test_the_margins_suffice_without_the_band_however_little_work_is_allowed(monkeypatch, work):
    monkeypatch.setattr(barrier_words, "MOST_WORK", work)
    monkeypatch.setattr(barrier_words, "BAND_M", 1e-6)
    monkeypatch.setattr(barrier_words, "DIP_M", 1e-6)
    trials = [ram(seed) for seed in range(122, 400, 3)]
    assert all(trial.held for trial in trials)
    assert min(trial.margin for trial in trials) < 0.0015


def test_a_realistic_arm_is_kept_clear_as_measured():
    trials = [ram(seed, realistic=True) for seed in (*range(8), *HARDEST)]
    assert all(trial.held for trial in trials)
    assert sum(trial.stopped for trial in trials) >= 6


def test_guarding_the_command_alone_lets_it_hit(monkeypatch):
    monkeypatch.setattr(clearance, "measure_arm", lambda b, g, r, end: end)
    monkeypatch.setattr(bar, "DOUBT_BITS", 30)
    assert not all(ram(seed, PythonLockstep, realistic=True).held for seed in HARDEST)


def test_without_the_guard_the_same_trials_fail(monkeypatch):
    monkeypatch.setattr(governor, "guard", lambda b, m: None)
    trials = [ram(seed, PythonLockstep) for seed in range(9)]
    assert sum(not trial.held for trial in trials) >= 4


def test_the_margins_by_which_trials_are_judged_are_mujocos():
    random = np.random.default_rng(0)
    for _ in range(25):
        envelope, start = random_cell(random, None)
        profile, workspace = envelope.profile, envelope.barriers.workspace
        poses = np.array([start, *random.uniform(profile.lower, profile.upper, (2, len(start)))])
        expected = np.array([margins_at(profile, pose, pose * 0.9 + 0.01) for pose in poses])
        found, met = workspace.nearest(poses)[0], np.isnan(expected)
        np.testing.assert_allclose(found[~met], expected[~met], atol=1e-6)
        assert (found[met] <= 0).all()


@pytest.mark.parametrize("runtime", ["micropython", "rp2040-emulator"])
def test_traces_are_identical_on_every_runtime(runtime, micropython, emulator):
    seed = next(seed for seed in range(2, 3000, 3) if _has_every_part(seed) and ram(seed).stopped)
    ours = ram(seed, lambda envelope: CompiledLockstep(envelope.with_work(BOARD_WORK[0])))
    theirs = ram(seed, partial(open_lockstep, runtime))
    assert ours.trace.rows.tobytes() == theirs.trace.rows.tobytes()


def _has_every_part(seed):
    envelope, _ = random_cell(np.random.default_rng(seed), None)
    kinds = {rule.flat for rule in envelope.barriers.rules}
    slides = envelope.barriers.workspace.chain.slides.any()
    free = any(group.other != group.anchor for group in envelope.barriers.groups)
    small = len(envelope.without_slots().barrier_words) < 1720  # for a Nucleo
    return small and len(kinds) == 2 and slides and free and envelope.profile.points[0].max_speed


def test_the_cost_model_covers_the_emulator_and_admits_four_barriers(emulator):
    envelope = with_barriers(CELLS["four_spheres"])
    measured = time_motion(envelope, RammingSource(envelope, 0), 0.6, host_filter=False)
    assert measured.worst_us <= Firmware(envelope).bound.worst_us(PICO) <= BUDGET_US


def test_a_profile_too_heavy_for_its_board_is_refused():
    for robot in ("so101", "panda"):
        Firmware(Envelope(load_profile(robot)))
    with pytest.raises(
        InputError, match=r"fewer points, barriers, obstacles\.slots or stop_pieces"
    ):
        Firmware(Envelope(load_profile("so101_pair")))


def test_a_rounded_link_does_not_hit_a_blocks_corner_from_afar():
    trial = ram(2535, realistic=True)
    assert trial.held
    assert wire.CAUSE_CONTACT not in trial.trace.word(wire.CAUSE)
