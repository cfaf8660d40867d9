"""What one whole tick of the governor costs for 8 joints, beside one update of Ruckig."""

import shutil
import statistics
import time

import numpy as np
import ruckig

from tickguard.firmware_sim.boards.playback import RecordingGovernor, play_on_micropython
from tickguard.firmware_sim.boards.player import load_inputs
from tickguard.hil.benchmarks.motions import swing
from tickguard.hil.benchmarks.result import Result
from tickguard.hil.benchmarks.ruckig_peer import Setting, track
from tickguard.hil.virtual import simulate
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.safety_mcu.core.governor import Governor


def measure(quick: bool) -> Result:
    motion = swing("arm8", 5.0 if quick else 10.0)
    recording = RecordingGovernor(motion.envelope)
    simulate(motion.envelope, motion.source(), start=motion.positions[0], governor=recording)
    ours, peer, micropython = [], [], []
    for _ in range(5 if quick else 15):
        ours.append(tracking_ticks(recording))
        peer.append(track(motion, Setting(25))[1])
        if shutil.which("micropython"):
            micropython.append(play_on_micropython(recording).microseconds / recording.ticks)
    # Each repeat does the same work tick for tick, so a median drops the machine's other work.
    costs, peer_costs = np.median(ours, axis=0), np.median(peer, axis=0)
    return Result(
        ours=float(costs.mean()),
        peer=float(peer_costs.mean()),
        unit="us",
        peer_name=f"Ruckig {ruckig.__version__} update",
        details={
            "joints": len(motion.envelope.joints),
            "ticks": len(costs),
            "p99_us": float(np.percentile(costs, 99)),
            "micropython_us": statistics.median(micropython) if micropython else None,
        },
    )


def tracking_ticks(recording: RecordingGovernor) -> Floats:
    """The µs of each tick in TRACK, with its share of receiving and reporting."""
    governor, word, costs = Governor(recording.words), 0, []
    for _ in range(recording.ticks):
        word = load_inputs(governor.m, governor.inbox, recording.inputs, word)
        began = time.perf_counter_ns()
        governor.tick()
        ended = time.perf_counter_ns()
        if governor.m[wire.STATE] == wire.TRACK:
            costs.append(ended - began)
    return np.array(costs, np.float64) / 1000
