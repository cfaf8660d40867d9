"""The host's side of live obstacles: what each feeder last saw, kept fresh in the governor."""

import math
import threading
from collections.abc import Iterable
from typing import Any

import numpy as np

from tickguard.app_processor.motion.covering import cover, in_step
from tickguard.app_processor.motion.grid import bytes_per_tick
from tickguard.app_processor.runtime.connection import Connection
from tickguard.app_processor.runtime.events import OBSTACLES_TOPIC, EventLog, Recorder
from tickguard.app_processor.runtime.explain import culprit
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.frames import line_bytes
from tickguard.protocol.messages import State, list_number
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.protocol.robot.barrier_table import BAND_M, BarrierTable
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.obstacle_words import obstacles_body
from tickguard.protocol.robot.obstacles import (
    NO_ZONES,
    Obstacle,
    ObstacleList,
    Sighting,
    Zones,
    read_obstacles,
)
from tickguard.protocol.robot.rules import Solid
from tickguard.protocol.robot.workspace import live_names

LINE_SHARE = 0.15  # of the line to the governor, at most
LEAST_PERIOD = 10.0  # ms between two lists
EACH_MS = 0.25  # and for each obstacle, so that fitting them takes a small share of the loop
NEVER = 1 << 24  # ms: the age of what a feeder that has yet to speak has seen
RENEWALS = 4  # of an empty list within `lapse_ms`, once every feeder has left
MAX_FEEDERS = 64
LASTING_MS = 1000  # for which the arm waits before the reason is told
STILL_SHARE = 0.02  # of each joint's range, within which it counts as waiting


def slotted(envelope: Envelope) -> BarrierTable:
    """Raise `InputError` unless its governor holds obstacles."""
    if not (envelope.barriers and envelope.slots):
        raise InputError(
            f"{envelope.profile.name}: it has no slots for obstacles; give the profile a [[point]] "
            "or [[shape]], and an [obstacles] table with slots = 4"
        )
    return envelope.barriers


