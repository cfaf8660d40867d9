"""Keeping a run's map, and giving the governor its obstacles.

The cameras may be in another process than the loop, as an `Arm`'s are. So `Mapper` is the loop's
side, and `MapBuilder` is theirs. Whatever goes wrong, no obstacles are renewed, and they lapse.
"""

import math
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from tickguard.app_processor.cameras import Cameras, Moment, Scan
from tickguard.app_processor.cameras.taps import Recent
from tickguard.app_processor.mapping.watch import Snapshot, Watch
from tickguard.app_processor.runtime.events import MAP_TOPIC
from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.app_processor.runtime.obstacles import LASTING_MS
from tickguard.app_processor.runtime.poses import HeardPoses
from tickguard.app_processor.scene.cells import pack_cells
from tickguard.protocol.arrays import Depth, Floats
from tickguard.protocol.errors import describe_error
from tickguard.protocol.robot.envelope import Envelope

FEEDER = "the depth cameras"
POLL_MS = 10
SHOWN_MS = 100  # between two maps in the record and the status
SKEWS_MS = (-15, 0, 15, 30)  # by which a frame's time may be off. It errs early
CLOSING_S = 5.0

Poll = Callable[[Snapshot | None, str], Recent | None]


class Mapper:
    """Make it before arming: nothing moves until the first obstacles have come."""

    def __init__(self, loop: HostLoop) -> None:
        self.latest: Snapshot | None = None
        self.shown: dict[str, Any] | None = None
        """A recent map, packed for the 3-D view."""
        self._loop, self._shown_tick = loop, -math.inf
        profile = loop.envelope.profile
        self._max_age_ms, self._too_old_at = profile.map.max_age_ms, math.inf
        self._poses = HeardPoses(loop, self._max_age_ms)
        self._trouble, self._told_at = "", math.inf
        loop.obstacles.expect(FEEDER)
        loop.watchers.append(self._watch)

    def poll(self, snapshot: Snapshot | None, trouble: str) -> Recent | None:
        """Take what is new of the map, and return what is new of the arm."""
        loop = self._loop
        if snapshot and abs(snapshot.tick - self._shown_tick) >= SHOWN_MS:
            self._show(snapshot)
        with loop.lock:
            if snapshot:
                self.latest = snapshot
                loop.obstacles.update(FEEDER, snapshot.obstacles, snapshot.tick)
                self._too_old_at = snapshot.tick - loop.link.tick_at(0.0) + self._max_age_ms
            self._tell(trouble)
            return self._poses.take() if self._poses.states else None

    def _show(self, snapshot: Snapshot) -> None:
        self._shown_tick = snapshot.tick
        self.shown = pack_cells(snapshot.lower, snapshot.voxel, snapshot.cells)
        if self._loop.armed:
            self._loop.recorder.message(MAP_TOPIC, snapshot.tick, self.shown)

    def _watch(self, loop: HostLoop) -> None:
        self._poses.listen()
        if loop.transport.now() > self._too_old_at:  # sooner than the governor would find it so
            self._too_old_at = math.inf
            loop.obstacles.update(FEEDER, (), -math.inf)

    def _tell(self, trouble: str) -> None:
        now = self._loop.transport.now()
        if trouble != self._trouble:
            self._trouble, self._told_at = trouble, now + LASTING_MS
        if trouble and now >= self._told_at:
            self._told_at = math.inf
            self._loop.log.alert("map", trouble)


class MapBuilder:
    """Takes each new frame into the map, with the joints as they were at its capture."""

    def __init__(self, envelope: Envelope, cameras: Cameras, poll: Poll) -> None:
        self._envelope, self._profile = envelope, envelope.profile
        self._cameras, self._poll = cameras, poll
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="map", daemon=True)
        self._due = -math.inf
        self._begin()

    def start(self, virtual: HostLoop | None = None) -> None:
        """In a thread of its own, or else in the turns of a loop in virtual time."""
        if virtual:
            virtual.watchers.append(self._turn)
        else:
            self._thread.start()

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join(CLOSING_S)

    def _turn(self, loop: HostLoop) -> None:
        if (now := loop.transport.now()) >= self._due:
            self._due = now + POLL_MS
            self._step()

    def _begin(self) -> None:
        self._watch = Watch(self._envelope, self._cameras.mounts())
        self._ticks, self._poses = np.empty(0), np.empty((0, len(self._profile.joints)))
        self._frames: dict[str, Depth] = {}
        self._unused: dict[str, Scan] = {}
        self._moment: Moment | None = None
        self._trouble = self._sight = ""

    def _run(self) -> None:
        while not self._closing.wait(POLL_MS / 1000):
            try:
                self._step()
            except Exception as error:  # a camera may raise anything, and may recover
                self._trouble = self._sight = f"the map failed: {describe_error(error)}"

    def _step(self) -> None:
        self._hear(self._poll(None, self._trouble))
        if not self._moment:
            return
        looks = [self._look(name, self._moment) for name in self._cameras.depth]
        if any(is_new for is_new, _ in looks) and len(self._watch.ticks) == len(looks):
            snapshot = self._watch.snapshot(self._poses[-1])
            self._sight = snapshot.trouble
            self._hear(self._poll(snapshot, self._trouble))
        self._trouble = next((trouble for _, trouble in looks if trouble), self._sight)

    def _hear(self, recent: Recent | None) -> None:
        if recent is None:
            return
        ticks, poses = np.append(self._ticks, recent.ticks), np.vstack([self._poses, recent.poses])
        if (np.diff(ticks) < 0).any():  # another governor, with a clock of its own
            self._begin()
            ticks, poses = ticks[-1:], poses[-1:]
        kept = ticks >= ticks[-1] - 2 * self._profile.map.max_age_ms
        self._ticks, self._poses = ticks[kept], poses[kept]
        self._moment = Moment(int(ticks[-1]), poses[-1:], 1, recent.start_tick, recent.clock_offset)

    def _look(self, name: str, moment: Moment) -> tuple[bool, str]:
        """Whether the map took in a frame, and why the camera's newest is too old, if it is."""
        scan, most_ms = self._cameras.scan(name, moment), self._profile.map.max_age_ms
        if scan.depth is not self._frames.get(name) and name not in self._unused:
            # A frame's tick is taken once, as the estimate of the clocks' offset wanders.
            tick = max(scan.tick, self._watch.ticks.get(name, scan.tick))
            self._frames[name], self._unused[name] = scan.depth, replace(scan, tick=tick)
        if moment.tick - scan.tick > most_ms:
            self._unused.pop(name, None)
            why = scan.trouble or f"its newest frame is over {most_ms} ms old"
            return False, f"camera '{name}': {why}, so the arm waits"
        if name not in self._unused or self._unused[name].tick > moment.tick:
            return False, ""  # the joints at its capture are yet to be heard of
        scan = self._unused.pop(name)
        if scan.tick < self._ticks[0]:
            return False, ""
        poses = self._poses_at(scan.tick + np.array(SKEWS_MS, float))
        self._watch.see(name, scan, poses[SKEWS_MS.index(0)], np.unique(poses, axis=0))
        return True, ""

    def _poses_at(self, ticks: Floats) -> Floats:
        return np.array([np.interp(ticks, self._ticks, joint) for joint in self._poses.T]).T
