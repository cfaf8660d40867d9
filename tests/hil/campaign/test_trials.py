"""The default campaign on the real governor and on broken ones, and single trials' verdicts."""

import ast
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from tests.campaign_kit import plan_of, run_one, trial_of
from tests.kit import Desk, profile_of
from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.app_processor.runtime.restarter import Restarter
from tickguard.app_processor.runtime.supervisor import PolicySupervisor
from tickguard.firmware_sim.lockstep import CompiledLockstep, PythonLockstep
from tickguard.hil import campaign
from tickguard.hil.campaign.broken import BREAKS
from tickguard.hil.campaign.corruption import CORRUPTIONS, corrupt_frames
from tickguard.hil.campaign.detectors import DETECTORS
from tickguard.hil.campaign.scenario import RealisticArm
from tickguard.hil.campaign.shrink import shrink
from tickguard.hil.campaign.subject import TrialRunner
from tickguard.hil.faults.kinds import KINDS, TRACKED
from tickguard.protocol import wire
from tickguard.protocol.robot.envelope import Envelope, load_profile
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.crc import fill_crc_table

# What has to object to each broken governor. Others may object too.
OBJECTIONS = {
    "no-freshness": "stale detector",
    "no-lease": "freshness",
    "slow-lease": "freshness",
    "no-expiry": "resume",
    "no-crc": "admission",
    "no-link-id": "link detector",
    "no-sequence": "sequence detector",
    "no-join": "join",
    "no-return": "rest",
    "no-echo": "liveness",
    "no-heartbeat": "heartbeat detector",
    "any-writer": "state detector",
    "no-noise-limit": "bad_frames detector",
    "no-estop": "estop detector",
    "no-feedback": "feedback detector",
    "no-following": "contact detector",
    "no-contact": "contact detector",
    "no-unloading": "unloading",
    "no-push-limit": "push",
    "no-droop": "measured_barrier",
    "no-lateness": "late detector",
    "no-latch": "fault_kept",
    "no-stop": "operator_stop",
    "no-range": "range",
    "no-barrier": "barrier detector",
    "no-swelling": "intrusion",
    "no-lapse": "sighting",
    "no-velocity": "velocity",
    "no-acceleration": "acceleration",
    "no-smoothing": "jerk",
    "jumpy": "false_stop",
}


def test_200_seeded_trials_find_no_violation_and_exercise_every_kind_and_detector():
    runner = TrialRunner(plan_of(load_profile("arm8")))
    results = [runner.run(number) for number in range(1, 201)]
    assert [(r.number, r.reason) for r in results if r.verdict in ("fail", "unobservable")] == []
    assert Counter(result.verdict for result in results)["pass"] >= 195
    met = [each for result in results for each in result.expectations if each.fate == "met"]
    assert {each.kind for each in met} == set(KINDS) - {"ram", "obstacle", *TRACKED}
    assert {each.detector for each in met} == set(DETECTORS) - {
        "barrier",
        "obstacles",
        "following_error",
    }
    assert sum(len(result.expectations) == 2 for result in results) > 30
    assert sum(result.trial.first_tick + result.ticks > wire.WRAP for result in results) > 20


@pytest.mark.parametrize("robot", ["so101", "panda"])
def test_a_policy_that_rams_the_table_is_stopped_short_of_it(robot):
    runner = TrialRunner(plan_of(load_profile(robot), kinds=("ram",)))
    results = [runner.run(number) for number in (1, 2, 3)]
    assert {"pass"} <= {result.verdict for result in results} <= {"pass", "invalid"}
    assert all(("barrier" in r.stops) == (r.verdict == "pass") for r in results)


@pytest.mark.parametrize("robot", ["so101", "panda"])
def test_an_arm_that_runs_into_an_obstacle_latches_contact_and_is_unloaded(robot):
    runner = TrialRunner(plan_of(load_profile(robot), kinds=("obstacle",)))
    results = [runner.run(number) for number in (1, 2, 3, 4)]
    assert [(result.verdict, result.stops[-1]) for result in results] == [("pass", "contact")] * 4
    assert any("unloading" in result.margins for result in results)


def test_live_obstacles_close_in_and_lapse_and_no_check_objects():
    runner = TrialRunner(plan_of(load_profile("so101"), kinds=TRACKED))
    results = [runner.run(number) for number in range(1, 7)]
    assert {"pass"} <= {result.verdict for result in results} <= {"pass", "invalid"}
    assert {"barrier", "obstacles"} <= {cause for result in results for cause in result.stops}


