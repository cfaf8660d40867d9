"""A run's forecasts beside what then happened, in bounded memory."""

import threading
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from tickguard.app_processor.forecasting.tubes.calibration import LEVELS, coverage
from tickguard.app_processor.forecasting.tubes.mixture import Outlook, interpolate
from tickguard.protocol.arrays import Floats
from tickguard.protocol.config.tables import Table

KEPT = 64  # forecasts. When there are more, every other one is dropped
DRAWN = 4  # forecasts in the report
MAX_SUBJECTS = 16  # agents or arms that are logged from one batch of forecasts
DRAWN_STEPS = 16

Rows = tuple[tuple[float, ...], ...]
"""[steps, axes]."""


class PlottedForecast(Table):
    """One forecast of one subject, and its actual path."""

    start_s: float
    times: tuple[float, ...] = Field(min_length=1)
    weights: tuple[float, ...] = Field(min_length=1)
    means: tuple[Rows, ...]
    deviations: tuple[Rows, ...]
    actual: Rows


class TubeSummary(Table):
    """The `tubes` key of a run's summary."""

    version: Literal[1] = 1
    axes: tuple[str, ...]
    calls: int
    slowed: int
    held: int
    most_entropy: float
    judged_steps: int
    coverage: tuple[float, ...]
    """The share of steps in each region of `LEVELS`. Empty if no forecast reached its end."""
    sketches: tuple[PlottedForecast, ...]

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        for each in self.sketches:
            shape = (len(each.weights), len(each.times), len(self.axes))
            found = {
                np.shape(each.means),
                np.shape(each.deviations),
                shape[:1] + np.shape(each.actual),
            }
            if found != {shape}:
                raise ValueError("sketches: their shapes disagree")
        if len(self.coverage) not in (0, len(LEVELS)):
            raise ValueError(f"coverage: should be {len(LEVELS)} numbers")
        return self


@dataclass
class _Tracked:
    start: float
    outlook: Outlook
    times: list[float] = field(default_factory=list)
    places: list[Floats] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return bool(self.times) and self.times[-1] >= self.outlook.tubes.times[-1]

    def actual(self) -> Floats:
        wanted = self.outlook.tubes.times
        return interpolate(np.array(self.places), np.array(self.times), wanted, 0).swapaxes(0, 1)


class TubeLog:
    """Compares a run's forecasts with the positions that follow them.

    Subjects are matched by their index in the batch. If their number changes, incomplete forecasts
    are dropped.
    """

    def __init__(self) -> None:
        self._tracked: list[_Tracked] = []
        self._lock = threading.Lock()
        self._calls = self._slowed = self._held = self._subjects = 0
        self._stride, self._entropy, self._time = 1, 0.0, 0.0
        self._axes: tuple[str, ...] = ()

    def add(self, time: float, outlook: Outlook) -> None:
        """`time` is in the policy's own seconds."""
        with self._lock:
            # A policy that is held is not followed, so its tubes cannot be judged.
            if len(outlook.places) != self._subjects or not outlook.speed or time < self._time:
                self._tracked = [each for each in self._tracked if each.complete]
            self._subjects, self._axes, self._time = len(outlook.places), outlook.axes, time
            tubes, places = outlook.tubes, outlook.places[:MAX_SUBJECTS].copy()
            if outlook.speed and self._calls % self._stride == 0 and tubes.is_sound():
                if len(self._tracked) == KEPT:
                    self._tracked, self._stride = self._tracked[::2], 2 * self._stride
                few = replace(outlook, tubes=tubes.take(np.arange(len(places))), places=places)
                self._tracked.append(_Tracked(time, few))
            for each in self._tracked:
                if not each.complete and [time - each.start] > each.times[-1:]:
                    each.times.append(time - each.start)
                    each.places.append(places)
            self._calls += 1
            self._slowed += 0 < outlook.speed < 1
            self._held += not outlook.speed
            self._entropy = max(self._entropy, float(tubes.entropy.max()))

    def outcome(self) -> dict[str, Any]:
        """Its part of the summary: nothing, for a policy that has no tubes."""
        with self._lock:
            complete = [each for each in self._tracked if each.complete]
        if not self._calls:
            return {}
        levels = [level for x in complete for level in x.outlook.tubes.levels(x.actual()).ravel()]
        summary = TubeSummary(
            axes=self._axes,
            calls=self._calls,
            slowed=self._slowed,
            held=self._held,
            most_entropy=round(self._entropy, 3),
            judged_steps=len(levels),
            coverage=coverage(np.array(levels)) if levels else (),
            sketches=tuple(map(_plotted, _spread_out(complete))),
        )
        return {"tubes": summary.model_dump(mode="json")}


def _spread_out(tracked: list[_Tracked]) -> list[_Tracked]:
    """A few forecasts that are spread over the run, and do not overlap."""
    chosen = tracked[:1]
    for each in tracked:
        least = max(each.outlook.tubes.times[-1], (tracked[-1].start - tracked[0].start) / DRAWN)
        if each.start >= chosen[-1].start + least:
            chosen.append(each)
    return chosen[:DRAWN]


def _plotted(tracked: _Tracked) -> PlottedForecast:
    tubes = tracked.outlook.tubes
    steps = np.unique(np.linspace(0, len(tubes.times) - 1, DRAWN_STEPS).round().astype(int))
    arrays = {
        "times": tubes.times[steps],
        "weights": tubes.weights[0],
        "means": tubes.means[0][:, steps],
        "deviations": np.sqrt(np.einsum("ktaa->kta", tubes.covariances[0]))[:, steps],
        "actual": tracked.actual()[0, steps],
    }
    lists = {name: values.round(4).tolist() for name, values in arrays.items()}
    return PlottedForecast(start_s=round(tracked.start, 3), **lists)
