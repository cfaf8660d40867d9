"""What keeping two cameras' video costs a run in real time: frames, lateness and CPU time."""

import os
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import tickguard
from tickguard.app_processor.record import open_run
from tickguard.app_processor.record.footage import Footage, read_footage
from tickguard.hil.benchmarks.counting import CountingCamera, number_of
from tickguard.hil.benchmarks.result import Result
from tickguard.protocol import wire

CAMERAS = ("top", "wrist")
MEDIANS = ("tick_p99_us", "host_gap_p99_ms", "policy_p50_ms", "cpu_percent")


def measure(quick: bool) -> Result:
    """Runs with and without video take turns. Both read the cameras, and show them to a policy."""
    seconds, repeats = (4, 2) if quick else (20, 4)
    runs: dict[bool, list[dict[str, Any]]] = {True: [], False: []}
    for video in (True, False) * repeats:
        with tempfile.TemporaryDirectory() as folder:
            runs[video].append(_run(Path(folder), seconds, video))
    ours, peer = (
        {key: statistics.median(run[key] for run in runs[video]) for key in MEDIANS}
        for video in (True, False)
    )
    totals = {key: sum(run[key] for run in runs[True]) for key in ("frames", "lost", "skipped")}
    stops = {video: [cause for run in runs[video] for cause in run["stops"]] for video in runs}
    return Result(
        ours=ours["tick_p99_us"],
        peer=peer["tick_p99_us"],
        unit="us p99 lateness",
        peer_name="the same run with --no-video",
        details=totals
        | {"with_video": ours, "without": peer, "seconds_each": seconds, "repeats": repeats}
        | {"mb_per_minute": statistics.median(run["bytes"] for run in runs[True]) * 6e-5 / seconds}
        | {"stops": stops[True], "stops_without": stops[False]},
    )


def _run(folder: Path, seconds: int, video: bool) -> dict[str, Any]:
    profile = tickguard.load_profile("so101")

    def sway(seen: tickguard.Observation) -> Any:
        times = seen.time + np.arange(24) / 30
        return profile.home + 0.1 * (1 - np.cos(2 * times))[:, None] * np.eye(len(profile.home))[0]

    cameras = {name: CountingCamera() for name in CAMERAS}
    policy, began, used = tickguard.FunctionPolicy(sway, 30), time.monotonic(), sum(os.times()[:4])
    run = tickguard.run(profile, policy, seconds=seconds, cameras=cameras, video=video, out=folder)
    share = (sum(os.times()[:4]) - used) / (time.monotonic() - began)
    trace = open_run(folder).trace()
    trace = trace[trace.word(wire.STATE) == wire.TRACK]
    heard = trace.ticks[1:][np.diff(trace.word(wire.HEARD)) != 0]  # a late host widens their gaps
    footage = read_footage([(folder, 0, 0)]).values()
    return {
        "tick_p99_us": run.summary["lateness_us"]["p99"],
        "host_gap_p99_ms": float(np.percentile(np.diff(heard), 99)),
        "policy_p50_ms": run.summary["proposals"]["latency_ms"]["p50"],
        "cpu_percent": 100 * share,
        "frames": sum(len(each.ticks) for each in footage),
        "lost": sum(each["lost"] for each in run.summary["video"].values()),
        "skipped": sum(map(_skipped, footage)),
        "bytes": sum(file.stat().st_size for file in folder.glob("*.mp4")),
        "stops": run.summary["stop_causes"],
    }


def _skipped(footage: Footage) -> int:
    """By the numbers in the pictures themselves, whatever the recorder has counted."""
    frames = footage.decode(np.arange(len(footage.ticks)))
    numbers = [number_of(frame.to_ndarray(format="rgb24")) for frame in frames]
    return numbers[-1] + 1 - numbers[0] - len(set(numbers))
