"""The whole loop of a Pico's firmware, in microseconds of an emulated RP2040 at 125 MHz.

The emulator counts the cycles from one feed of the watchdog to the next, less those asleep, so
interrupts are included. It ignores misses of the flash cache. The drive is the servo model.
"""

import contextlib
import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from tickguard.app_processor.motion.grid import bytes_per_tick
from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.app_processor.runtime.sources import Source
from tickguard.app_processor.runtime.transport import HOST_PERIOD
from tickguard.firmware_sim.arm.rig import Rig, World
from tickguard.firmware_sim.boards.emulator.process import require_installed, running_pico
from tickguard.firmware_sim.boards.machine import CONSOLE, Machine
from tickguard.firmware_sim.boards.plant_line import PlantBridge
from tickguard.firmware_sim.servos.bus import simulated_bus
from tickguard.hil.benchmarks.result import Result
from tickguard.hil.board.selftest import PERIOD_US, exercise, swing
from tickguard.hil.board.transports import MachineTransport
from tickguard.protocol import codes, wire
from tickguard.protocol.errors import TickguardError
from tickguard.protocol.frames import Frame
from tickguard.protocol.robot.drives import BUSES
from tickguard.protocol.robot.envelope import Envelope, load_profile
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.wiring import Wiring
from tickguard.safety_mcu.firmware.build import Firmware


@dataclass(frozen=True)
class TickCost:
    """Of the ticks in which the arm moved."""

    ticks: int
    mean_us: float
    worst_us: float


def time_motion(
    envelope: Envelope,
    source: Source,
    seconds: float | None = None,
    drive: str | tuple[Wiring, ...] = "model",
    host_filter: bool = True,
) -> TickCost:
    """Run any source from the profile's home, whether or not a Pico could keep up with it.

    `drive` is a `Firmware`'s. A plant and the servos of a bus are simulated.
    """
    source.warm_up(envelope.profile.home, 0)
    moving: list[float] = []
    with running_pico(Firmware(envelope, drive=drive, checked=False)) as pico:
        transport = MachineTransport(pico)
        if drive == "plant":
            rig = Rig(envelope, World(start=tuple(envelope.profile.home), massless=True))
            transport.arm = PlantBridge(rig, len(envelope.joints), lambda row: None).exchange
        for wiring in () if isinstance(drive, str) else drive:
            if wiring.kind in BUSES:
                transport.arm = _servos(wiring, envelope, pico)

        def watch(loop: HostLoop) -> None:
            if loop.link.state and loop.state[wire.STATE] in (wire.TRACK, wire.BRAKE):
                moving.extend(pico.busy_us)
            pico.busy_us.clear()

        last = exercise(transport, envelope, source, watch, seconds, host_filter)
        _check_alive(pico)
    if not moving or codes.latches(last[wire.CAUSE]):
        cause = codes.CAUSES[last[wire.CAUSE]]
        raise TickguardError(f"the arm stopped after {len(moving)} ticks of motion: {cause}")
    return TickCost(len(moving), round(float(np.mean(moving)), 1), round(max(moving), 1))


def _servos(wiring: Wiring, envelope: Envelope, pico: Machine) -> Callable[[bytes], bytes]:
    bus = simulated_bus(wiring, envelope.profile.home.tolist())
    return lambda data: bus.feed(data, pico.now_us / 1000)


def _check_alive(pico: Machine) -> None:
    if pico.resets or pico.received[CONSOLE]:  # as when the locked heap refuses an allocation
        raise TickguardError(f"the firmware failed: {pico.take(CONSOLE).decode()}")


def arm_with(joints: int) -> Envelope:
    """`arm8`, or its joints over again. It tolerates a flood, which would otherwise stop it."""
    arm = load_profile("arm8").model_dump(by_alias=True)
    chosen = itertools.islice(itertools.cycle(arm["joint"]), joints)
    arm["joint"] = [joint | {"name": f"j{n}", "parent": None} for n, joint in enumerate(chosen)]
    arm["link"]["max_bad_frames"] = 1000
    return Envelope(Profile.model_validate(arm | {"point": []}))


class FloodedStation(MachineTransport):
    """Fills the line's idle time with `garbage`: `random` bytes, or `frames` with a bad CRC."""

    def __init__(self, machine: Machine, envelope: Envelope) -> None:
        super().__init__(machine)
        self.garbage = ""
        self._room = 0.0
        self._pace = bytes_per_tick(envelope.profile) * HOST_PERIOD
        self._random = np.random.default_rng(0)

    def exchange(self, data: bytes) -> bytes:
        self._room = min(self._room + self._pace, 2 * self._pace) - len(data)
        if self.garbage and self._room > 2 * wire.MIN_FRAME_BYTES:
            noise = self._random.bytes(int(self._room))
            if self.garbage == "frames":
                noise = Frame(wire.CHUNK, 0, 1, noise[20:]).encode()[:-2] + b"\0"
            data += noise
            self._room -= len(noise)
        return super().exchange(data)


def time_ticks(joints: int, loads: dict[str, int]) -> dict[str, dict[str, Any]]:
    """One run with each load in turn, for so many ticks: `chunks` alone, or with garbage."""
    envelope = arm_with(joints)
    pico = running_pico(Firmware(envelope, checked=False))
    transport = FloodedStation(pico, envelope)
    marks: list[tuple[int, int]] = []  # where each load starts: ticks timed, and chunks admitted
    names, ends = [*loads, "chunks"], [0, *itertools.accumulate(loads.values())]

    def watch(loop: HostLoop) -> None:
        if not loop.link.state or len(marks) == len(ends):
            return
        state = loop.state
        if marks and state[wire.STATE] != wire.TRACK:
            raise TickguardError(f"bench board: the arm stopped, for cause {state[wire.CAUSE]}")
        timed = len(pico.busy_us) - marks[0][0] if marks else 0
        if state[wire.STATE] == wire.TRACK and timed >= ends[len(marks)]:
            transport.garbage = names[len(marks)].replace("chunks", "")
            marks.append((len(pico.busy_us), state[wire.ADMITTED]))
        if len(marks) == len(ends):
            loop.interrupt()

    with contextlib.closing(transport):
        exercise(transport, envelope, swing(envelope, ends[-1] / 1000 + 1), watch)
        _check_alive(pico)
    return {
        name: {
            "ticks": last - first,
            "mean_us": round(float(np.mean(pico.busy_us[first:last])), 1),
            "worst_us": round(max(pico.busy_us[first:last]), 1),
            "chunks_per_s": round((after - before) * 1000 / (last - first), 1),
        }
        for name, ((first, before), (last, after)) in zip(
            loads, itertools.pairwise(marks), strict=True
        )
    }


def measure(quick: bool) -> Result:
    require_installed()
    others = 1000 if quick else 10_000
    plans = {
        8: {"chunks": 10_000, "random": others, "frames": others},
        14: {"chunks": others, "random": others},
    }
    with ThreadPoolExecutor() as pool:
        eight, fourteen = pool.map(time_ticks, plans, plans.values())
    return Result(
        ours=max(load["worst_us"] for load in eight.values()),
        peer=PERIOD_US,
        unit="us, the worst tick of 8 joints on an emulated RP2040",
        peer_name="the period",
        details={
            "mean_us": eight["chunks"]["mean_us"],
            "ticks": sum(load["ticks"] for load in eight.values()),
            "heap": "locked throughout",
            **{f"8_joints_{name}": load for name, load in eight.items()},
            **{f"14_joints_{name}": load for name, load in fourteen.items()},
        },
    )