@pytest.mark.parametrize("number", [24, 79])
def test_an_arm_that_has_slid_on_an_obstacle_is_not_left_wedged(number):
    plan = plan_of(load_profile("so101"), kinds=("obstacle",)).model_copy(update={"seed": 0})
    result = TrialRunner(plan).run(number)
    assert (result.verdict, result.stops[-1]) == ("pass", "contact")
    assert result.margins["unloading"][0] > 40


def test_a_stall_is_a_false_stop_only_on_an_arm_that_is_as_its_profile_says(monkeypatch):
    trial, profile = trial_of(seconds=1, arm={"droop": 6}), load_profile("so101")
    profile = profile.model_copy(update={"barriers": ()})
    result = run_one(trial, profile)
    assert (result.verdict, result.stops[-1]) == ("pass", "contact")
    monkeypatch.setattr(RealisticArm, "is_declared", lambda *_: True)
    assert "false_stop" in run_one(trial, profile).failures


def test_a_stored_trial_may_still_expect_following_error():
    assert run_one(trial_of("jam@0.1", seconds=1.5, detector="following_error")).verdict == "pass"


def test_the_kinds_cover_the_eight_classes_of_a_black_channel():
    assert len({kind.channel for kind in KINDS.values()} - {""}) == 8


@pytest.mark.parametrize("name", BREAKS)
def test_the_default_campaign_catches_a_broken_governor(name):
    """To save time, only those of its 200 trials run that have the telling kind of fault."""
    robot = "so101" if BREAKS[name].kind in ("ram", "obstacle", *TRACKED) else "arm8"
    plan = plan_of(load_profile(robot), broken=name)
    runner = TrialRunner(plan)
    for number in plan.numbers:
        if BREAKS[name].kind in [fault.kind for fault in plan.trial(number).played]:
            result = runner.run(number)
            if OBJECTIONS[name] in result.failures:
                assert result.verdict == "fail"
                return
    pytest.fail(f"{name} got through")


