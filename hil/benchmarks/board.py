"""The whole loop of a Pico's firmware, in microseconds of an emulated RP2040 at 200 MHz.

The emulator counts the cycles from one feed of the watchdog to the next, less those asleep, so
interrupts are included. It ignores misses of the flash cache.
"""

import itertools
import json
import math
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.app_processor.runtime.sources import Source
from tickguard.firmware_sim.arm.rig import Rig, World
from tickguard.firmware_sim.boards.emulator.process import require_installed, running_pico
from tickguard.firmware_sim.boards.machine import CONSOLE, Machine
from tickguard.firmware_sim.boards.plant_line import PlantBridge
from tickguard.firmware_sim.servos.bus import simulated_bus
from tickguard.hil.barriers.cells import RammingSource
from tickguard.hil.benchmarks.result import Result
from tickguard.hil.board.floods import FLOODS, FloodedTransport
from tickguard.hil.board.selftest import PERIOD_US, exercise, swing
from tickguard.protocol import codes, wire
from tickguard.protocol.errors import TickguardError
from tickguard.protocol.robot.drives import BUSES
from tickguard.protocol.robot.envelope import Envelope, load_profile
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.wiring import Wiring, read_wiring
from tickguard.safety_mcu.firmware.boards import PICO
from tickguard.safety_mcu.firmware.build import Firmware

Drive = str | tuple[Wiring, ...]


@dataclass(frozen=True)
class TickCost:
    """Of the ticks in which the arm moved."""

    ticks: int
    mean_us: float
    worst_us: float
    stopped_by: str | None  # a fault that a flood caused


def time_motion(
    envelope: Envelope,
    source: Source,
    seconds: float | None = None,
    drive: Drive = "model",
    host_filter: bool = True,
    flood: str = "",
    feed: Callable[[HostLoop], object] = lambda _: None,
) -> TickCost:
    """Run any source from the profile's home, whether or not a Pico could keep up with it.

    `drive` is a `Firmware`'s. A plant and the servos of a bus are simulated. `feed` is called at
    each turn, to give live obstacles.
    """
    source.warm_up(envelope.profile.home, 0)
    moving: list[float] = []
    with running_pico(Firmware(envelope, drive=drive, checked=False)) as pico:
        transport = FloodedTransport(pico, envelope.profile)
        if drive == "plant":
            rig = Rig(envelope, World(start=tuple(envelope.profile.home), massless=True))
            transport.arm = PlantBridge(rig, len(envelope.joints), lambda row: None).exchange
        for wiring in () if isinstance(drive, str) else drive:
            if wiring.kind in BUSES:
                transport.arm = _servos(wiring, envelope, pico)

        def watch(loop: HostLoop) -> None:
            feed(loop)
            is_moving = loop.link.state and loop.state[wire.STATE] in (wire.TRACK, wire.BRAKE)
            transport.flood = flood if is_moving else ""
            if is_moving:
                moving.extend(pico.busy_us)
            pico.busy_us.clear()

        last = exercise(transport, envelope, source, watch, seconds, host_filter)
        _check_alive(pico)
    fault = codes.CAUSES[last[wire.CAUSE]] if codes.latches(last[wire.CAUSE]) else None
    if not moving or (fault and not flood):
        raise TickguardError(f"the arm stopped after {len(moving)} ticks of motion: {fault}")
    return TickCost(len(moving), round(float(np.mean(moving)), 1), round(max(moving), 1), fault)


def _servos(wiring: Wiring, envelope: Envelope, pico: Machine) -> Callable[[bytes], bytes]:
    bus = simulated_bus(wiring, envelope.profile.home.tolist())
    return lambda data: bus.feed(data, pico.now_us / 1000)


def _check_alive(pico: Machine) -> None:
    if pico.resets or pico.received[CONSOLE]:  # as when the locked heap refuses an allocation
        raise TickguardError(f"the firmware failed: {pico.take(CONSOLE).decode()}")


