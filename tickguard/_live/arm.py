"""`tickguard.Arm`."""

import atexit
import math
import threading
import time
import warnings
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from tickguard._assembly import Assembly, Calibrations, Drives, Setup
from tickguard._live.host import ArmHost
from tickguard._results import Run
from tickguard.app_processor.cameras import Moment
from tickguard.app_processor.cameras.opening import CameraSource
from tickguard.app_processor.daemon.settings import Settings
from tickguard.app_processor.motion.approach import RETRY_S, WAIT_S, is_at, is_held_up, slow_path
from tickguard.app_processor.motion.barrier_filter import AtBarrier
from tickguard.app_processor.motion.detour import find_way
from tickguard.app_processor.motion.droop import Steadier
from tickguard.app_processor.motion.margins import held_back
from tickguard.app_processor.policies import Observation
from tickguard.app_processor.record.folder import new_folder
from tickguard.app_processor.runtime.keyboard import wait_for_enter
from tickguard.app_processor.runtime.sources import MotionRequest, observe
from tickguard.app_processor.runtime.tracking import NAME, Tracker, Tracking, check_tracker
from tickguard.app_processor.runtime.transport import HOST_PERIOD
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.child import START_S, Child
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.robot.envelope import STILL_SHARE
from tickguard.protocol.robot.obstacles import Obstacle, read_age, read_obstacles
from tickguard.protocol.robot.poses import beyond_range, read_pose, read_positions
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.signals import signals_deferred

MAX_RATE_HZ = 500
MOVE_HZ = 100
STILL_ROWS = 20  # for which the arm stands still, before a move counts as over
SETTLING_ROWS = 100  # for which only the command does
STRIDE_MS = 100  # of virtual time, between two chances for Ctrl-C
CALL_S = 120.0  # for the host to answer. Closing also gets as long as the run has lasted
WARN_EVERY_MS = 1000
NO_BUDGET_MB = 1e9


