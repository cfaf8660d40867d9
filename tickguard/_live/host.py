"""The host loop behind an `Arm`, fed by its actions.

In real time it is the object of a `Child`, so nothing that a script does can hold up a heartbeat.
"""

import atexit
import math
import signal
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

from tickguard._assembly import Assembly
from tickguard._daemon import Daemon
from tickguard._runs import Facts, ending, may_clear_fault, recorded, refusal_as_bad_input
from tickguard.app_processor.cameras.taps import Recent
from tickguard.app_processor.daemon.settings import Settings
from tickguard.app_processor.daemon.systemd import prioritising_this_thread
from tickguard.app_processor.mapping.watch import Snapshot
from tickguard.app_processor.motion.droop import DroopEstimate
from tickguard.app_processor.progress import no_progress
from tickguard.app_processor.runtime.actions import ActionSource
from tickguard.app_processor.runtime.control import HOLDS_IN_A_LEASE
from tickguard.app_processor.runtime.loop import PATIENCE_MS, HostLoop, RefusedError
from tickguard.app_processor.runtime.sources import MotionRequest
from tickguard.app_processor.runtime.supervisor import PolicySupervisor
from tickguard.app_processor.runtime.video import Counts, VideoClock
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import TickguardError
from tickguard.protocol.robot.fitting import unparked
from tickguard.protocol.robot.obstacles import Obstacle, Zones
from tickguard.protocol.signals import ENDINGS, on_signals


