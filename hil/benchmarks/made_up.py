"""Inputs of any size for the benchmarks, made from formulas."""

from pathlib import Path

import numpy as np

from tickguard.app_processor.record import RunWriter
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.envelope import LOWER, TICK_S, Envelope
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.trace import row_words

CHUNK_TICKS = 60  # between two proposals, as in a run
ROWS, RATE_HZ = 20, 30  # of a proposal
LAG_S = 0.05  # of the measured arm


def sway(profile: Profile, times: Floats) -> Floats:
    """[times, joints]: each joint swings about its home, at a rate of its own."""
    home = profile.home
    room = np.minimum(home - profile.lower, profile.upper - home)
    return np.asarray(home + room / 20 * np.sin(times[:, None] * (1 + np.arange(len(home)) / 7)))


def write_run(folder: Path, profile: Profile, seconds: int) -> Path:
    """Record a sway as a virtual-time run would, without the cost of simulating it."""
    envelope = Envelope(profile)
    writer = RunWriter(folder, profile, {"simulated": True}, background=False)
    writer.event(0, "start", "the first row is due")
    for second in range(seconds):
        ticks = np.arange(1000) + 1000 * second
        for tick in ticks[ticks % CHUNK_TICKS == 0].tolist():
            rows = sway(profile, tick * TICK_S + np.arange(ROWS) / RATE_HZ)
            writer.proposal(tick, tick, 1000 / RATE_HZ, rows, 20.0)
        words = np.zeros((len(ticks), row_words(len(profile.joints))), "<u4")
        words[:, wire.TICK] = words[:, wire.SENSED] = ticks
        words[:, wire.EVIDENCE] = ticks - ticks % CHUNK_TICKS
        words[:, wire.HEARD] = ticks // 15
        words[:, wire.ACTIVE] = words[:, wire.ADMITTED] = ticks // CHUNK_TICKS
        words[:, wire.ARMING] = words[:, wire.POWER] = 1
        words[:, wire.STATE] = np.where(ticks < 1000 * seconds - 1, wire.TRACK, wire.BRAKE)
        joints = words[:, wire.STATUS_WORDS :].reshape(len(ticks), -1, wire.JOINT_WORDS)
        counts = (sway(profile, ticks * TICK_S) - profile.lower) / envelope.count_size + LOWER
        exact = np.rint(counts * envelope.window)
        joints[..., wire.COMMAND], joints[..., wire.FRACTION] = np.divmod(exact, envelope.window)
        joints[..., wire.MEASURED] = envelope.to_counts(sway(profile, ticks * TICK_S - LAG_S))
        writer.rows(words.tobytes())
    writer.finish({"ended_by": "time"})
    return folder
