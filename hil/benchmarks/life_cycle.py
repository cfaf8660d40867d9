"""A long deployment in which the sensor wears and the tray moves, under three kinds of maintenance.

Scheduled maintenance replaces the sensor and retrains, every time. With `alarms` it does what the
first drift alarm advises. With `holds` an unfamiliar picture is not acted on, and repeated holds
call for the scheduled maintenance at once. Both then take a new reference, from extra episodes that
are not scored, as in the paper.
"""

import math
from collections import deque
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from tickguard.app_processor.monitors.settings import Settings
from tickguard.app_processor.monitors.state import MonitorState
from tickguard.hil.benchmarks.reach import (
    MISS_MM,
    TRAY,
    Episodes,
    Hold,
    ImagePool,
    LinearPolicy,
    World,
)
from tickguard.protocol.arrays import Floats

NOISY = 35.0  # grey levels, of a worn sensor
FIRST_DEMOS, NEW_DEMOS = 300, 40  # demonstrations: at first, and with each retraining
REFERENCE = 100  # episodes
FALSE_HOLDS = 0.02
HOLDS, WITHIN = 2, 4  # so many holds within so many episodes call for maintenance
LEAST_MOVE = 0.25  # of the table
GAPS = (100, 50)  # mean episodes between shifts

Maintenance: TypeAlias = int | Literal["alarms", "holds"]
Shifts: TypeAlias = dict[int, Floats | None]
"""By episode: the tray's new place, or None where the sensor wears."""
MONITORED: tuple[Maintenance, ...] = ("alarms", "holds")


class Deployment:
    """`maintenance` is a period in episodes, or else what calls for it."""

    def __init__(self, pool: ImagePool, maintenance: Maintenance, rng: np.random.Generator) -> None:
        self.world, self.interventions = World(), 0
        self._pool, self._maintenance, self._rng = pool, maintenance, rng
        self._policy = LinearPolicy.train(pool.draw(self.world, FIRST_DEMOS, rng, training=True))
        self._restart_monitors()

    def run_episode(self, number: int) -> float:
        """One episode, and any maintenance after it. Return its error in mm, or NaN if it held."""
        episode = self._pool.draw(self.world, 1, self._rng, training=False)
        error, due = float(self._pool.errors_mm(self._policy, episode)[0]), False
        if isinstance(self._maintenance, int):
            due = (number + 1) % self._maintenance == 0
        elif self._maintenance == "holds":
            self._held.append(bool(self._hold.holds(episode.images)[0]))
            error, due = math.nan if self._held[-1] else error, sum(self._held) >= HOLDS
        elif cause := self._monitor(episode):
            (self._retrain if cause == "environment" else self._replace_sensor)()
            self._restart_monitors()
        if due:
            self._replace_sensor()
            self._retrain()
            self._restart_monitors()
        return error

    def _monitor(self, episodes: Episodes) -> str | None:
        taps = self._policy.taps(episodes.images)
        for index in range(len(episodes.images)):
            if self._monitors.take({tap: rows[index] for tap, rows in taps.items()}):
                return self._monitors.findings().cause
        return None

    def _restart_monitors(self) -> None:
        if isinstance(self._maintenance, int):
            return
        reference = self._pool.draw(self.world, REFERENCE, self._rng, training=False)
        if self._maintenance == "holds":
            self._hold, self._held = Hold(reference, FALSE_HOLDS), deque[bool](maxlen=WITHIN)
        else:
            self._monitors = MonitorState(Settings(reference=REFERENCE))
            self._monitor(reference)

    def _replace_sensor(self) -> None:
        self.world = replace(self.world, noise=World().noise)
        self.interventions += 1

    def _retrain(self) -> None:
        dataset = self._pool.draw(self.world, NEW_DEMOS, self._rng, training=True)
        self._policy = self._policy.retrained(dataset, weighted=True)
        self.interventions += 1


def life_cycles(
    pool: ImagePool, lives: int, length: int, rng: np.random.Generator
) -> dict[str, dict[str, dict[str, float]]]:
    """Means over `lives`. All kinds of maintenance meet the same shifts.

    Each monitored kind is set against a schedule that has at least as many interventions.
    """
    found: dict[str, dict[str, dict[str, float]]] = {}
    for gap in GAPS:
        schedules = [_shifts(gap, length, rng) for _ in range(lives)]
        found[f"shifts every {gap}"] = outcomes = {}
        for kind in MONITORED:
            outcomes[str(kind)] = monitored = _outcome(pool, kind, schedules, length, rng)
            period = length // max(math.ceil(monitored["interventions"] / 2), 1)
            scheduled = _outcome(pool, period, schedules, length, rng)
            outcomes[f"scheduled, as many as {kind}"] = scheduled | {"every": period}
    return found


def _outcome(
    pool: ImagePool,
    maintenance: Maintenance,
    schedules: list[Shifts],
    length: int,
    rng: np.random.Generator,
) -> dict[str, float]:
    runs = np.array([_run(Deployment(pool, maintenance, rng), each, length) for each in schedules])
    figures = *runs.mean(axis=0), *(runs[:, :2].std(axis=0) / len(runs) ** 0.5)
    names = "missed", "held", "interventions", "missed_standard_error", "held_standard_error"
    return dict(zip(names, np.round(figures, 1).tolist(), strict=True))


def _shifts(gap: int, length: int, rng: np.random.Generator) -> Shifts:
    shifts: Shifts = {}
    tray = np.zeros(2)
    for episode in np.flatnonzero(rng.random(length) < 1 / gap).tolist():
        shifts[episode] = None
        if rng.random() < 0.5:
            places = rng.uniform(0, 1 - TRAY, (100, 2))
            tray = shifts[episode] = places[np.linalg.norm(places - tray, axis=1) > LEAST_MOVE][0]
    return shifts


def _run(deployment: Deployment, shifts: Shifts, length: int) -> tuple[float, float, float]:
    """Reaches that missed the ball, those that were held, and interventions."""
    errors = np.empty(length)
    for episode in range(length):
        if (tray := shifts.get(episode)) is not None:
            deployment.world = replace(deployment.world, tray=(tray[0], tray[1]))
        elif episode in shifts:
            deployment.world = replace(deployment.world, noise=NOISY)
        errors[episode] = deployment.run_episode(episode)
    return float((errors > MISS_MM).sum()), float(np.isnan(errors).sum()), deployment.interventions