def tolerant(profile: Profile) -> Envelope:
    """Of as many bad frames as a profile can be, and of servos that lag, so that it goes on."""
    tables = profile.model_dump(by_alias=True, exclude_none=True)
    tables["link"]["max_bad_frames"] = 1000
    tables["joint"] = [joint | {"following_ms": 60_000} for joint in tables["joint"]]
    return Envelope(Profile.model_validate(tables))


def arm_with(joints: int) -> Envelope:
    """`arm8`, or its joints over again."""
    arm = load_profile("arm8").model_dump(by_alias=True)
    chosen = itertools.islice(itertools.cycle(arm["joint"]), joints)
    arm["joint"] = [joint | {"name": f"j{n}", "parent": None} for n, joint in enumerate(chosen)]
    return tolerant(Profile.model_validate(arm | {"point": [], "tool": None}))


def with_table(arms: int) -> Envelope:
    """Pandas side by side over one table, each with seven joints and its points.

    Their stops are checked in one piece, which is what a Pico has time for.
    """
    tables = load_profile("panda").model_dump(by_alias=True, exclude_none=True)
    tables["stop_pieces"] = 1
    joints, points = [], []
    for arm in range(arms):
        parent = "base"
        for joint in tables["joint"][:7]:
            joints.append(joint | {"name": f"{joint['name']}_{arm}", "parent": parent})
            parent = joints[-1]["name"]
        for point in tables["point"]:
            points.append(point | {key: f"{point[key]}_{arm}" for key in ("name", "joint")})
    return tolerant(
        Profile.model_validate(
            tables | {"joint": joints, "point": points, "shape": [], "mesh": [], "tool": None}
        )
    )


def on_feetech(profile: Profile) -> tuple[Wiring, ...]:
    """Its joints on servos whose calibration is their whole turn."""
    motors = {
        name: {"id": n, "drive_mode": 0, "homing_offset": 0, "range_min": 0, "range_max": 4095}
        for n, name in enumerate(profile.names, 1)
    }
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(motors, file)
        file.flush()
        return read_wiring(profile, ["feetech"], [Path(file.name)])


def time_loads(
    envelope: Envelope, seconds: float, floods: Iterable[str], drive: Drive = "model"
) -> dict[str, Any]:
    """Its bound, and a run under each flood. An arm with barriers rams them."""
    costs = {}
    for flood in floods:
        ramming = envelope.barriers and envelope.barriers.groups
        source = RammingSource(envelope, 0) if ramming else swing(envelope, seconds)
        costs[flood or "chunks"] = time_motion(envelope, source, seconds, drive, False, flood)
    return {
        "worst_us": max(cost.worst_us for cost in costs.values()),
        "bound_us": math.ceil(Firmware(envelope, drive=drive).bound.worst_us(PICO)),
        **{name: asdict(cost) for name, cost in costs.items()},
    }


def measure(quick: bool) -> Result:
    require_installed()
    so101 = tolerant(load_profile("so101"))
    floods = ["zeros"] if quick else ["", *FLOODS]
    plans: dict[str, tuple[Envelope, Drive]] = {
        "8_joints": (arm_with(8), "model"),
        "so101_with_table_and_feetech": (so101, on_feetech(so101.profile)),
        "14_joints_with_table": (with_table(2), "model"),
    }
    with ThreadPoolExecutor() as pool:
        runs = {
            name: pool.submit(time_loads, envelope, 2 if quick else 10, floods, drive)
            for name, (envelope, drive) in plans.items()
        }
    timed = {name: run.result() for name, run in runs.items()}
    eight = [timed["8_joints"][flood or "chunks"] for flood in floods]
    return Result(
        ours=timed["8_joints"]["worst_us"],
        peer=PERIOD_US,
        unit="us, the worst tick of 8 joints on an emulated RP2040",
        peer_name="the period",
        details={
            "mean_us": eight[0]["mean_us"],
            "ticks": sum(load["ticks"] for load in eight),
            "heap": "locked throughout",
            **timed,
        },
    )
