import numpy as np
import pytest

from tests.app_processor.policies.folders import arm
from tickguard.hil.benchmarks import soak
from tickguard.hil.soak.disturbances import DISTURBANCES, ENDINGS
from tickguard.hil.soak.judge import Verdict
from tickguard.hil.soak.usage import Usage
from tickguard.protocol import wire
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.trace import row_words

ENVELOPE = Envelope(arm())
COMMAND = wire.STATUS_WORDS + wire.COMMAND


def test_the_daemon_comes_through_every_disturbance_once(require):
    require(soak.private_mounts(), "a full disk needs `unshare --mount`")
    found = soak.measure(quick=True).details
    assert len(found["troubles"]) == len(DISTURBANCES + ENDINGS)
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
    rows = np.zeros((600, row_words(2)), np.uint32)
    rows[:, [wire.TICK, wire.EVIDENCE, wire.HEARD]] = np.arange(600)[:, None]
    rows[:, [wire.STATE, wire.ARMING, wire.POWER]] = wire.TRACK, 1, 1
    rows[:, COMMAND :: wire.JOINT_WORDS] = ENVELOPE.to_counts(np.zeros(2))
    spoil(rows)
    rows.tofile(tmp_path / "rows")
    verdict = Verdict()
    verdict.add(ENVELOPE, tmp_path / "rows", asked={1})
    assert verdict.failures(ENVELOPE) == failures


def test_a_slow_leak_is_not_flat(tmp_path):
    usage = Usage(tmp_path)
    usage.samples = [
        {"memory_mb": 70 + n % 3, "handles": 15 + n // 20, "threads": 8, "children": 2}
        for n in range(120)
    ]
    assert usage.growths() == ["handles grew from 16 to 20"]
