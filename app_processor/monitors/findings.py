"""What a set of monitors has found: the JSON of `monitor`, of `status` and of a run's summary."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from tickguard.app_processor.monitors.alarms import Alarms
from tickguard.app_processor.monitors.diagnosis import ADVICE, Cause, cause_of
from tickguard.protocol.arrays import Floats


class Findings(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    first: str | None = None
    alarms: dict[str, int | None] = {}
    cause: Cause | None = None
    advice: str = ""
    episodes: int = Field(0, ge=0, lt=1 << 53)
    """Episodes of the stream so far."""
    reference_wanted: int = 0
    """Episodes still to be gathered before any is tested."""
    false_alarm: float = Field(ge=1e-12, lt=1)
    """The bound on the chance of a false alarm, for all taps together."""
    log10_threshold: float = Field(0, ge=0, le=20)
    log10_martingales: dict[str, list[float]] = {}
    """By tap, the martingale's value after each of the latest episodes."""

    @classmethod
    def of(cls, alarms: Alarms, log_values: Sequence[Floats], episodes: int) -> Self:
        """`log_values` are the martingales' natural logarithms, [episodes, taps]."""
        taps = alarms.episodes
        paths = np.round(np.reshape(log_values, (-1, len(taps))).T / math.log(10), 2)
        cause = None if alarms.first is None else cause_of(alarms.first, alarms.causes)
        return cls(
            first=alarms.first,
            alarms=taps,
            cause=cause,
            advice=ADVICE[cause] if cause else "",
            episodes=episodes,
            false_alarm=alarms.false_alarm,
            log10_threshold=math.log10(len(taps) / alarms.false_alarm),
            log10_martingales=dict(zip(taps, paths.tolist(), strict=True)),
        )

    @property
    def headline(self) -> str:
        if self.reference_wanted:
            return f"Gathering the reference: {self.reference_wanted} more to go."
        if self.first is None:
            return f"No drift in {self.episodes} episode{'s' * (self.episodes != 1)}."
        episode = self.alarms.get(self.first)
        return f"Drift in '{self.first}' at episode {episode}. Likely cause: {self.cause}."

    @property
    def bound(self) -> str:
        return (
            f"An alarm comes at {len(self.alarms) / self.false_alarm:,.0f}. Without drift, the "
            f"chance of any is at most {100 * self.false_alarm:g}%."
        )
