import os
import time
from contextlib import closing

import numpy as np
import psutil
import pytest

from tests.app_processor.policies.folders import arm
from tickguard.hil.benchmarks import soak
from tickguard.hil.soak.disturbances import DISTURBANCES, ENDINGS
from tickguard.hil.soak.judge import Verdict
from tickguard.hil.soak.rig import wait
from tickguard.hil.soak.stops import Core, Disturbed, Stop, Witnesses, attribute, uncalled_for
from tickguard.hil.soak.usage import Usage
from tickguard.hil.soak.witness import now_ms
from tickguard.protocol import wire
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.profile import Timing
from tickguard.protocol.trace import row_words

ENVELOPE = Envelope(arm())
COMMAND = wire.STATUS_WORDS + wire.COMMAND


def test_the_daemon_comes_through_every_disturbance_once(require):
    require(soak.private_mounts(), "a full disk needs `unshare --mount`")
    found = soak.measure(quick=True).details
    assert len(found["troubles"]) == len(DISTURBANCES | ENDINGS)
    assert found["moving_ticks"] > 1000
    assert found["faults"]["heartbeat"] >= 3
    assert found["rows_read"] > 1000


def step(rows):
    rows[300:, COMMAND] += 100_000


def creep_after_a_fault(rows):
    rows[200:, wire.STATE] = wire.FAULT
    rows[300:, COMMAND] += 1


def old_evidence(rows):
    rows[:, wire.EVIDENCE] = 0


def silence(rows):
    rows[:, wire.HEARD] = 0


def arm_unasked(rows):
    rows[:, wire.ARMING] = 2
    rows[300:, COMMAND] += 1


@pytest.mark.parametrize(
    ("spoil", "failures"),
    [
        (lambda rows: None, []),
        (step, ["a limit was exceeded"]),
        (creep_after_a_fault, ["the arm moved without being armed"]),
        (arm_unasked, ["the arm moved without being armed"]),
        (old_evidence, ["it went on past its lease"]),
        (silence, ["it went on without heartbeats"]),
    ],
)
def test_the_judge_sees_each_broken_promise(tmp_path, spoil, failures):
    assert judged(tmp_path, spoil).failures(ENVELOPE) == failures


def judged(tmp_path, spoil):
    rows = np.zeros((600, row_words(2)), np.uint32)
    rows[:, [wire.TICK, wire.EVIDENCE, wire.HEARD]] = np.arange(600)[:, None]
    rows[:, [wire.STATE, wire.ARMING, wire.POWER]] = wire.TRACK, 1, 1
    rows[:, COMMAND :: wire.JOINT_WORDS] = ENVELOPE.to_counts(np.zeros(2))
    spoil(rows)
    rows.tofile(tmp_path / "rows")
    verdict = Verdict()
    verdict.add(ENVELOPE, tmp_path / "rows", asked={1}, began_ms=5000)
    return verdict


def test_a_stop_is_dated_by_its_first_tick_and_a_pause_is_none(tmp_path):
    def pause_then_late(rows):
        rows[100:150, [wire.STATE, wire.CAUSE]] = wire.HOLD, wire.CAUSE_LEASE
        rows[300:, [wire.STATE, wire.CAUSE]] = wire.BRAKE, wire.CAUSE_LATE
        rows[300, wire.LATENESS] = 130_000

    assert judged(tmp_path, pause_then_late).stops == [Stop("late", 5300, 5430)]


def test_a_disturbance_calls_for_one_stop_of_its_own_kind_while_it_lasts():
    causes = "heartbeat", "late", "heartbeat", "heartbeat"
    stops = [Stop(cause, at, at) for cause, at in zip(causes, (5, 12, 14, 16), strict=True)]
    left = uncalled_for(stops, [Disturbed(10, 20, ["heartbeat"])])
    assert [stop.due for stop in left] == [5, 12, 16]


@pytest.mark.parametrize(
    ("stop", "stalls", "by"),
    [
        (Stop("late", 1000, 1130), [[], [(1001, 1129)]], "machine"),
        (Stop("late", 1000, 1130), [[(1000, 1060), (1065, 1130)], []], "machine"),
        (Stop("late", 1000, 1130), [[], []], "ours"),
        (Stop("late", 1000, 1130), [[(800, 990)], []], "ours"),  # it was over by then
        (Stop("late", 1000, 1130), [[(1000, 1060)], [(1000, 1060)]], "ours"),  # too short
        (Stop("late", 1000, 1900), [[(1000, 1700)], []], "ours"),  # the rest would stop it too
        (Stop("heartbeat", 1000, 1000), [[(830, 1020)], []], "machine"),
        (Stop("heartbeat", 1000, 1000), [[(960, 1200)], []], "ours"),
        (Stop("following_error", 1000, 1000), [[(0, 2000)], []], "ours"),
    ],
)
def test_only_a_stall_that_accounts_for_a_stop_excuses_it(stop, stalls, by):
    cores = [Core(each, [(0, 0), (3000, 0)]) for each in stalls]
    assert attribute(stop, cores, Timing())["by"] == by


def test_a_witness_records_the_time_for_which_it_could_not_run(require):
    require(hasattr(os, "sched_getaffinity"), "only Linux pins a process to a core")
    with closing(Witnesses()) as witnesses:
        frozen = psutil.Process(witnesses._processes[0].pid)
        wait(lambda: frozen.num_ctx_switches().voluntary > 200, "its loop to start")
        frozen.suspend()
        wait(lambda: frozen.status() == psutil.STATUS_STOPPED, "it to stop")
        since = now_ms()
        time.sleep(0.2)
        until = now_ms()
        frozen.resume()
        core = witnesses.ask()[0]
    assert core.stalled_ms(since + 1, until) == pytest.approx(until - since - 1)


def test_a_slow_leak_is_not_flat(tmp_path):
    usage = Usage(tmp_path)
    usage.samples = [
        {"memory_mb": 70 + n % 3, "handles": 15 + n // 20, "threads": 8, "children": 2}
        for n in range(120)
    ]
    assert usage.growths() == ["handles grew from 16 to 20"]
