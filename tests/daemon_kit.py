"""A real daemon, with a small arm and a small policy that circles. Its timing is patient."""

import subprocess
import time
from contextlib import contextmanager, suppress

import numpy as np
import psutil
import tomli_w

from tests.app_processor.policies.folders import arm, save_graph, save_manifest
from tests.command import COMMAND
from tickguard import Client, TickguardError
from tickguard._daemon import Daemon
from tickguard.app_processor.daemon.settings import Settings

PATIENT = {"lease_ms": 1500, "heartbeat_ms": 1500, "resume_ms": 60_000, "late_ms": 5000}
PATIENCE_S = 300


def wait(holds):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := holds()):
        assert time.monotonic() < deadline, "it never came"
        time.sleep(0.05)
    return result


def write_robot(folder, link=None, **timing):
    table = arm().model_dump(mode="json", by_alias=True, exclude_unset=True)
    for joint in table["joint"]:
        joint["home"] = 0.5
    path = folder / "robot.toml"
    path.write_text(tomli_w.dumps(table | {"timing": PATIENT | timing, "link": link or {}}))
    return path


def write_policy(folder, speed=1.0, rows=40):
    """It turns the pose about the origin at `speed` rad/s."""
    folder.mkdir()
    angles = speed * np.arange(rows) / 20
    turns = np.array([[np.cos(angles), np.sin(angles)], [-np.sin(angles), np.cos(angles)]])
    save_graph(
        folder / "model.onnx",
        "float[1,1,2] state",
        "flat = MatMul(state, turns) out = Reshape(flat, shape)",
        f"float[1,{rows},2] out",
        turns=turns.transpose(0, 2, 1).reshape(2, -1),
        shape=np.array([1, rows, 2]),
    )
    return save_manifest(folder, kind="direct", horizon=rows, rate_hz=20)


def assemble(robot, **settings):
    """A daemon in this process."""
    return Daemon(Settings(robot=str(robot), **settings))


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


class Running:
    def __init__(self, folder, process):
        self.folder, self.process = folder, process
        self.client, self.out = Client(folder / "s"), folder / "run"

    def until(self, holds):
        """The first status of which this holds."""

        def seen():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            with suppress(TickguardError):
                return holds(status := self.client.status()) and status
            return None

        return wait(seen)

    def moving(self):
        """Arm, whatever has gone before, and wait for motion."""
        self.until(lambda s: s["armed"] or self.client.arm(acknowledge=True))
        start = self.until(lambda s: s["state"] == "TRACK")["joints"]
        return self.until(lambda s: s["state"] == "TRACK" and moved(start, s["joints"]) > 0.02)

    def stays_still(self, ticks=300):
        first = self.until(lambda s: s["state"] in ("HOLD", "FAULT", "DISARMED"))
        last = self.until(lambda s: s["tick"] >= first["tick"] + ticks)
        assert (last["arming"], last["armed"]) == (first["arming"], False)
        assert not last["torque"] or moved(first["joints"], last["joints"]) == 0
        return last


def moved(before, after):
    return max(abs(before[name]["command"] - after[name]["command"]) for name in before)


@contextmanager
def running(folder, *flags, **options):
    """The small arm, simulated, and the circling policy, unless `flags` give others."""
    flags = [str(flag) for flag in (*flags, "--socket", folder / "s", "--out", folder / "run")]
    if "--robot" not in flags:
        flags += ["--robot", write_robot(folder)]
    if "--policy" not in flags:
        flags += ["--policy", write_policy(folder / "circle")]
    if not {"--sim", "--port", "--drive"} & set(flags):
        flags += ["--sim"]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen([*COMMAND, "daemon", *flags], stderr=log, **options) as process,
    ):
        try:
            daemon = Running(folder, process)
            daemon.until(lambda _: True)
            yield daemon
        finally:
            process.terminate()
    assert "Traceback" not in (folder / "log").read_text()
