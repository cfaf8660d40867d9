"""What the soak works on: a simulated governor, a cable, and a daemon as users start it."""

import os
import sys
import time
import tty
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tickguard.app_processor.daemon.client import Client, Status
from tickguard.app_processor.runtime.transport import start_governor
from tickguard.firmware_sim.arm.rig import World
from tickguard.firmware_sim.process import SimulatedGovernor
from tickguard.hil.soak import cable
from tickguard.hil.soak.witness import now_ms
from tickguard.protocol.child import Process
from tickguard.protocol.errors import TickguardError
from tickguard.protocol.robot.profile import Profile

PATIENCE_S = 600.0  # a loaded machine may take long to start a process
POLL_S = 0.05
BEGAN = ".began"


class TimedGovernor(SimulatedGovernor):
    """It notes beside its record when its first tick is due, by the witnesses' clock."""

    def __init__(self, line: int, profile: Profile, world: World, rows: Path) -> None:
        super().__init__(line, profile, world, rows)
        self._note = rows.with_suffix(BEGAN).open("w")

    def run(self) -> None:
        print(now_ms() + 1, file=self._note, flush=True)
        super().run()


class SoakRig:
    """The daemon records on `disk`. Each governor keeps its own record of every tick elsewhere."""

    def __init__(self, profile: Profile, folder: Path, disk: Path, budget_mb: float) -> None:
        self.profile, self.folder, self.disk = profile, folder, disk
        self.port, self.record = folder / "ttyARM", disk / "run"
        self.client = Client(folder / "control.sock")
        self.armings_asked: dict[Path, set[int]] = {}
        """For each governor, the numbers of the armings that were asked of it."""
        self._budget_mb = budget_mb
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)

    def start_governor(self) -> None:
        rows = self.folder / f"ticks-{len(self.armings_asked)}.bin"
        self._asked = self.armings_asked[rows] = set()
        world = World(start=tuple(self.profile.home.tolist()))
        arguments = self._master, self.profile, world, rows
        self.governor, self.granted = start_governor("the governor", TimedGovernor, *arguments)

    def plug(self) -> None:
        command = [sys.executable, "-IS", cable.__file__, str(self._slave), str(self.port)]
        self._cable = Process("the cable", command, descriptors=[self._slave])
        wait(self.port.exists, "the port to appear")

    def unplug(self) -> None:
        self.port.unlink(missing_ok=True)
        self._cable.close(grace_s=0)

    def start_daemon(self) -> None:
        flags = {"robot": self.profile.name, "policy": "demo", "port": self.port}
        flags |= {"socket": self.client.socket, "out": self.record}
        flags |= {"disk-budget-mb": self._budget_mb}
        command = [sys.executable, "-Pm", "tickguard", "daemon", "--view", "--append"]
        command += [f"--{name}={value}" for name, value in flags.items()]
        with (self.folder / "daemon.log").open("ab") as log:
            self.daemon = Process("the daemon", command, log=log)
        self.until(lambda status: status["pid"] == self.daemon.pid, "the daemon to start")

    def until(self, holds: Callable[[Status], object], what: str) -> Status:
        def has_come() -> bool:
            if (code := self.daemon.wait()) is not None:
                raise TickguardError(f"the daemon ended with {code} while waiting for {what}")
            with suppress(TickguardError):
                self._seen = self.client.status()
                return bool(holds(self._seen))
            return False

        wait(has_come, what)
        return self._seen

    def move(self) -> None:
        """Arm if need be, as an operator would, and return once the arm follows its policy."""

        def is_moving(status: Status) -> bool:
            known = status["state"] != "DISCONNECTED" and status["policy"]["state"] == "ready"
            if known and not status["armed"]:
                self._asked.add(status["arming"] + 1)
                self.client.arm(acknowledge=True)
            return bool(status["armed"] and status["state"] == "TRACK")

        self.until(is_moving, "the arm to move")

    def close(self) -> None:
        """End whatever has been started."""
        with suppress(AttributeError):
            self.daemon.close(PATIENCE_S)
        with suppress(AttributeError):
            self.governor.close()
        with suppress(AttributeError):
            self.unplug()
        os.close(self._master)
        os.close(self._slave)


def wait(holds: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not holds():
        if time.monotonic() > deadline:
            raise TickguardError(f"waited {PATIENCE_S:g} s for {what}")
        time.sleep(POLL_S)