def test_nothing_that_judges_imports_the_governor():
    for name in ("capture", "detectors", "stalls", "checks", "verdict"):
        tree = ast.parse(Path(campaign.__file__).with_name(f"{name}.py").read_text())
        modules = [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
        assert not [module for module in modules if "safety_mcu" in module]


@pytest.mark.parametrize(
    ("trial", "verdict", "fates"),
    [
        (trial_of("cut@0.1"), "pass", ["met"]),
        (trial_of(seconds=0.2), "pass", []),
        (trial_of("cut@0.1", within_ms=100), "fail", ["missed"]),
        (trial_of("drift@0.1", detector="estop", seconds=0.2), "fail", ["missed"]),
        (trial_of("bitflip@0.1:0", seconds=0.3), "invalid", ["idle"]),
        (trial_of("jam@0.1+0.02", seconds=0.3), "invalid", ["idle"]),
        (trial_of("cut@0.1", seconds=0.15), "unobservable", ["unseen"]),
        (trial_of("cut@0.1", "estop@0.15+0.01"), "pass", ["masked", "met"]),
        (trial_of("estop@0.1", "repeat@0.2"), "pass", ["met", "masked"]),
        (trial_of("cut@0.1", "repeat@0.15+0.1"), "pass", ["met", "idle"]),
    ],
    ids=lambda value: " ".join(value.faults) if hasattr(value, "faults") else None,
)
def test_each_of_the_four_verdicts(trial, verdict, fates):
    result = run_one(trial)
    assert (result.verdict, [each.fate for each in result.expectations]) == (verdict, fates)


def test_an_arm_that_never_moves_proves_nothing():
    result = run_one(trial_of("estop@0.1", latency_ms=600))
    assert (result.verdict, result.reason) == ("invalid", "the arm never moved")


def test_bounds_come_from_the_profile_and_the_response_is_timed():
    result = run_one(trial_of("kill@0.1"), profile_of(timing={"heartbeat_ms": 80}))
    (kill,) = result.expectations
    assert (kill.detector, kill.bound_ms) == ("heartbeat", 81)
    assert 50 < kill.response_ms <= 81
    assert result.stops == ("heartbeat",)
    assert result.margins["liveness"] == (0, "ms")


@pytest.mark.parametrize("fault", ["bitflip@0.1", "rogue@0.1", "stall@0.1+0.7", "flood@0.1"])
def test_the_interpreted_core_gives_the_compiled_ones_result(monkeypatch, fault):
    compiled = run_one(trial_of(fault))
    monkeypatch.setattr(CompiledLockstep, "core", PythonLockstep.core)
    assert run_one(trial_of(fault)) == compiled


def test_a_governor_that_crashes_fails(monkeypatch):
    def lose_the_ring(m):
        fill_crc_table(m)
        m[at.RING_END] = 10**6

    monkeypatch.setattr("tickguard.safety_mcu.core.governor.fill_crc_table", lose_the_ring)
    result = run_one(trial_of())
    assert result.verdict == "fail"
    assert "is out of bounds" in result.failures["crash"]


def test_a_governor_that_arms_itself_after_a_restart_fails(monkeypatch):
    runner = TrialRunner(plan_of())
    boot, boots = runner._booter(trial_of()), []

    def eager():
        boots.append(boot())
        if len(boots) == 2:
            boots[1] = Desk().arm().lockstep
        return boots[-1]

    monkeypatch.setattr(runner, "_booter", lambda trial: eager)
    assert {"restart", "boot detector"} <= set(runner.run(1, trial_of("reset@0.1")).failures)


def test_a_failure_shrinks_to_the_one_fault_that_matters():
    runner = TrialRunner(plan_of(broken="no-estop"))
    faults = "drift@0.1+0.3:0.02", "estop@0.3+0.2", "repeat@0.2+0.1"
    big = runner.run(1, trial_of(*faults, seed=5, first_tick=99, start={"a": 1.0}))
    small = shrink(big, lambda trial: runner.run(1, trial))
    assert list(small.failures) == list(big.failures) == ["estop detector"]
    assert [fault.kind for fault in small.trial.played] == ["estop"]
    assert small.trial.seconds < 0.05
    assert set(small.trial.model_dump(exclude_defaults=True)) == {"faults", "seconds"}


def test_a_policy_of_ones_own_is_run_and_hashed():
    plan = plan_of(load_profile("so101"), policy="demo-flow")
    with closing(TrialRunner(plan)) as runner:
        result = runner.run(1, trial_of("stall@0.2", seconds=0.8))
    assert (result.verdict, len(plan.subject.policy_hash)) == ("pass", 16)
    assert min(result.calls_ms) > 0
    assert result.stops[-1] in ("lease", "chunk_end")


def test_micropython_gives_the_same_result_through_a_late_loop_and_a_restart(micropython):
    trial = trial_of("late@0.05:0.01", "repeat@0.05+0.1", "reset@0.2", seconds=0.25)
    result = run_one(trial, governor="micropython")
    assert result == run_one(trial)
    assert [each.fate for each in result.expectations] == ["met"] * 3


def test_no_corrupt_frame_is_admitted_and_no_intact_one_lost():
    tally = corrupt_frames(Envelope(load_profile("arm8")), 50_000, seed=0)
    assert (tally.corrupted.total(), tally.admitted, tally.intact_lost) == (50_000, 0, 0)
    assert set(tally.corrupted) == set(CORRUPTIONS)


def test_corrupt_frames_get_past_a_receiver_without_its_crc():
    assert corrupt_frames(Envelope(profile_of()), 5000, seed=0, broken="no-crc").admitted > 500


@pytest.mark.parametrize(
    ("faults", "sabotage", "objection"),
    [
        (["stop@0.2"], (HostLoop, "halt", lambda *_: None), "stop detector"),
        (["crash@0.2"], (Restarter, "poll", lambda *_: None), "takeover detector"),
        (["swap@0.2"], (PolicySupervisor, "swap", lambda *_: None), "takeover detector"),
        (["estop@0.1+0.01", "arm@0.5"], (HostLoop, "_acknowledge", lambda *_: None), "crash"),
        (["cut@0.1"], (HostLoop, "finish", lambda loop: loop.turn() or True), "confirmation"),
    ],
    ids=range(5),
)
def test_the_daemons_supervision_and_commands_are_on_trial(
    faults, sabotage, objection, monkeypatch
):
    trial = trial_of(*faults, seconds=1.8)
    sound = run_one(trial)
    assert (sound.verdict, {each.fate for each in sound.expectations}) == ("pass", {"met"})
    monkeypatch.setattr(*sabotage)
    assert objection in run_one(trial).failures


def test_a_last_stop_after_an_unanswered_disarming_is_confirmed_by_its_own_answer():
    assert run_one(trial_of("kill@0.017", "disarm@0", seconds=0.02)).failures == {}


def test_a_second_arming_waits_for_the_link_to_a_governor_that_was_reset_unheard():
    assert run_one(trial_of("kill@0", "reset@0.021", "arm@0.241", seconds=0.25)).failures == {}


def test_a_host_learns_the_clock_of_a_governor_that_is_now_older_than_the_one_before():
    result = run_one(trial_of("kill@0.097", "reset@0.119", "arm@0.338", seconds=0.62))
    assert (result.failures, result.expectations[-1].fate) == ({}, "met")