class ObstacleFeed:
    """Any thread may `expect`, `update` and `remove`. The loop calls `tend` at each turn."""

    def __init__(
        self, envelope: Envelope, connection: Connection, log: EventLog, recorder: Recorder
    ) -> None:
        self._envelope, self._connection = envelope, connection
        self._log, self._recorder = log, recorder
        self._lock = threading.Lock()
        # When each saw them, in host ms: a governor that restarts counts its ticks anew.
        self._seen: dict[str, tuple[float, tuple[Obstacle, ...]]] = {}
        self._changed = False
        self._sequence, self._sent_at, self._free_at = 0, -math.inf, -math.inf
        self._usual_age = 0.0  # that the list before had reached
        self._waiting: tuple[Floats, float] | None = None  # where, and when that is to be told
        self.fed = False
        """Whether there has ever been a feeder."""
        self.sent = ObstacleList(0, ())
        self.trouble = ""
        """Why the arm has to wait for obstacles, if it has."""

    def expect(self, feeder: str) -> None:
        """From now on the arm moves only while this feeder's news is fresh."""
        self._put(feeder, None)

    def update(self, feeder: str, obstacles: Iterable[Obstacle], tick: float) -> None:
        """Replace what a feeder sees. `tick` is that of its oldest evidence."""
        link, now = self._connection.link, self._connection.transport.now()
        seen = min(tick - link.tick_at(0.0), now), read_obstacles(obstacles)
        self._put(feeder, seen if link.connected else None)

    def remove(self, feeder: str) -> None:
        """The feeder leaves, with its obstacles."""
        with self._lock:
            self._changed |= self._seen.pop(feeder, None) is not None

    def holds_up(self, state: State) -> bool:
        """Whether motion must not be sent, since the governor has no list to hold it to."""
        return self.fed and not state.listed

    def zones(self) -> Zones:
        """The obstacles, as far as the governor will swell them if their feeders keep pace."""
        if not self.sent.sightings:
            return NO_ZONES
        tick = max(self._tick(), self.sent.evidence + self._usual_age)
        shapes = tuple(each.obstacle for each in self.sent.sightings)
        return Zones(shapes, self._swells(self.sent.sightings, tick))

    def hindrance(self) -> str:
        """Why a slow move that falls short may be worth trying again; empty if it is not."""
        return self.trouble or "a live obstacle is in the way" * bool(self.sent.sightings)

    def tell_of_wait(self, kept_from: Iterable[str], state: State, now: float) -> None:
        """Name an obstacle that keeps the arm waiting, by the governor or the host's filter."""
        if not self.sent.sightings:
            return
        profile, pose = self._envelope.profile, self._envelope.to_units(state.joints(wire.COMMAND))
        still = STILL_SHARE * (profile.upper - profile.lower)
        if self._waiting and (np.abs(pose - self._waiting[0]) > still).any():
            self._waiting = None
        held = dict(zip(live_names(len(self.sent.sightings)), self.sent.sightings, strict=True))
        names = culprit(state, profile)["barrier"], *kept_from
        if slot := next((name for name in names if name in held), None):
            self._waiting = self._waiting or (pose, now + LASTING_MS)
            if now >= self._waiting[1]:
                self._waiting, found = (pose, math.inf), held[slot].obstacle
                named = slot + f" ('{found.name}')" * bool(found.name)
                place = ", ".join(f"{each:.2f}" for each in _nearest(found, self._arm(pose)[0]))
                text = f"{named}, which is at {place} m and may move at {found.speed:g} m/s"
                self._log.alert("obstacles", f"the arm waits for {text}")

    def status(self) -> list[dict[str, Any]]:
        tick = round(self._tick())
        return [each.to_json() | {"age_ms": tick - seen} for each, seen in self.sent.sightings]

    def tend(self, now: float) -> None:
        link, settings = self._connection.link, self._envelope.profile.obstacles
        if not ((self.fed or settings.required) and link.connected and (state := link.state)):
            return
        self._watch(state, now)
        taken = state.listed == list_number(self._sequence)
        wait = settings.lapse_ms / RENEWALS if taken else 2 * link.transit + LEAST_PERIOD
        due = now >= self._sent_at + wait and not (taken and self._seen)
        if self.fed and now >= self._free_at and (self._changed or due):
            self._send(state, now)

    def _put(self, feeder: str, seen: tuple[float, tuple[Obstacle, ...]] | None) -> None:
        slotted(self._envelope)
        with self._lock:
            if len({*self._seen, feeder}) > MAX_FEEDERS:
                raise InputError(
                    f"obstacles: over {MAX_FEEDERS} feeders; keep to one name for each"
                )
            self._seen[feeder] = seen or self._seen.get(feeder, (-math.inf, ()))
            self._changed = self.fed = True

    def _tick(self) -> float:
        return self._connection.link.tick_at(self._connection.transport.now())

    def _swells(self, sightings: Iterable[Sighting], tick: float) -> Floats:
        table = slotted(self._envelope)
        rest = tick + self._envelope.stopping_ticks + table.settling
        swells = [each.speed * (rest - seen) / 1000 for each, seen in sightings]
        return np.asarray(np.add(swells, table.obstacle_error))

    def _send(self, state: State, now: float) -> None:
        link, table = self._connection.link, slotted(self._envelope)
        with self._lock:
            seen, self._changed = list(self._seen.values()), False
        nobody = -math.inf if table.profile.obstacles.required else now
        oldest = min((when for when, _ in seen), default=nobody)

        def tick_of(when: float) -> int:
            return math.floor(link.tick_at(max(when, now - NEVER)))

        sightings = [Sighting(each, tick_of(when)) for when, shapes in seen for each in shapes]
        age = link.tick_at(now) + link.transit - self.sent.evidence
        self._usual_age = age if age < table.profile.obstacles.lapse_ms else 0.0
        kept = in_step(self._fitted(sightings, state), self.sent.sightings)
        self.sent = ObstacleList(tick_of(oldest), kept)
        body = obstacles_body(table, self.sent)
        self._sequence, self._sent_at = link.send(wire.OBSTACLES, body), now
        on_the_line = line_bytes(len(body) // 4) / bytes_per_tick(table.profile)
        self._free_at = now + max(LEAST_PERIOD, on_the_line / LINE_SHARE, EACH_MS * len(sightings))
        tick = round(self._tick())
        fields = {"sequence": self._sequence, "age_ms": tick - self.sent.evidence}
        self._recorder.message(OBSTACLES_TOPIC, tick, fields | {"obstacles": self.status()})

    def _fitted(self, sightings: list[Sighting], state: State) -> list[Sighting]:
        """Only what cannot come within the arm's reach before the list lapses is left out."""
        table = slotted(self._envelope)
        if len(sightings) <= table.slots:
            return sightings
        centers, solids = self._arm(self._envelope.to_units(state.joints(wire.COMMAND)))
        reach = table.unit * bar.MOST_LENGTH + max(solid.radius for solid in solids) + BAND_M
        swells = self._swells(sightings, self._tick() + table.profile.obstacles.lapse_ms)
        near = [
            each
            for each, swell in zip(sightings, swells, strict=True)
            if each.obstacle.distance(np.zeros(3)) < reach + swell
        ]
        radii = np.array([np.linalg.norm(solid.half) + solid.radius for solid in solids])
        return cover(near, self._swells(near, self._tick()), table.slots, centers, radii)

    def _arm(self, pose: Floats) -> tuple[Floats, list[Solid]]:
        """The points and shapes that move, after their centres."""
        table = slotted(self._envelope)
        bodies = sorted({rule.body for group in table.live for rule in group.rules})
        centers = table.workspace.frames(pose[None])[0, bodies, :3, 3]
        return centers, [table.solids[body] for body in bodies]

    def _watch(self, state: State, now: float) -> None:
        settings, trouble = self._envelope.profile.obstacles, ""
        with self._lock:
            late = [name for name, (at, _) in self._seen.items() if now - at > settings.lapse_ms]
        if state[wire.REFUSAL] == wire.REFUSED_SHAPE and self.holds_up(state):
            trouble = "this governor has no room for obstacles; use a Pico, or `tickguard governor`"
        elif late:
            trouble = f"no obstacles came from {' or '.join(late)} in time"
        elif settings.required and not self._seen:
            trouble = "the profile requires obstacles, and nothing gives any"
        waits = state[wire.CAUSE] == wire.CAUSE_OBSTACLES or (self.holds_up(state) and not late)
        if trouble not in ("", self.trouble) and state.armed and waits:
            self._log.alert("obstacles", f"the arm waits: {trouble}")
        if waits or not trouble:
            self.trouble = trouble * state.armed


def _nearest(obstacle: Obstacle, points: Floats) -> Floats:
    """The place in its box that is nearest to any of them."""
    local = (points[obstacle.distance(points).argmin()] - obstacle.center) @ obstacle.rotation
    half = obstacle.size / 2
    return np.asarray(obstacle.center + obstacle.rotation @ local.clip(-half, half))
