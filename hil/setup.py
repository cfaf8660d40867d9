"""How a run is set up: which governor, which clock, and what goes wrong on purpose."""

from dataclasses import dataclass
from pathlib import Path

from tickguard.app_processor.record import TICKS, RunWriter
from tickguard.firmware_sim.arm.rig import Rig, World
from tickguard.firmware_sim.boards.firmware import RUNTIMES, FirmwareLockstep
from tickguard.firmware_sim.lockstep import Lockstep, PythonLockstep
from tickguard.hil.board.transports import needs_bench, open_bench
from tickguard.hil.faults.kinds import KINDS, Fault, troubles
from tickguard.hil.real_arm import DriveStation
from tickguard.hil.stations import PortStation, ProcessStation, Station, VirtualStation
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, suggest
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.wiring import Wiring

GOVERNORS = ("python", *RUNTIMES)


@dataclass(frozen=True, kw_only=True)
class Setup:
    """Without a `port` or `wirings` the robot is simulated."""

    port: str | None = None
    plant: str | None = None  # a board's second line, to the arm that is simulated here
    wirings: tuple[Wiring, ...] = ()  # real drives, under a governor that is started here
    dry_run: bool = False
    keys: bool = False  # Space stops a real arm
    ask: bool = False  # and Enter arms it
    governor: str = "python"
    virtual_time: bool = False
    seed: int = 0
    faults: tuple[Fault, ...] = ()
    host_filter: bool = True
    latency_ms: float | None = None  # of a source's call, in virtual time
    model: Path | None = None
    scene: str | None = None

    @property
    def simulated(self) -> bool:
        return self.plant is not None or (self.port is None and not self.wirings)

    def __post_init__(self) -> None:
        if self.governor not in GOVERNORS:
            raise InputError(f"--governor {self.governor}: {suggest(self.governor, GOVERNORS)}")
        if self.seed < 0:
            raise InputError(f"--seed {self.seed}: it must be 0 or more")
        if self.latency_ms is not None and not (self.virtual_time and 0 <= self.latency_ms <= 6e4):
            raise InputError("--latency-ms: it needs --virtual-time, and is 0 to 60000 ms")
        if self.dry_run and not self.wirings:
            raise InputError("--dry-run: it needs --drive; at a --port, give it to the governor")
        if self.port is None:
            self._check_simulation()
            if not self.wirings:
                return
        simulated_only = {
            "--virtual-time": self.virtual_time,
            "--governor": self.governor != "python",
            "--model": self.model and not self.plant,
            "--fault feedback": any(f.kind == "feedback" for f in self.faults) and not self.plant,
        }
        if self.wirings:
            simulated_only |= {f"--fault {f.kind}": True for f in self.faults if needs_bench([f])}
        for flag, given in simulated_only.items():
            if given:
                real = "--drive" if self.wirings else "--port"
                raise InputError(f"{flag}: it is for a simulation, and cannot go with {real}")

    def _check_simulation(self) -> None:
        on_board = [f"--fault {f.kind}" for f in self.faults if KINDS[f.kind].where == "board"]
        if flags := ["--plant"] if self.plant else on_board:
            raise InputError(f"{flags[0]}: it is for a board's bench build, and needs --port")
        if self.governor == "rp2040-emulator" and not self.virtual_time:
            raise InputError(
                "--governor rp2040-emulator: it cannot keep real time; add --virtual-time"
            )


def open_station(
    setup: Setup, envelope: Envelope, start: Floats, start_delay: int, record: RunWriter, out: Path
) -> Station:
    """The far end of the line. A simulated arm stands at `start`."""
    if setup.wirings:
        record.follow(out / TICKS)
        return DriveStation(envelope.profile, setup.wirings, setup.dry_run, out / TICKS)
    if setup.port is not None and not (setup.plant or needs_bench(setup.faults)):
        return PortStation(setup.port, envelope.profile)
    world = World(
        start=tuple(start.tolist()),
        model=setup.model,
        scene=setup.scene,
        troubles=troubles(setup.faults, start_delay),
    )
    if setup.virtual_time:
        rig = Rig(envelope, world)
        return VirtualStation(envelope, open_lockstep(setup.governor, envelope), rig, record.rows)
    rows = out / TICKS
    if setup.plant or setup.port is None:
        record.follow(rows)
    if setup.port is not None:
        return open_bench(setup.port, setup.plant, envelope, world, setup.faults, start_delay, rows)
    return ProcessStation(envelope.profile, world, rows, setup.governor)


def open_lockstep(governor: str, envelope: Envelope, first_tick: int = 0) -> Lockstep:
    if governor in RUNTIMES:
        return FirmwareLockstep(governor, envelope, first_tick)
    return PythonLockstep(envelope, first_tick)
