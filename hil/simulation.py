"""A simulated governor and arm at the far end of a host's line, and the cameras that see them."""

import warnings
from array import array
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from tickguard.app_processor.cameras import Feed, Moment, View
from tickguard.app_processor.cameras.spec import Spec
from tickguard.app_processor.cameras.taps import SampledTap
from tickguard.app_processor.motion.grid import bytes_per_tick
from tickguard.app_processor.runtime.transport import HOST_PERIOD, Transport
from tickguard.firmware_sim.boards.firmware import RUNTIMES, FirmwareLockstep
from tickguard.firmware_sim.lockstep import CompiledLockstep, Lockstep
from tickguard.protocol import wire
from tickguard.protocol.errors import InputError, suggest
from tickguard.protocol.robot.barriers import Barrier
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.profile import Profile

FILMED_HZ = 30.0  # of a simulated camera in a run's video
GOVERNORS = ("python", *RUNTIMES)
COMMANDS = slice(wire.STATUS_WORDS + wire.COMMAND, None, wire.JOINT_WORDS)
BLOCK_WORDS = 8192


class Arm(Protocol):
    """A simulated arm in the governor's counts, as `firmware_sim.arm.rig.Rig` is."""

    @property
    def estop(self) -> bool: ...
    @property
    def reading(self) -> int: ...
    def measure(self) -> Sequence[int] | None: ...
    def advance(self, commands: Sequence[int], powered: int, arming: int) -> None: ...


class LockstepTransport(Transport):
    """A governor and an arm that tick with the host, over a line as slow as the real one.

    `rows` is given the trace in blocks.
    """

    virtual = True
    records_ticks = True

    def __init__(
        self,
        envelope: Envelope,
        governor: Lockstep,
        arm: Arm,
        rows: Callable[[bytes], object] = lambda _: None,
    ) -> None:
        self.governor, self.arm = governor, arm
        self._record, self._rows = rows, array("I")
        self._pace = bytes_per_tick(envelope.profile)
        self._up, self._down = bytearray(), bytearray()
        self._now = self._ticks = 0

    def now(self) -> float:
        return self._now

    def exchange(self, data: bytes) -> bytes:
        self._up += data
        arrived = b""
        for _ in range(HOST_PERIOD):
            self._now += 1
            self._tick()
            if self._down:
                arrived += self._carry(self._down, self._now - 1, self._now)
        if len(self._rows) >= BLOCK_WORDS:
            self._flush()
        return arrived

    def close(self) -> None:
        self._flush()
        self.governor.close()

    def _tick(self) -> None:
        self._ticks += 1
        arm = self.arm
        received = self._carry(self._up, self._ticks - 1, self._ticks) if self._up else b""
        self.governor.reading = arm.reading
        sent, row = self.governor.step(received, arm.measure(), arm.estop)
        arm.advance(row[COMMANDS], row[wire.POWER], row[wire.ARMING])
        self._down += sent
        self._note(received, sent, row)

    def _note(self, received: bytes, sent: bytes, row: Sequence[int]) -> None:
        self._rows.extend(row)

    def _carry(self, waiting: bytearray, begin: int, end: int) -> bytes:
        """Take the bytes that the line carries between two times."""
        room = int(end * self._pace) - int(begin * self._pace)
        data = bytes(waiting[:room])
        del waiting[:room]
        return data

    def _flush(self) -> None:
        self._record(self._rows.tobytes())
        del self._rows[:]


def check_governor(governor: str) -> None:
    if governor not in GOVERNORS:
        raise InputError(f"--governor {governor}: {suggest(governor, GOVERNORS)}")


def open_lockstep(governor: str, envelope: Envelope, first_tick: int = 0) -> Lockstep:
    if governor in RUNTIMES:
        return FirmwareLockstep(governor, envelope, first_tick)
    return CompiledLockstep(envelope, first_tick)


def simulate_camera(
    spec: Spec,
    profile: Profile,
    model: Path | None,
    scene: str | None,
    seed: int = 0,
    props: Callable[[float], Sequence[Barrier]] | None = None,
) -> Feed:
    if spec.kind == "sim":
        return SimulatedFeed(spec, profile, model, scene)
    from tickguard.hil.depth import SimulatedDepth

    feed = SimulatedDepth(spec, profile, model, scene, seed)
    feed.props = props or feed.props
    return feed


class SimulatedFeed(Feed):
    """The simulated robot at its measured poses. It is as fresh as they are, even when still."""

    def __init__(self, spec: Spec, profile: Profile, model: Path | None, scene: str | None) -> None:
        from tickguard.firmware_sim.arm.render import SIZE, Renderer

        self.label = f"simulated {spec.target or 'view'}"
        self._period = 1000 / (spec.options.fps or FILMED_HZ)
        self._renderer = Renderer(profile, spec.target, spec.options.size or SIZE, model, scene)
        if self._renderer.loose:
            warnings.warn(
                f"{model}: a simulated camera shows the profile's joints moving; the model's "
                f"{self._renderer.loose} other joints are drawn where they start",
                stacklevel=2,
            )

    def view(self, moment: Moment) -> View:
        return View(np.stack([self._renderer.draw(pose) for pose in moment.poses]), moment.tick)

    def tap(self) -> SampledTap:
        return SampledTap(self.view, self._period)

    def close(self) -> None:
        self._renderer.close()
