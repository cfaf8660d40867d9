"""When a martingale raises an alarm, and which alarm came first."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from tickguard.app_processor.monitors.diagnosis import UPSTREAM, Cause, cause_of
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError

FALSE_ALARM = 0.01
LEAD = math.log(50)  # a factor of 50 between martingales: about six episodes of right guesses


def log_threshold(taps: int, false_alarm: float) -> float:
    """The log of the value at which a martingale raises an alarm.

    Without drift, any of `taps` martingales reaches it with a chance of at most `false_alarm`, by
    Ville's inequality and the union bound.
    """
    if not 1e-12 <= false_alarm < 1:
        raise InputError(f"--false-alarm {false_alarm:g}: it must be from 1e-12 to below 1")
    return math.log(taps / false_alarm)


class Alarms:
    """The alarms of a set of taps. Once raised, an alarm stays raised.

    A sensor or lighting fault also shows in every tap downstream, and chance would decide which
    alarms first. So a downstream tap waits until it leads all quiet upstream taps by `LEAD`.
    Delaying an alarm cannot add a false one.
    """

    def __init__(
        self, taps: Iterable[str], false_alarm: float, causes: Mapping[str, Cause]
    ) -> None:
        self.episodes: dict[str, int | None] = dict.fromkeys(taps)
        """For each tap, the episode of the stream, from 0, at which its alarm came."""
        self.first: str | None = None
        """The tap whose alarm came first. In a tie, the one with the highest martingale."""
        self.false_alarm, self.causes = false_alarm, causes
        self._threshold = log_threshold(len(self.episodes), false_alarm)
        self._upstream = np.array([cause_of(tap, causes) in UPSTREAM for tap in self.episodes])

    @property
    def quiet(self) -> Floats:
        """For each tap, 1 if it has raised no alarm, or else 0."""
        return np.array([episode is None for episode in self.episodes.values()], np.float64)

    def check(self, log_values: Floats, episode: int) -> list[str]:
        """Return the taps whose alarm these values raise."""
        if log_values.max() < self._threshold:
            return []
        quiet, taps = self.quiet > 0, list(self.episodes)
        highest_upstream = log_values.max(where=quiet & self._upstream, initial=-np.inf)
        due = quiet & (log_values >= self._threshold)
        due &= self._upstream | (log_values >= highest_upstream + LEAD)
        raised = [taps[index] for index in np.argsort(-log_values, kind="stable") if due[index]]
        self.episodes |= dict.fromkeys(raised, episode)
        if raised and self.first is None:
            self.first = raised[0]
        return raised
