"""What the test bench adds to an assembly: a simulated arm, its cameras, and injected faults."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tickguard.app_processor.cameras import Cameras, Feed
from tickguard.app_processor.cameras.spec import Spec, parse_source
from tickguard.app_processor.daemon.commands import Commands
from tickguard.app_processor.policies.loading import DEMOS
from tickguard.app_processor.runtime.events import Recorder
from tickguard.app_processor.runtime.loop import HostLoop, start_delay
from tickguard.app_processor.runtime.transport import ProcessTransport, SerialTransport, Transport
from tickguard.firmware_sim.arm.rig import Rig, World
from tickguard.firmware_sim.process import SimulatedGovernor
from tickguard.hil import box, conditions
from tickguard.hil.board.transports import BenchBuild, open_bench_build
from tickguard.hil.faults.cameras import spoil
from tickguard.hil.faults.fault import parse_fault, plant_faults
from tickguard.hil.faults.injector import FaultInjector
from tickguard.hil.faults.on_demand import offer_faults
from tickguard.hil.simulation import (
    LockstepTransport,
    check_governor,
    open_lockstep,
    simulate_camera,
)
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import Envelope

if TYPE_CHECKING:
    from tickguard._assembly import Setup
    from tickguard.hil.scenes import Scene

__all__ = ["Bench", "simulate_camera"]


class Bench:
    """The `demo` policy gets its pillar, on a robot that has geometry of its own.

    The box task's policy gets its box.
    """

    def __init__(self, setup: "Setup", envelope: Envelope) -> None:
        self._setup, self._envelope = setup, envelope
        self._model = Path(setup.model) if setup.model else None
        self._drawn = conditions.Drawn()
        self.choose_scene(None, [setup.policy])
        texts = [setup.faults] if isinstance(setup.faults, str) else setup.faults
        self.faults = tuple(map(parse_fault, texts))
        self._check()

    def choose_scene(self, name: str | None, policies: Sequence[object]) -> "Scene | None":
        profile = self._envelope.profile
        demo = any(isinstance(each, str) and each.lower() in DEMOS for each in policies)
        self._scene = "pillar" if demo and profile.has_geometry and not self._model else None
        if name is None:
            return None
        from tickguard.hil.scenes import find_scene

        self._scene = (scene := find_scene(name, profile)).world
        return scene

    def read_conditions(self, given: Mapping[str, object] | str) -> conditions.Ranges:
        setup, profile = self._setup, self._envelope.profile
        weighs = not setup.ideal and bool(
            self._model or (profile.has_geometry and profile.has_dynamics)
        )
        sources = (each for each in (setup.cameras or {}).values() if isinstance(each, str))
        sees = any(parse_source(source).kind == "sim" for source in sources)
        return conditions.read_ranges(given, profile, weighs, sees)

    def draw_conditions(
        self, ranges: conditions.Ranges, way: Floats, rng: np.random.Generator
    ) -> dict[str, float]:
        """They act on the cameras and the loops that are opened from now on."""
        self._drawn = conditions.draw(ranges, self._envelope, way, rng)
        return self._drawn.values

    def camera(self, spec: Spec) -> Feed:
        profile, scene = self._envelope.profile, self._drawn.scene(self._scene)
        props = box.Visit().at if self._setup.policy == box.POLICY else None
        return simulate_camera(spec, profile, self._model, scene, self._setup.seed, props)

    def open_transport(
        self, start: Floats | None, latency_ms: float, recorder: Recorder, rows: Path | None
    ) -> Transport:
        setup, envelope = self._setup, self._envelope
        world = World(
            start=tuple((envelope.profile.home if start is None else start).tolist()),
            model=self._model,
            scene=self._scene,
            ideal=setup.ideal,
            faults=plant_faults(self.faults, start_delay(envelope, latency_ms)),
        )
        world = self._drawn.alter(world, envelope.profile)
        if setup.virtual_time:
            arm = Rig(envelope, world)
            governor = open_lockstep(setup.governor, envelope)
            return LockstepTransport(envelope, governor, arm, recorder.rows)
        if setup.port is None:
            arguments = world, rows, setup.governor
            return ProcessTransport(Transport.name, envelope, SimulatedGovernor, *arguments)
        if setup.plant or any(fault.where in ("robot", "board") for fault in self.faults):
            return open_bench_build(setup.port, setup.plant, envelope, world, rows)
        return SerialTransport(setup.port, envelope.profile)

    def inject_faults(self, loop: HostLoop, cameras: Cameras) -> None:
        self._drawn.delay_policy(loop)
        if self.faults:
            board = loop.transport if isinstance(loop.transport, BenchBuild) else None
            spoil(cameras, FaultInjector(loop, self.faults, robot=board).active)

    def offer_faults(self, loop: HostLoop, commands: Commands) -> None:
        offer_faults(loop, commands)

    def _check(self) -> None:
        setup = self._setup
        check_governor(setup.governor)
        if setup.governor == "rp2040-emulator" and not setup.virtual_time:
            raise InputError(
                "--governor rp2040-emulator: it cannot keep real time; add --virtual-time"
            )
        for fault in self.faults:
            flag = f"--fault {fault.kind}"
            if fault.where == "board" and setup.port is None:
                raise InputError(f"{flag}: it is for a board's bench build, and needs --port")
            setup.refuse_on_real_arm(flag, fault.where == "robot" and setup.drives)
            setup.refuse_on_real_arm(flag, fault.kind == "feedback" and not setup.plant)
            if (fault.kind == "freeze" or fault.where == "camera") and not setup.cameras:
                raise InputError(f"{flag}: the run has no camera to {fault.kind}")
            if fault.kind == "crash" and not (
                setup.policy and isinstance(setup.policy, str | Path)
            ):
                raise InputError(f"{flag}: only a policy from a folder or a URL has a process")
