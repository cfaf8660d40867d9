"""Assembling a host loop from its parts: the arm's limits, a transport and a source of motion.

Every run, move, daemon and `Arm` is put together here. The test bench is imported only for a
simulated arm or an injected fault.
"""

import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast, get_args

from tickguard._live.takeover import Leaders, TakeOver, asking, open_operator
from tickguard.app_processor.cameras import Cameras, Feed
from tickguard.app_processor.cameras.live import StandIn
from tickguard.app_processor.cameras.opening import CameraSource, gives_depth, open_cameras
from tickguard.app_processor.cameras.spec import Spec, parse_cameras
from tickguard.app_processor.daemon.claims import claim_port
from tickguard.app_processor.daemon.settings import Settings
from tickguard.app_processor.forecasting.tubes.log import TubeLog
from tickguard.app_processor.holds.guard import guard
from tickguard.app_processor.mapping.mapper import MapBuilder, Mapper, Poll
from tickguard.app_processor.mapping.watch import check_watch, with_slots
from tickguard.app_processor.monitors.online import OnlineMonitor
from tickguard.app_processor.motion.barrier_filter import AtBarrier
from tickguard.app_processor.motion.grid import check_line
from tickguard.app_processor.motion.throttle import SLOWEST
from tickguard.app_processor.policies import Policy, load_policy
from tickguard.app_processor.policies.process import SPARE_S, VIRTUAL_SPARE_S, ProcessPolicy
from tickguard.app_processor.record import TICKS
from tickguard.app_processor.runtime.control import Control
from tickguard.app_processor.runtime.events import EventLog, Recorder
from tickguard.app_processor.runtime.loop import HostLoop, StreamOptions
from tickguard.app_processor.runtime.replay import ReplaySource
from tickguard.app_processor.runtime.sources import Observer, PolicySource
from tickguard.app_processor.runtime.supervisor import PolicySupervisor, WarmSource
from tickguard.app_processor.runtime.tracking import Tracker, check_tracker, track
from tickguard.app_processor.runtime.transport import ProcessTransport, SerialTransport, Transport
from tickguard.app_processor.runtime.video import VideoClock, VideoRecorder, open_video
from tickguard.app_processor.runtime.workers import LATENCY_MS
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.drives import BUSES
from tickguard.protocol.robot.envelope import Envelope, load_profile
from tickguard.protocol.robot.fitting import fit_profile, with_travel
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.wiring import DriveSpec, Wiring, read_wiring
from tickguard.safety_mcu.ports.linux.arm import ArmProcess

if TYPE_CHECKING:
    from tickguard._bench import Bench

Drives = DriveSpec | Sequence[DriveSpec]
Calibrations = str | Path | Sequence[str | Path]
LOADING = ("device", "steps", "seams", "int8", "threads")