class ArmHost:
    """It connects, and waits for `start`. With `service` it is a daemon, with a control socket."""

    def __init__(
        self,
        assembly: Assembly,
        folder: Path,
        service: Settings | None,
        command: str,
        report: bool,
        approach: bool,
    ) -> None:
        self._acknowledge, self._closed = assembly.setup.acknowledge, False
        self._source = ActionSource(assembly.envelope, self.now)
        self._source.creeps = approach
        self._held: Floats | None = None
        self._hold_due = -math.inf
        self._start_tick = 0
        self._outcome: Facts = {}
        self._daemon: Daemon | None = None
        self._thread: threading.Thread | None = None
        self._video_clock: VideoClock | None = None
        self._end: tuple[bool, int] | None = None  # whether it was armed, and the tick
        supervisor = PolicySupervisor.of(self._source, name="actions")
        with on_signals(assembly.interrupt), ExitStack() as stack:
            if service:
                self._daemon = stack.enter_context(Daemon(service, assembly, supervisor))
                loop = self._daemon.loop
                stack.callback(loop.interrupt)  # or a refusal would mark its folder as incomplete
            else:
                about = {"command": command}
                run = recorded(assembly, lambda _: supervisor, about, folder, report=report)
                loop, self._outcome, _ = stack.enter_context(run)
            self._loop: HostLoop = loop
            self._mapper = assembly.mapper
            loop.first_motion_ms = math.inf  # a script may yet load its policy
            loop.watchers.append(self._keep_holding)
            loop.connect()
            with refusal_as_bad_input(loop):
                self._acknowledge = may_clear_fault(loop, self._acknowledge)
                loop.check_start()
            self._stack = stack.pop_all()
        if not loop.transport.virtual:
            self._run_in_background()

    @property
    def loop(self) -> HostLoop:
        return self._loop

    def start(self) -> str | None:
        """Arm, and return at `start_tick` with the address of the live view, if there is one."""
        loop = self._loop
        with refusal_as_bad_input(loop):
            loop.arm(self._acknowledge)
        first = self._start_tick = loop.start_tick or 0
        loop.wait(lambda: loop.state.tick - loop.state.age(wire.SENSED) >= first, PATIENCE_MS)
        return self._daemon.view.address if self._daemon and self._daemon.view else None

    def look(self) -> MotionRequest:
        """What a policy's observation would be made of."""
        loop = self._loop
        with loop.lock:
            if loop.trouble:
                raise TickguardError(f"{loop.transport.name}: {loop.trouble}")
            offset, state = loop.link.tick_at(0.0), loop.state
            droop = (loop.streamer.droop if loop.streamer else DroopEstimate(loop.envelope)).at(
                state
            )
            return MotionRequest(
                (state,), None, self._start_tick, 0.0, offset, due=loop.tick, droop=droop
            )

    def act(self, positions: Floats, evidence: int | None) -> str:
        """Return why it was dropped, if it was. `evidence` is a tick, or None for now."""
        loop = self._loop
        with loop.lock:
            if why := self.why_stopped():
                mend = "" if self._daemon else "; it takes no actions until resume()"
                raise TickguardError(f"the arm has stopped: {why}{mend}")
            if self._held is not None and loop.streamer:
                loop.streamer.approach_again()
            self._held = None
            age_ms = 0.0 if evidence is None else max(loop.tick - evidence, 0.0)
            return self._source.add(positions, age_ms)

    def hold(self) -> None:
        """Stay at the command until the next action. A move that has ended is no silence."""
        with self._loop.lock:
            self._held = self._loop.command

    def why_stopped(self) -> str:
        loop = self._loop
        with loop.lock:
            if loop.armed:
                return ""
            if loop.trouble or loop.state[wire.CAUSE] != wire.CAUSE_LEASE:
                return loop.trouble or loop.explain(loop.state)
            timing = loop.envelope.profile.timing
            most_s = (timing.lease_ms + timing.resume_ms) / 1000
            return f"no action on a fresh observation came for {most_s:g} s (lease_ms + resume_ms)"

    def advance(self, until_ms: float) -> None:
        """In virtual time: turn the loop until then."""
        self._loop.driver = threading.current_thread()
        self._loop.wait(lambda: self._loop.transport.now() >= until_ms)

    def now(self) -> float:
        return self._loop.transport.now()

    def clock(self) -> tuple[float, float]:
        """The governor's tick, and the time of an observation that is made now."""
        tick = self._loop.tick
        return tick, 0.0 if self._loop.start_tick is None else max(
            tick - self._start_tick, 0
        ) / 1000

    def expect(self, feeder: str) -> None:
        self._loop.obstacles.expect(feeder)

    def see(self, feeder: str, obstacles: tuple[Obstacle, ...] | None, tick: float) -> None:
        """With None the feeder leaves."""
        if obstacles is None:
            self._loop.obstacles.remove(feeder)
        else:
            self._loop.obstacles.update(feeder, obstacles, tick)

    def in_the_way(self) -> tuple[Zones, str]:
        return self._loop.obstacles.zones(), self._loop.obstacles.hindrance()

    def mark(self, kind: str, note: str) -> None:
        self._loop.marks.mark(kind, note)

    def count_marks(self) -> dict[str, int | bool]:
        return self._loop.marks.status()

    def poll_video(self, counts: Counts, trouble: str, last: bool) -> Recent | None:
        """For the cameras in the script's process."""
        self._video_clock = self._video_clock or VideoClock(self._loop)
        return self._video_clock.poll(counts, trouble, last)

    def poll_map(self, snapshot: Snapshot | None, trouble: str) -> Recent | None:
        assert self._mapper
        return self._mapper.poll(snapshot, trouble)

    def stop(self) -> None:
        self._take_over()
        self._loop.halt()

    def resume(self, acknowledge: bool) -> None:
        self._take_over()
        if not self._loop.armed:
            self._held = None
            self._loop.arm(may_clear_fault(self._loop, acknowledge, resuming=True), start_in=0)

    def brake(self) -> None:
        """The first half of `close`, for a script that has a video to finish before the report."""
        loop = self._loop
        if loop.start_tick is not None and not self._end:
            self._end = loop.armed, loop.state.tick
            loop.interrupt()
            loop.finish()

    def close(self, ended_by: str, release: bool | None = False) -> str:
        """Brake and finish the record. With `release` None, a parked arm loses torque.

        Return why it was not parked, if that kept torque on.
        """
        loop, was_closed, self._closed = self._loop, self._closed, True
        if was_closed:
            return ""
        with on_signals(lambda: None), no_progress(), self._stack:
            if self._thread:
                self._thread.join()
            loop.driver = threading.current_thread()
            if loop.start_tick is None:  # it was never armed
                return ""
            if ended_by != "error":
                loop.interrupt()
            was_armed, end_tick = self._end or (loop.armed, int(loop.tick))
            if self._daemon:
                self._daemon.brake(end_tick if self._end else None)
            else:
                ended_by = ended_by if was_armed or ended_by == "error" else "stop"
                self._outcome |= ending(loop, ended_by, end_tick, loop.finish())
            kept = unparked(loop.envelope.profile, loop.pose) if release is None else ""
            if release is not False and not kept:
                self._outcome["released"] = released = loop.finish(wire.DISARM)
                if not released:
                    raise RefusedError("the governor did not confirm that torque is off")
            return kept

    def _keep_holding(self, loop: HostLoop) -> None:
        if self._held is None:
            return
        if not loop.armed:
            self._held = None
        elif self.now() >= self._hold_due:
            self._hold_due = self.now() + loop.envelope.profile.timing.lease_ms / HOLDS_IN_A_LEASE
            self._source.add(self._held)

    def _take_over(self) -> None:
        """In virtual time, whichever thread gives an order turns the loop."""
        if not self._thread:
            self._loop.driver = threading.current_thread()

    def _run_in_background(self) -> None:
        """This process then ends on a signal or with its parent, and closes the host as it does."""

        def turn() -> None:
            with prioritising_this_thread():
                self._loop.wait(lambda: self._closed)

        self._thread = self._loop.driver = threading.Thread(target=turn, name="loop", daemon=True)
        self._thread.start()
        for kind in ENDINGS:
            signal.signal(kind, lambda *_: sys.exit())

        @atexit.register
        def close() -> None:
            with suppress(TickguardError):
                self.close("error")
