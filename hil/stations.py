"""Stations: whatever is at the far end of the line, and the clock that goes with it."""

import json
import os
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Sequence
from pathlib import Path

from tickguard.app_processor.motion.grid import bytes_per_tick
from tickguard.firmware_sim.arm.rig import Rig, World
from tickguard.firmware_sim.lockstep import Lockstep
from tickguard.firmware_sim.process import ORDERS, Orders
from tickguard.protocol import wire
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.line import SerialLine
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.profile import Profile

HOST_PERIOD = 2  # ticks between two turns of the host's loop, when nothing wakes it
BLOCK_WORDS = 8192


class Station(ABC):
    name = "a simulated governor"
    virtual = False
    records_ticks = False
    """Whether it records every tick by itself. If not, the host records its STATE messages."""
    granted: tuple[str, ...] = ()
    """What the operating system gave a governor that this station started."""

    def now(self) -> float:
        """The host's clock, in ms."""
        return time.monotonic() * 1000

    @abstractmethod
    def exchange(self, data: bytes) -> bytes:
        """Send `data`, let a tick or two pass, and return what has arrived."""

    @abstractmethod
    def close(self) -> None: ...


class VirtualStation(Station):
    """A governor and a rig in lockstep with the host, over a line as slow as the real one."""

    virtual = True
    records_ticks = True

    def __init__(
        self, envelope: Envelope, governor: Lockstep, rig: Rig, rows: Callable[[bytes], None]
    ) -> None:
        self.governor, self.rig = governor, rig
        self._record = rows
        self._rows = array("I")
        self._pace = bytes_per_tick(envelope.profile)
        self._up, self._down = bytearray(), bytearray()
        self._ticks = 0

    def now(self) -> float:
        return self._ticks

    def exchange(self, data: bytes) -> bytes:
        up, down, rig = self._up, self._down, self.rig
        up += data
        arrived = b""
        for _ in range(HOST_PERIOD):
            self._ticks += 1
            room = int(self._ticks * self._pace) - int((self._ticks - 1) * self._pace)
            sent, row = self.governor.step(bytes(up[:room]), rig.measure(), rig.estop)
            del up[:room]
            commands = row[wire.STATUS_WORDS + wire.COMMAND :: wire.JOINT_WORDS]
            rig.advance(commands, row[wire.POWER], row[wire.ARMING])
            self._rows.extend(row)
            if sent or down:
                down += sent
                arrived += down[:room]
                del down[:room]
        if len(self._rows) >= BLOCK_WORDS:
            self._flush()
        return arrived

    def close(self) -> None:
        self._flush()
        self.governor.close()

    def _flush(self) -> None:
        self._record(self._rows.tobytes())
        del self._rows[:]


class PortStation(Station):
    """A governor that someone else started, on a board or another computer."""

    def __init__(self, url: str, profile: Profile) -> None:
        self.name = url
        self.line = SerialLine(url, profile.link.baud)

    def exchange(self, data: bytes) -> bytes:
        self.line.write(data)
        self.line.wait(HOST_PERIOD / 1000)
        return self.line.read()

    def close(self) -> None:
        self.line.close()


class ProcessStation(PortStation):
    """A simulated robot under a governor, in a process of its own behind a pty."""

    records_ticks = True

    def __init__(
        self, profile: Profile, world: World, rows: Path | None, governor: str = "python"
    ) -> None:
        master, slave = os.openpty()
        super().__init__(os.ttyname(slave), profile)
        self.name = "a simulated governor"
        os.close(slave)
        orders = Orders(
            profile=profile, world=world, descriptor=master, governor=governor, rows=rows
        )
        try:
            self._simulation = Simulation(orders, [master])
        except BaseException:
            super().close()
            raise
        finally:
            os.close(master)
        self.process, self.granted = self._simulation.process, self._simulation.granted

    def close(self) -> None:
        self._simulation.close()
        super().close()


class GovernorProcess:
    """A module that reads its orders from standard input, and answers with one line of JSON."""

    def __init__(self, module: str, orders: bytes, descriptors: Sequence[int]) -> None:
        # Its own session keeps Ctrl-C from it: the host has to see it brake first.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=descriptors,
            start_new_session=True,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        try:
            self._greet(orders)
        except BaseException:
            self.close()
            raise

    def _greet(self, orders: bytes) -> None:
        assert self.process.stdin
        assert self.process.stdout
        with self.process.stdin, self.process.stdout:
            self.process.stdin.write(orders)
            self.process.stdin.close()
            reply = json.loads(self.process.stdout.readline() or "{}")
        if "error" in reply:
            raise InputError(reply["error"])
        if "granted" not in reply:
            raise TickguardError("the governor's process ended before its first tick")
        self.granted = tuple(reply["granted"])
        self.warnings: list[str] = reply.get("warnings", [])

    def close(self) -> None:
        self.process.terminate()  # it brakes, if it has to, and then ends
        self.process.wait()


class Simulation(GovernorProcess):
    """A running `firmware_sim.process`."""

    def __init__(self, orders: Orders, descriptors: Sequence[int] = ()) -> None:
        text = ORDERS.dump_json(orders, by_alias=True, exclude_none=True)
        super().__init__("tickguard.firmware_sim.process", text, descriptors)