@dataclass(frozen=True, kw_only=True)
class Setup:
    """The keywords of `tickguard.run` that say what to assemble."""

    robot: str | Path | Profile
    port: str | None = None
    plant: str | None = None  # a board's second line, to the arm that is simulated here
    drives: Drives = ()
    calibrations: Calibrations = ()
    dry_run: bool = False
    speed: float = 1.0
    acknowledge: bool = False
    virtual_time: bool = False
    seed: int = 0
    governor: str = "python"
    faults: str | Iterable[str] = ()
    host_filter: bool = True
    at_barrier: AtBarrier = "slide"
    latency_ms: float | None = None  # of a policy's call, in virtual time
    model: str | Path | None = None
    ideal: bool = False
    policy: str | Path | Policy = ""
    task: str = ""
    cameras: Mapping[str, CameraSource] | None = None
    video: bool = True
    device: str = "cpu"
    steps: int | None = None
    seams: str | None = None
    int8: bool = False
    threads: int = 1
    monitor: str | Path | None = None
    holds: Calibrations = ()
    policy_memory_mb: float | None = None
    leaders: Leaders = ()
    leader_calibrations: Calibrations = ()
    leader_options: Sequence[str] = ()
    take_over: TakeOver = None
    obstacles: Tracker | None = None

    @classmethod
    def pick(cls, values: Mapping[str, Any]) -> Self:
        """From those of `values` that are its fields."""
        return cls(**{each.name: values[each.name] for each in fields(cls) if each.name in values})

    @classmethod
    def of(cls, settings: Settings) -> Self:
        repeated = "hold", "drive", "calibration", "leader", "leader_calibration", "leader_option"
        plural = {f"{name}s": getattr(settings, name) for name in repeated}
        return cls.pick(dict(settings) | plural | {"cameras": parse_cameras(settings.camera)})

    @property
    def simulated(self) -> bool:
        return self.plant is not None or (self.port is None and not self.drives)

    @property
    def loading(self) -> dict[str, Any]:
        """The options of `load_policy`."""
        return {name: getattr(self, name) for name in LOADING}

    def __getstate__(self) -> dict[str, Any]:
        """For a checked assembly that goes to another process. The user's objects stay here."""
        return vars(self) | {
            "drives": repr(self.drives) * bool(self.drives),
            "cameras": None,
            "faults": (),
        }

    def __post_init__(self) -> None:
        if not SLOWEST <= self.speed <= 1:
            raise InputError(f"--speed {self.speed:g}: it is a share of full speed, {SLOWEST} to 1")
        if self.at_barrier not in get_args(AtBarrier):
            raise InputError(f"--at-barrier {self.at_barrier}: it is slide or brake")
        if self.seed < 0:
            raise InputError(f"--seed {self.seed}: it must be 0 or more")
        if self.latency_ms is not None and not (self.virtual_time and 0 <= self.latency_ms <= 6e4):
            raise InputError("--latency-ms: it needs --virtual-time, and is 0 to 60000 ms")
        if not self.leaders and (self.take_over or self.leader_calibrations or self.leader_options):
            raise InputError("--leader: missing; it is what an operator takes over with")
        if self.dry_run and not self.drives:
            raise InputError("--dry-run: it needs --drive; at a --port, give it to the governor")
        if self.port is not None and self.drives:
            raise InputError("--drive: it cannot go with --port, whose governor has its own drives")
        if self.port is None and self.calibrations and not self.drives:
            raise InputError("--calibration: it goes with --drive or --port")
        if self.port is None and self.plant:
            raise InputError("--plant: it is for a board's bench build, and needs --port")
        self.refuse_on_real_arm("--virtual-time", self.virtual_time)
        self.refuse_on_real_arm("--governor", self.governor != "python")
        self.refuse_on_real_arm("--model", self.model and not self.plant)
        self.refuse_on_real_arm("--ideal", self.ideal and not self.plant)

    def refuse_on_real_arm(self, flag: str, given: object) -> None:
        if given and (self.drives or self.port is not None):
            real = "--drive" if self.drives else "--port"
            raise InputError(f"{flag}: it is for a simulation, and cannot go with {real}")


