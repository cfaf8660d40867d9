"""How soon the arm changes hands, in real time, beside a stop and a new arming.

The policy swings the pan, and the leader turns the wrist, so each shows in a joint of its own.
"""

from contextlib import closing
from typing import Any

import numpy as np

from tickguard.app_processor.policies import FunctionPolicy, Observation
from tickguard.app_processor.policies.base import commanded
from tickguard.app_processor.runtime.control import Control
from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.app_processor.runtime.sources import PolicySource
from tickguard.app_processor.runtime.supervisor import PolicySupervisor, WarmSource
from tickguard.app_processor.runtime.transport import ProcessTransport
from tickguard.firmware_sim.arm.rig import World
from tickguard.firmware_sim.process import SimulatedGovernor
from tickguard.hil.benchmarks.result import Result
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.envelope import Envelope, load_profile

PAN, ROLL = 0, 4
SPEED = 1.5  # rad/s, of either joint
MOVED = 1e-3  # rad
ROWS, RATE_HZ = 30, 30.0


def measure(quick: bool) -> Result:
    envelope, random = Envelope(load_profile("so101")), np.random.default_rng(0)
    home, ways = envelope.profile.home, np.ones(len(envelope.joints))

    def source(joint: int, rows: int, rate_hz: float) -> PolicySource:
        def act(seen: Observation) -> Floats:
            chunk = np.tile(commanded(seen), (rows, 1))
            chunk[:, joint] += ways[joint] * SPEED * (np.arange(rows) + (rows == 1)) / rate_hz
            return chunk

        ready = PolicySource(FunctionPolicy(act, rate_hz), envelope)
        ready.warm_up(home, 0)
        return ready

    world = World(start=tuple(home.tolist()))
    transport = ProcessTransport("bench", envelope, SimulatedGovernor, world, None, "python")
    loop = HostLoop(envelope, transport, PolicySupervisor.of(source(PAN, ROWS, RATE_HZ)))
    control = Control(loop, WarmSource(source(ROLL, 1, 100.0)))

    def until_moved(joint: int, change: Any) -> float:
        """Ms from the call until a STATE that shows the joint moving has come back."""
        loop.wait(lambda: False, random.uniform(300, 400))
        ways[joint] = np.sign(home[joint] - loop.command[joint]) or 1
        before, began = loop.command[joint], loop.transport.now()
        change()
        loop.wait(lambda: abs(loop.command[joint] - before) > MOVED, 3000)
        return loop.transport.now() - began

    def by_arming() -> None:
        loop.halt(wire.STOP)
        control.take_over()
        loop.arm()

    times: dict[str, list[float]] = {"take_over": [], "hand_back": [], "by_arming": []}
    with closing(loop):
        loop.connect()
        loop.arm()
        for _ in range(5 if quick else 50):
            for name, change in (("take_over", control.take_over), ("by_arming", by_arming)):
                times[name].append(until_moved(ROLL, change))
                times["hand_back"].append(until_moved(PAN, control.hand_back))
        loop.finish()
    figures = {name: {"median": np.median(ms), "most": max(ms)} for name, ms in times.items()}
    return Result(
        ours=float(figures["take_over"]["median"]),
        peer=float(figures["by_arming"]["median"]),
        unit="ms until the command follows the leader",
        peer_name="a stop and an arming",
        details={name: {k: float(v) for k, v in of.items()} for name, of in figures.items()},
    )
