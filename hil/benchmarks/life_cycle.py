"""A working life in which sensors wear and the tray moves, under scheduled or monitored upkeep.

Scheduled upkeep replaces the sensor and retrains, every time. Monitored upkeep does what the first
alarm advises, and restarts the monitors. Their new reference is either at hand, as in the paper,
from trial episodes that are no part of the life; or it is gathered at work, as a daemon does.
"""

from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from tickguard.app_processor.monitors.settings import Settings
from tickguard.app_processor.monitors.state import MonitorState
from tickguard.firmware_sim.arm.scenes import GOAL_RADIUS
from tickguard.hil.benchmarks.reach import TRAY, Episodes, Reacher, Table, World
from tickguard.protocol.arrays import Floats

NOISY = 35.0  # grey levels, of a worn sensor
TAUGHT, LESSON = 300, 40  # demonstrations: at first, and with each retraining
AT_HAND = 100  # episodes of a reference
LEAST_MOVE = 0.25  # of the table
PLANS = ((100, 100), (100, 50), (50, 50))  # episodes between shifts on average, and between upkeeps

Upkeep: TypeAlias = int | Literal["reference_at_hand", "reference_gathered"]
MONITORED: tuple[Upkeep, ...] = ("reference_at_hand", "reference_gathered")


class Life:
    """`upkeep` is the episodes between scheduled ones, or else how the monitors get a reference."""

    def __init__(self, table: Table, upkeep: Upkeep, rng: np.random.Generator) -> None:
        self.world, self.interventions = World(), 0
        self._table, self._upkeep, self._rng = table, upkeep, rng
        self._policy = Reacher.taught(table.draw(self.world, TAUGHT, rng, taught=True))
        self._restart_monitors()

    def work(self, number: int) -> float:
        """One episode, and any upkeep after it. Return its error in mm."""
        episode = self._table.draw(self.world, 1, self._rng, taught=False)
        error = float(self._table.errors_mm(self._policy, episode)[0])
        if isinstance(self._upkeep, int):
            if (number + 1) % self._upkeep == 0:
                self._replace_sensor()
                self._retrain()
        elif cause := self._monitor(episode):
            (self._retrain if cause == "environment" else self._replace_sensor)()
            self._restart_monitors()
        return error

    def _monitor(self, episodes: Episodes) -> str | None:
        taps = self._policy.taps(episodes.pictures)
        for index in range(len(episodes.pictures)):
            if self._monitors.take({tap: rows[index] for tap, rows in taps.items()}):
                return self._monitors.findings().cause
        return None

    def _restart_monitors(self) -> None:
        at_hand = self._upkeep == "reference_at_hand"
        self._monitors = MonitorState(Settings(reference=AT_HAND) if at_hand else Settings())
        if at_hand:
            self._monitor(self._table.draw(self.world, AT_HAND, self._rng, taught=False))

    def _replace_sensor(self) -> None:
        self.world = replace(self.world, noise=World().noise)
        self.interventions += 1

    def _retrain(self) -> None:
        lesson = self._table.draw(self.world, LESSON, self._rng, taught=True)
        self._policy = self._policy.retrained(lesson, weighted=True)
        self.interventions += 1


def life_cycles(
    table: Table, lives: int, length: int, rng: np.random.Generator
) -> dict[str, dict[str, dict[str, float]]]:
    """Means over `lives`, for each plan. All kinds of upkeep meet the same shifts."""
    gaps = dict.fromkeys(gap for gap, _ in PLANS)
    fates = {gap: [_shifts(gap, length, rng) for _ in range(lives)] for gap in gaps}

    def outcome(gap: int, upkeep: Upkeep) -> dict[str, float]:
        lived = np.array([_live(Life(table, upkeep, rng), fate, length) for fate in fates[gap]])
        names = ("failures", "error_mm", "interventions")
        figures = dict(zip(names, lived.mean(axis=0).round(1).tolist(), strict=True))
        return figures | {
            "failures_standard_error": round(float(lived[:, 0].std() / lives**0.5), 1)
        }

    monitored = {gap: {str(kind): outcome(gap, kind) for kind in MONITORED} for gap in gaps}
    return {
        f"shifts every {gap}, upkeep every {upkeep}": {
            **monitored[gap],
            "scheduled": outcome(gap, upkeep),
        }
        for gap, upkeep in PLANS
    }


def _shifts(gap: int, length: int, rng: np.random.Generator) -> dict[int, Floats | None]:
    """By episode: the tray's new place, or None where the sensor wears."""
    shifts: dict[int, Floats | None] = {}
    tray = np.zeros(2)
    for episode in np.flatnonzero(rng.random(length) < 1 / gap).tolist():
        shifts[episode] = None
        if rng.random() < 0.5:
            places = rng.uniform(0, 1 - TRAY, (100, 2))
            tray = shifts[episode] = places[np.linalg.norm(places - tray, axis=1) > LEAST_MOVE][0]
    return shifts


def _live(life: Life, shifts: dict[int, Floats | None], length: int) -> tuple[float, float, float]:
    """Reaches that missed the ball, the mean error in mm, and interventions."""
    errors = np.empty(length)
    for episode in range(length):
        if (tray := shifts.get(episode)) is not None:
            life.world = replace(life.world, tray=(tray[0], tray[1]))
        elif episode in shifts:
            life.world = replace(life.world, noise=NOISY)
        errors[episode] = life.work(episode)
    return float((errors > 1000 * GOAL_RADIUS).sum()), float(errors.mean()), life.interventions