class Arm:
    """The guard inside your own loop. Making one turns torque on, and holds the pose.

    Leave its `with` block, or `close` it, to brake and finish the record. Positions are in the
    profile's units and joint order.

    The keywords are those of `tickguard.run`, and three more. With `approach`, the arm goes slowly
    to its actions at first and after a pause, as it should to a leader. With `socket` or `view` it
    is served as a daemon's arm is, and `out` is a daemon's folder.
    """

    profile: Profile
    """As it is in force: within the calibrated ranges."""
    view: str | None
    """The address of the live view, if it was asked for."""
    _command_name, _writes_report = "arm", True

    def __init__(
        self,
        robot: str | Path | Profile,
        *,
        out: str | Path | None = None,
        port: str | None = None,
        plant: str | None = None,
        drives: Drives = (),
        calibrations: Calibrations = (),
        dry_run: bool = False,
        speed: float = 1.0,
        ask: bool = False,
        acknowledge: bool = False,
        task: str = "",
        cameras: Mapping[str, CameraSource] | None = None,
        video: bool = True,
        virtual_time: bool = False,
        seed: int = 0,
        governor: str = "python",
        faults: str | Iterable[str] = (),
        host_filter: bool = True,
        at_barrier: AtBarrier = "slide",
        model: str | Path | None = None,
        ideal: bool = False,
        obstacles: Tracker | None = None,
        approach: bool = False,
        socket: str | Path | None = None,
        view: bool = False,
    ) -> None:
        setup = Setup.pick(locals() | {"obstacles": None})  # a tracker stays in this process
        assembly = Assembly(setup)
        check_tracker(assembly.envelope, obstacles)
        for fault in assembly.bench.faults if assembly.bench else ():
            where = "camera" if fault.kind == "freeze" else fault.where
            if where == "policy":
                raise InputError(f"--fault {fault.kind}: it strikes a policy, and here is none")
            if where == "camera" and not virtual_time:
                raise InputError(f"--fault {fault.kind}: with an Arm it needs --virtual-time")
        if virtual_time and (socket or view):
            raise InputError("--virtual-time: it cannot go with a control socket or --view")
        self._envelope, self._speed, self._task = assembly.envelope, assembly.speed, task
        self.profile = assembly.envelope.profile
        self._folder = Path(new_folder(self._command_name) if out is None else out).absolute()
        self._evidence: int | None = None
        self._spans = self.profile.upper - self.profile.lower
        self._steadier = Steadier(self._spans)
        self._shown: dict[str, tuple[Floats, Floats | None]] = {}  # poses, with their droop
        self._warned_at, self._began = -math.inf, time.monotonic()
        self._lock, self._is_open = threading.RLock(), False
        service = None
        if socket or view:
            place = {"socket": socket, "out": self._folder, "sim": setup.simulated}
            service = Settings(policy="actions", append=True, view=view, dry_run=dry_run, **place)
            if cameras and video:  # no demonstration may be deleted to make room for another
                service = service.model_copy(update={"disk_budget_mb": NO_BUDGET_MB})
        arguments = (
            assembly,
            self._folder,
            service,
            self._command_name,
            self._writes_report,
            approach,
        )
        self._host: ArmHost | Child
        with ExitStack() as stack:
            self._cameras = assembly.open_cameras(stack)
            # In virtual time the loop is in this process, and keeps the video and the map itself.
            self._video = None if virtual_time else assembly.open_video(stack, self._folder)
            poll = partial(self._call, "poll_map")
            self._map = None if virtual_time else assembly.open_map(stack, poll)
            if virtual_time:
                self._host = ArmHost(*arguments)
            else:
                self._host = Child("tickguard's host", ArmHost, *arguments).started(3 * START_S)
                stack.callback(self._host.close, CALL_S)
            self._stack, self._is_open = stack.pop_all(), True
        atexit.register(self.close)
        try:
            if self._video:
                self._video.start(partial(self._call, "poll_video"))
            if self._map:
                self._map.start()
            if ask and not setup.simulated:
                wait_for_enter(f"Press Enter to arm {self.profile.name}.")
            self.view = self._call("start")
            if obstacles:  # only now, since no call gets through while that one waits
                self._track(obstacles)
        except BaseException:
            self._close("interrupt")
            raise
        self._due_ms = self._now_ms()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, _: object, __: TracebackType | None
    ) -> None:
        if kind is None:
            self.close()
            return
        try:
            self._close("interrupt" if issubclass(kind, KeyboardInterrupt) else "exception")
        except TickguardError as error:  # it must not hide the error that ended the block
            warnings.warn(str(error), stacklevel=2)

    @cached_property
    def run(self) -> Run:
        """The record, once the arm is closed."""
        if self._is_open:
            raise TickguardError("the run goes on; close the arm, or leave its block, to read it")
        return Run(self._folder)

    @property
    def command(self) -> Floats:
        """Where the governor is sending the joints now."""
        return self._joints(wire.COMMAND)

    @property
    def pose(self) -> Floats:
        """Where the joints are measured. Reading it renews no lease."""
        return self._show("pose", self._look())

    @property
    def stopped(self) -> str:
        """Why it takes no actions until `resume`; empty while it does."""
        return str(self._call("why_stopped"))

    def get_observation(self) -> Observation:
        """The newest measurements. The actions that follow rest on them."""
        request = self._look()
        state = self._show("observation", request)[None]
        moment = Moment(request.sensed, state, 1.0, request.start_tick, request.clock_offset)
        seen, self._evidence, _ = observe(self._envelope, self._cameras, moment, self._task)
        return replace(seen, time=(request.origin - request.start_tick) / 1000)

    def send_action(self, action: ArrayLike) -> bool:
        """Head for one position for each joint. It returns at once, with whether it was taken.

        One whose observation is older than the lease is dropped, with a warning. A wrong shape or
        NaN raises `InputError`, and a stopped arm `TickguardError`. None of these moves anything.
        """
        positions = read_positions(self.profile, "action", action)
        if why := self._call("act", self._steady(positions), self._evidence):
            self._warn(
                f"an action was dropped, as {why}; call get_observation() before each action"
            )
        elif beyond := beyond_range(self.profile, positions):
            self._warn(f"action: {beyond}, so the joint goes to the end of it; is the unit right?")
        return not why

    def sleep(self, seconds: float) -> None:
        """Let time pass. Nothing else advances virtual time, but for the calls that wait."""
        if not 0 <= seconds < math.inf:
            raise InputError(f"seconds: should be 0 or more, not {seconds}")
        now = self._now_ms()
        # Virtual time passes in whole turns of the loop: what one sleep overran, the next makes up.
        carried = isinstance(self._host, ArmHost) and now - self._due_ms < HOST_PERIOD
        self._sleep_until((self._due_ms if carried else now) + 1000 * seconds)

    def pace(self, rate_hz: float) -> None:
        """Sleep for what is left of a period, so that a loop keeps this rate."""
        if not 0 < rate_hz < math.inf:
            raise InputError(f"rate_hz: should be above 0, not {rate_hz}")
        now, period = self._now_ms(), 1000 / rate_hz
        late = now - self._due_ms > 2 * period  # then it does not hurry to catch up
        self._sleep_until((now if late else self._due_ms) + period)

    def move_to(self, positions: ArrayLike) -> None:
        """Go slowly, in a straight line of the joints if that is clear, and return once there.

        It then holds for as long as you like. If there is no way, it raises `TickguardError`; for
        a live obstacle, only after waiting 30 s.
        """
        goal = read_pose(self.profile, "positions", positions)
        self._steadier = Steadier(self._spans)
        goal, deadline = self._envelope.clamp(self._steady(goal)), math.inf
        while True:
            live = self._go_toward(goal)
            if not (why := held_back(self._envelope, self.command, goal, live)):
                return
            deadline = min(deadline, self._now_ms() + 1000 * WAIT_S)
            if not live or self._now_ms() > deadline:
                raise TickguardError(why)
            self.sleep(RETRY_S)

    def set_obstacles(
        self, obstacles: Iterable[Obstacle] | None, *, age: float = 0.0, name: str = "the script"
    ) -> None:
        """Replace what the feeder `name` sees. They were seen `age` seconds ago.

        From then on the arm moves only while that is fresh. With None, the feeder leaves.
        """
        shapes = None if obstacles is None else read_obstacles(obstacles)
        self._call("see", str(name), shapes, self._call("clock")[0] - 1000 * read_age(age))

    def mark(self, kind: str, note: str = "") -> None:
        """Record an episode's `start`, or the `success`, `failure` or `end` of one that runs."""
        self._call("mark", kind, str(note))

    def stop(self) -> None:
        """Brake, and take no actions until `resume`."""
        self._call("stop")

    def resume(self, *, acknowledge: bool = False) -> None:
        """Take actions again. A fault of the arm or the emergency stop needs `acknowledge`."""
        self._call("resume", acknowledge)

    def close(self, *, release: bool | None = False) -> None:
        """Brake, and finish the record. Torque stays on, unless `release`: an unparked arm falls.

        With `release` None, torque goes off only if the arm is parked.
        """
        if kept := self._close("close", release):
            warnings.warn(f"{kept}, so torque stays on; `tickguard park` folds it", stacklevel=2)

    def _close(self, ended_by: str, release: bool | None = False) -> str:
        with signals_deferred():
            if self._video:  # its thread makes calls, so it ends before the lock is taken
                with suppress(TickguardError):  # the next call tells
                    self._call("brake")
                self._video.close()
            if self._map:
                self._map.close()
            return self._close_host(ended_by, release)

    def _close_host(self, ended_by: str, release: bool | None) -> str:
        with self._lock:
            if not self._is_open:
                return ""
            atexit.unregister(self.close)
            with self._stack:
                try:
                    more_s = time.monotonic() - self._began
                    return str(self._call("close", ended_by, release, more_s=more_s))
                finally:
                    self._is_open = False

    def _warn(self, text: str) -> None:
        if self._now_ms() - self._warned_at >= WARN_EVERY_MS:
            self._warned_at = self._now_ms()
            warnings.warn(text, stacklevel=3)

    def _track(self, tracker: Tracker) -> None:
        clock, give = partial(self._call, "clock"), partial(self._call, "see", NAME)
        loop = self._host.loop if isinstance(self._host, ArmHost) else None
        self._stack.callback(Tracking(tracker, clock, give, warnings.warn, loop).close)
        self._call("expect", NAME)

    def _go_toward(self, goal: Floats) -> str:
        """Until it is there or is held up, and hold. Return what live cause there may be."""
        envelope, start = self._envelope, self.command
        self._call("hold")  # the search may outlast a lease
        zones, live = self._call("in_the_way")
        poses = [start, *find_way(envelope, start, goal, zones), goal]
        for row in slow_path(envelope, poses, 1000 / MOVE_HZ, self._speed):
            self._call("act", row, None)
            self.pace(MOVE_HZ)
            live = self._call("in_the_way")[1] or live
            if live and is_held_up(envelope, self.command, row):
                break
        else:
            self._settle_at(goal)
        self._call("hold")
        return str(live)

    def _settle_at(self, goal: Floats) -> None:
        """Until the arm stands still there, or the command has long stood still anywhere."""
        still = STILL_SHARE * self._spans
        poses, commands = deque[Floats](maxlen=STILL_ROWS), deque[Floats](maxlen=SETTLING_ROWS)

        def stands(rows: deque[Floats]) -> bool:
            return len(rows) == rows.maxlen and bool((np.ptp(rows, axis=0) <= still).all())

        while not (
            stands(commands) or (stands(poses) and is_at(self._envelope, commands[-1], goal))
        ):
            self._call("act", goal, None)
            self.pace(MOVE_HZ)
            poses.append(self._joints(wire.MEASURED))
            commands.append(self.command)

    def _show(self, name: str, request: MotionRequest) -> Floats:
        pose = self._envelope.to_units(request.states[-1].joints(wire.MEASURED))
        self._shown.pop(name, None)
        self._shown[name] = pose.copy(), request.droop
        return pose

    def _steady(self, positions: Floats) -> Floats:
        """With the droop added, where they repeat a pose that the script was shown."""
        if not (shown := list(self._shown.values())[::-1]):
            return positions
        pose, droop = min(shown, key=lambda seen: np.median(abs(seen[0] - positions) / self._spans))
        steady: Floats = self._steadier.steady(positions[None], pose, droop)[0]
        return steady

    def _look(self) -> MotionRequest:
        request: MotionRequest = self._call("look")
        return request

    def _joints(self, word: int) -> Floats:
        return self._envelope.to_units(self._look().states[-1].joints(word))

    def _now_ms(self) -> float:
        return self._host.now() if isinstance(self._host, ArmHost) else time.monotonic() * 1000

    def _sleep_until(self, due_ms: float) -> None:
        self._due_ms = due_ms
        while (left := due_ms - (now := self._now_ms())) > 1e-6:
            if isinstance(self._host, ArmHost):
                self._call("advance", min(due_ms - 1e-6, now + STRIDE_MS))
            else:
                time.sleep(left / 1000)

    def _call(self, method: str, *arguments: object, more_s: float = 0.0) -> Any:
        """Ctrl-C waits for its end, since half a turn or half a reply could not be taken up."""
        host, said = self._host, list[str]()
        with self._lock, signals_deferred():
            if not self._is_open:
                raise TickguardError("the arm is closed")
            if isinstance(host, ArmHost):
                return getattr(host, method)(*arguments)
            host.warn = said.append
            try:
                return host.call(method, *arguments, within_s=CALL_S + more_s)
            finally:
                for text in said:
                    warnings.warn(text, stacklevel=3)