class Assembly:
    """Checks a set-up, and opens its parts. Whatever is opened is left on `stack` to be closed."""

    def __init__(self, setup: Setup) -> None:
        self.setup, self.log = setup, EventLog()
        self.envelope, self.wirings = fit_arm(setup)
        check_tracker(self.envelope, setup.obstacles)
        self.speed = 1.0 if setup.port is None else setup.speed
        """The share to arm with. A governor that is started here has lower limits instead."""
        self.monitor: OnlineMonitor | None = None
        self.loop: HostLoop | None = None
        self.cameras = Cameras()
        self.mapper: Mapper | None = None
        self._maps = False  # whether there is a depth camera, in this process or in another
        self.control: Control | None = None
        self._leader: WarmSource | None = None
        self._observers: list[Observer] = []  # of the policy and of a function that leads
        self.bench: Bench | None = None
        if setup.simulated or setup.faults:
            from tickguard import _bench

            self.bench = _bench.Bench(setup, self.envelope)

    def __getstate__(self) -> dict[str, Any]:
        """The cameras stay in the process that opened them."""
        return vars(self) | {"cameras": Cameras()}

    def interrupt(self) -> None:
        """For a signal: brake and end, or break off if nothing can have moved yet."""
        if self.loop is None:
            raise KeyboardInterrupt
        self.loop.interrupt()

    def claim_ports(self, stack: ExitStack) -> None:
        """Call it first: a second host is then refused before it loads a policy or a camera."""
        buses = (wiring.table.port for wiring in self.wirings if wiring.kind in BUSES)
        for port in filter(None, {self.setup.port, *buses}):
            stack.enter_context(claim_port(port))

    def open_recording(self, positions: Floats, rate_hz: float) -> PolicySupervisor:
        source = ReplaySource(positions, rate_hz * self.setup.speed, self.envelope, self.speed)
        return PolicySupervisor.of(source, LATENCY_MS if self.setup.virtual_time else 0.0)

    def open_cameras(self, stack: ExitStack) -> Cameras:
        self.cameras = self._new_cameras()
        stack.enter_context(closing(self.cameras))
        if self.cameras.depth:
            check_watch(self.envelope, self.cameras.mounts())
            self._maps = True
        return self.cameras

    def open_map(self, stack: ExitStack, poll: Poll) -> MapBuilder | None:
        """For the depth cameras that are open in this process."""
        if not self.cameras.depth:
            return None
        return stack.enter_context(closing(MapBuilder(self.envelope, self.cameras, poll)))

    def reopen_cameras(self) -> None:
        """In place, for a simulated scene that has changed."""
        self.cameras.close()
        self.cameras.feeds = {}
        self.cameras.feeds = self._new_cameras().feeds

    def open_video(self, stack: ExitStack, folder: Path | None) -> VideoRecorder | None:
        """For the cameras that are open in this process."""
        if not (folder and self.setup.video):
            return None
        return open_video(stack, self.cameras, folder, not self.setup.virtual_time)

    def open_policy(self, stack: ExitStack) -> PolicySupervisor:
        return self.open_policies(stack, [self.setup.policy])[0]

    def open_policies(
        self, stack: ExitStack, policies: Sequence[str | Path | Policy]
    ) -> list[PolicySupervisor]:
        """One that is named gets a process of its own; a `Policy` stays in this one."""
        setup, tubes = self.setup, TubeLog()
        if setup.monitor:
            self.monitor = stack.enter_context(closing(OnlineMonitor(Path(setup.monitor))))
        cameras = self.open_cameras(stack)
        if setup.take_over:
            self._observers.append(asking(setup.take_over, lambda: self.control))
        if setup.leaders:
            leader = open_operator(setup, self.envelope, cameras, self._observers)
            self._leader = stack.enter_context(closing(leader))

        def supervise(first: str | Path | Policy) -> PolicySupervisor:
            name = str(first) if isinstance(first, str | Path) else type(first).__name__

            def load(spec: str) -> WarmSource:
                return self._warm_up(first if spec is name else spec, cameras, tubes)

            supervisor = PolicySupervisor(
                name, load, self.log, seed=setup.seed, inline=setup.virtual_time
            )
            return stack.enter_context(closing(supervisor))

        return list(map(supervise, policies))

    def open_loop(
        self,
        stack: ExitStack,
        supervisor: PolicySupervisor | None = None,
        recorder: Recorder | None = None,
        folder: Path | None = None,
        start: Floats | None = None,
        before_restart: Callable[[], object] | None = None,
    ) -> HostLoop:
        """A governor that is started here records every tick in `folder`.

        A simulated arm stands at `start`, or at home. With `before_restart`, a governor that dies
        is started again.
        """
        setup, rows, recorder = self.setup, folder and folder / TICKS, recorder or Recorder()
        check_line(self.envelope.profile)
        video = self.open_video(stack, folder)

        def open_transport() -> Transport:
            if self.wirings:
                name = f"the governor on {', '.join(map(str, self.wirings))}"
                name += ", in a dry run" * setup.dry_run
                arguments = self.wirings, setup.dry_run, rows
                return ProcessTransport(name, self.envelope, ArmProcess, *arguments)
            if self.bench:
                latency_ms = supervisor.latest.latency_ms if supervisor else 0.0
                return self.bench.open_transport(start, latency_ms, recorder, rows)
            return SerialTransport(str(setup.port), self.envelope.profile)

        def reopen() -> Transport:
            assert before_restart
            before_restart()
            return open_transport()

        loop = self.loop = HostLoop(
            self.envelope,
            open_transport(),
            supervisor,
            recorder=recorder,
            log=self.log,
            options=StreamOptions(
                seed=setup.seed,
                speed=self.speed,
                host_filter=setup.host_filter,
                at_barrier=setup.at_barrier,
            ),
            reopen=reopen if before_restart else None,
        )
        stack.callback(loop.close)
        if video:
            video.start(VideoClock(loop).poll)
            if setup.virtual_time:
                loop.watchers.append(lambda _: video.step())
        self.control = Control(loop, self._leader)
        if setup.obstacles:
            stack.callback(track(loop, setup.obstacles).close)
        if self.bench:
            self.bench.inject_faults(loop, self.cameras)
        if self._maps:
            self.mapper = Mapper(loop)
            if builder := self.open_map(stack, self.mapper.poll):
                builder.start(loop if setup.virtual_time else None)
        if monitor := self.monitor:
            monitor.warn = lambda text: self.log.alert("drift", text)
            loop.marks.listeners.append(monitor.mark)
        return loop

    def _new_cameras(self) -> Cameras:
        setup = self.setup
        simulate = self.bench.camera if self.bench and setup.simulated else None
        return open_cameras(setup.cameras or {}, simulate, setup.virtual_time)

    def _load(self, spec: str | Path | Policy) -> Policy:
        setup, profile = self.setup, self.envelope.profile
        if not isinstance(spec, str | Path):
            return load_policy(spec, profile, **setup.loading)
        return ProcessPolicy(
            spec,
            profile,
            setup.loading,
            warn=lambda text: self.log.alert("policy", text),
            memory_mb=setup.policy_memory_mb,
            spare_s=VIRTUAL_SPARE_S if setup.virtual_time else SPARE_S,
            is_ending=lambda: self.loop and self.loop.interrupted,
        )

    def _warm_up(self, spec: str | Path | Policy, cameras: Cameras, tubes: TubeLog) -> WarmSource:
        setup, policy = self.setup, self._load(spec)
        with ExitStack() as on_failure:
            if isinstance(policy, ProcessPolicy):
                on_failure.callback(policy.close)
            source = PolicySource(policy, self.envelope, setup.task, cameras, tubes)
            source.slowdowns.warn = lambda text: self.log.alert("tool", text)
            source.observers += self._observers
            if setup.speed < 1:
                source.throttle.limit("operator", setup.speed)
            if self.monitor:
                self.monitor.attach(source)
            latency_ms = source.warm_up(self.envelope.profile.home, setup.seed)
            source.holds.tell = lambda text: self.log.note("hold", text)
            if guard(source, spec, setup.holds):  # its calls now take longer
                latency_ms = source.warm_up(self.envelope.profile.home, setup.seed)
            on_failure.pop_all()
        if setup.virtual_time:
            usual = LATENCY_MS if source.setpoint_ms is None else 0.0
            latency_ms = usual if setup.latency_ms is None else setup.latency_ms
        if shortfall := source.shortfall(latency_ms if setup.virtual_time else None):
            self.log.alert("policy", shortfall)
        return WarmSource(source, latency_ms, shortfall)


