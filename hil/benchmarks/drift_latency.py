"""What the online monitors add to the time that a chunk takes to be proposed.

The shipped policy is called in real time, with a camera, on inputs from a simulated run. Blocks of
calls with and without the monitors alternate. One episode ends, and is saved, in each block.
"""

import contextlib
import tempfile
import time
from pathlib import Path

import numpy as np

from tickguard.app_processor.budget.pacing import ASK_EVERY_MS
from tickguard.app_processor.cameras import Cameras, Feed, Moment, View
from tickguard.app_processor.monitors.online import OnlineMonitor
from tickguard.app_processor.policies import load_policy
from tickguard.app_processor.runtime.sources import MotionRequest, PolicySource
from tickguard.hil.virtual import simulate
from tickguard.protocol.robot.envelope import Envelope, load_profile

BLOCK = 20  # chunks
REFERENCE = 20


class StillFeed(Feed):
    label = "a still picture"

    def __init__(self) -> None:
        self._frames = np.random.default_rng(0).integers(0, 256, (1, 480, 640, 3), np.uint8)

    def view(self, moment: Moment) -> View:
        return View(self._frames, moment.tick)


def added_latency(rounds: int) -> dict[str, float]:
    envelope = Envelope(load_profile("so101"))
    policy, situations = load_policy("demo", envelope.profile), []
    plain, monitored = (
        PolicySource(policy, envelope, "", Cameras({"top": StillFeed()})) for _ in "ab"
    )
    plain.observers.append(lambda request, *_: situations.append(request))
    simulate(envelope, plain, seconds=1.5)
    plain.observers.clear()
    block = [situations[n % len(situations)] for n in range(BLOCK)]
    without, beside = [], []
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "drift.toml")
        settings.write_text(f"reference = {REFERENCE}\n")
        with contextlib.closing(OnlineMonitor(settings)) as monitor:
            monitor.attach(monitored)
            for _ in range(REFERENCE):
                for request in block[-3:]:
                    monitored.propose(request)
                monitor.mark("end")
            monitor.start()
            for _ in range(rounds):
                monitor.catch_up()
                without += _time(plain, block)
                monitor.mark("end")
                beside += _time(monitored, block)
    gaps = np.reshape(np.subtract(beside, without), (rounds, -1)).mean(axis=1) / np.mean(without)
    return {
        "chunks": len(beside),
        "episodes_monitored": monitor.status["episodes"],
        "median_ms": round(float(np.median(without)), 3),
        "median_added_percent": round(100 * float(np.median(beside) / np.median(without) - 1), 1),
        "mean_added_percent": round(100 * float(gaps.mean()), 1),
        "standard_error_of_that": round(100 * float(gaps.std(ddof=1) / rounds**0.5), 1),
    }


def _time(source: PolicySource, situations: list[MotionRequest]) -> list[float]:
    times = []
    for request in situations:
        time.sleep(ASK_EVERY_MS / 1000)
        began = time.perf_counter()
        source.propose(request)
        times.append(1000 * (time.perf_counter() - began))
    return times
