"""How closely the command meets the samples of a recording, beside Ruckig at its best."""

import itertools
import time
from dataclasses import asdict, replace

import numpy as np
import ruckig

from tickguard.hil.benchmarks.motions import ReferenceMotion, teleoperation
from tickguard.hil.benchmarks.result import Result
from tickguard.hil.benchmarks.ruckig_peer import Setting, track
from tickguard.hil.virtual import simulate
from tickguard.protocol.arrays import Floats


def measure(quick: bool) -> Result:
    motion = teleoperation()
    began = time.process_time()
    command = _follow(motion)
    speed = len(command) / 1000 / (time.process_time() - began)
    lags = np.arange(-50, 51) / 10
    both = (True, False)
    if quick:
        settings = itertools.product(range(15, 40, 5), both, [True], [True])
    else:
        settings = itertools.product(range(5, 65, 5), both, both, both)
    errors = {s: _peer_error(motion, s) for s in itertools.starmap(Setting, settings)}
    best = min(errors, key=errors.__getitem__)
    return Result(
        ours=_error(motion, command),
        peer=errors[best],
        unit="mrad RMS",
        peer_name=f"Ruckig {ruckig.__version__}",
        details={
            "data": motion.name,
            "lag_ms": float(min(lags, key=lambda lag: _error(motion, command, lag))),
            "peer_setting": asdict(best),
            "peer_settings_tried": len(errors),
            "overshoot_percent": _overshoot(motion),
            "times_real_time": speed,
        },
    )


def _follow(motion: ReferenceMotion) -> Floats:
    """The command at each tick from the first sample on, through the whole path."""
    outcome = simulate(motion.envelope, motion.source(), start=motion.positions[0])
    return outcome.trace.command[outcome.trace.ticks >= outcome.start_tick]


def _error(motion: ReferenceMotion, command: Floats, lag: float = 0.0) -> float:
    due = np.arange(len(motion.positions)) * 1000 / motion.rate_hz + lag
    met = np.column_stack([np.interp(due, np.arange(len(command)), joint) for joint in command.T])
    return float(np.sqrt(np.mean((met - motion.positions) ** 2)) * 1000)


def _peer_error(motion: ReferenceMotion, setting: Setting) -> float:
    try:
        return _error(motion, track(motion, setting)[0])
    except ruckig.RuckigError:
        return float("inf")


def _overshoot(motion: ReferenceMotion) -> float:
    """The worst of steps and too-fast ramps, from 0.1% to 40% of the range."""
    profile, worst = motion.envelope.profile, 0.0
    middle, span = (profile.lower + profile.upper) / 2, profile.upper - profile.lower
    for size, rows in itertools.product((0.001, 0.02, 0.4), (1, 4)):
        shape = np.clip((np.arange(30) - 10) / rows, 0, 1)[:, None]
        share = (_follow(replace(motion, positions=middle + shape * size * span)) - middle) / span
        worst = max(worst, share.max() / size - 1, -share.min() / size)
    return 100 * worst