def open_for_timing(stack: ExitStack, setup: Setup, envelope: Envelope) -> PolicySource:
    """The policy in this process, with a stand-in for each camera that was not given."""
    policy = load_policy(setup.policy, envelope.profile, **setup.loading)
    stack.callback(policy.close)
    cameras = open_cameras(setup.cameras or {}, simulated_cameras(envelope.profile, setup.model))
    stack.callback(cameras.close)
    cameras.feeds |= {name: StandIn() for name in policy.cameras if name not in cameras.feeds}
    source = PolicySource(policy, envelope, setup.task, cameras)
    try:
        guard(source, setup.policy, setup.holds)
    except InputError as error:  # it may be timing other options than a run would have
        warnings.warn(f"timed without its hold: {error}", stacklevel=1)
    return source


def simulated_cameras(profile: Profile | None, model: str | Path | None) -> Callable[[Spec], Feed]:
    """For `open_cameras`, in a command that moves nothing."""

    def simulate(spec: Spec) -> Feed:
        from tickguard import _bench

        if profile is None:
            raise InputError("say which robot to draw, with --robot")
        return _bench.simulate_camera(spec, profile, Path(model) if model else None, None)

    return simulate


def fit_arm(setup: Setup) -> tuple[Envelope, tuple[Wiring, ...]]:
    """The limits that both sides will hold, and the drives that are opened here."""
    profile, drives, files = load_profile(setup.robot), setup.drives, setup.calibrations
    several = isinstance(drives, Collection) and not isinstance(drives, str)
    specs = cast(Sequence[DriveSpec], drives if several else [drives])
    files = [files] if isinstance(files, str | Path) else files
    if setup.port is not None:
        return Envelope(with_travel(profile, files) if files else profile), ()
    if gives_depth(setup.cameras):
        profile = with_slots(profile)
    wirings = read_wiring(profile, specs, files) if drives else ()
    if wirings or setup.speed < 1:
        profile = load_profile(fit_profile(profile, wirings, setup.speed))
    return Envelope(profile), wirings
