"""Writing a dataset with two cameras at 640 by 480: `export --lerobot` beside LeRobot's own writer.

Ours has to decode the run's video first. LeRobot is handed its frames from memory.
"""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import tickguard
from tickguard.app_processor.cameras.video import VideoWriter
from tickguard.app_processor.record import RECORD
from tickguard.hil.benchmarks.counting import numbered
from tickguard.hil.benchmarks.lerobot import ask_peer
from tickguard.hil.benchmarks.result import Result

CAMERAS, SIZE, RATE_HZ = ("top", "wrist"), (640, 480), 30


def measure(quick: bool) -> Result:
    episodes, seconds = (2, 2) if quick else (3, 10)
    with tempfile.TemporaryDirectory() as name:
        folder, costs = Path(name), []
        run = demonstrate(folder / "run", episodes, seconds)
        rows = sum(len(episode.tick) for episode in run.episodes())
        for _ in range(3):
            shutil.rmtree(folder / "ours", ignore_errors=True)
            with costing(folder / "ours", rows) as cost:
                run.export_lerobot(folder / "ours")
            costs.append(cost)
        peers = ask_peer(__name__, folder, str(episodes), str(rows // episodes))
    ours = min(costs, key=lambda cost: cost["ms_per_row"])
    fastest = min(peers, key=lambda way: peers[way]["ms_per_row"])
    return Result(
        ours=ours["ms_per_row"],
        peer=peers[fastest]["ms_per_row"],
        unit="ms a row",
        peer_name=f"LeRobot, {fastest}",
        details={"export": ours, "peers": peers, "rows": rows},
    )


@contextmanager
def costing(dataset: Path, rows: int) -> Iterator[dict[str, float]]:
    """Filled in at the end. CPU time includes that of child processes."""
    cost: dict[str, float] = {}
    began, used = time.perf_counter(), sum(os.times()[:4])
    yield cost
    cost["ms_per_row"] = 1000 * (time.perf_counter() - began) / rows
    cost["cpu_ms_per_row"] = 1000 * (sum(os.times()[:4]) - used) / rows
    cost["kb_per_row"] = sum(file.stat().st_size for file in dataset.rglob("*.mp4")) / 1000 / rows


def demonstrate(folder: Path, episodes: int, seconds: float) -> "tickguard.Run":
    with tickguard.Arm("so101", virtual_time=True, out=folder) as arm:
        for _ in range(episodes):
            arm.mark("start")
            for _ in range(round(seconds * RATE_HZ)):
                arm.send_action(arm.profile.home + 0.1 * np.sin(arm.get_observation().time))
                arm.pace(RATE_HZ)
            arm.mark("success")
    writer = VideoWriter(folder / RECORD)
    for number in range(arm.run.summary["last_tick"] * RATE_HZ // 1000):
        for camera in CAMERAS:
            writer.add(camera, round(number * 1000 / RATE_HZ), numbered(number, *SIZE), 0)
    writer.close()
    return arm.run
