"""Several recency martingales at once, under one bound on false alarms."""

import math
from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tickguard.app_processor.monitors.alarms import FALSE_ALARM, Alarms
from tickguard.app_processor.monitors.arrays import (
    LEAST_REFERENCE,
    check_match,
    check_taps,
    shapes_of,
)
from tickguard.app_processor.monitors.classifier import RecencyClassifier
from tickguard.app_processor.monitors.diagnosis import Cause
from tickguard.app_processor.monitors.martingales import BETS, log_gain
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, suggest

RESERVE = 200  # unused episodes to keep: enough to find a late shift at an accuracy of 0.7
MOST_SET_ASIDE = 2  # in a row
STREAK_ACCURACY = 0.85
STREAK_FADE = 0.9  # at each tie, so that a tap that only ties does not stay suspect


class DriftMonitor:
    """Watches a stream of episodes for a change from `reference`, which has a row for each.

    While all episodes are exchangeable, the chance that any tap ever raises an alarm is at most
    `false_alarm`. That needs a partner for each new episode that has never been used. So when few
    are left, some new episodes are set aside unseen, as partners for later ones.
    """

    def __init__(
        self,
        reference: Mapping[str, ArrayLike],
        *,
        false_alarm: float = FALSE_ALARM,
        method: str = "restart",
        causes: Mapping[str, Cause] | None = None,
        seed: int = 0,
    ) -> None:
        if method not in BETS:
            raise InputError(f"method '{method}': {suggest(method, BETS)}")
        taps = check_taps(reference, "reference", LEAST_REFERENCE)
        self.alarms = Alarms(taps, false_alarm, causes or {})
        self.episodes = 0
        self.shapes = shapes_of(taps)
        order = np.random.default_rng(seed).permutation(len(next(iter(taps.values()))))
        self.unused = deque([rows[index] for rows in taps.values()] for index in order)
        """Episodes that are yet to be partners, each a row for every tap."""
        self.classifiers = [RecencyClassifier((rows[0].size,)) for rows in taps.values()]
        self.martingale = BETS[method]((len(taps),))
        self.log_values = np.zeros(len(taps))
        self.streaks = np.zeros(len(taps))
        """A CUSUM of each tap's guesses: how much the latest ones look like drift."""
        self.set_aside = 0

    def update(self, episode: Mapping[str, ArrayLike]) -> list[str]:
        """Take the stream's next episode. Return the taps whose alarm it raises."""
        source = f"episode {self.episodes}"
        rows: dict[str, Any] = {name: [row] for name, row in episode.items()}
        taps = check_taps(rows, source)
        check_match(self.shapes, taps, source)
        return self.advance([taps[name][0] for name in self.shapes])

    def advance(self, rows: list[Floats], remaining: float = math.inf) -> list[str]:
        """`remaining` counts the episodes still to come, this one among them."""
        self.episodes += 1
        if self._should_set_aside(remaining):
            self.unused.append(rows)
            self.set_aside += 1
            return []
        self.set_aside = 0
        pairs = zip(self.classifiers, self.unused.popleft(), rows, strict=True)
        guesses = np.array([judge.play(_flat(old), _flat(new)) for judge, old, new in pairs])
        self.log_values = self.martingale.update(guesses)
        streaks = np.maximum(self.streaks + log_gain(guesses, STREAK_ACCURACY), 0)
        self.streaks = streaks * np.where(guesses, 1, STREAK_FADE) * self.alarms.quiet
        return self.alarms.check(self.log_values, self.episodes - 1)

    def _should_set_aside(self, remaining: float) -> bool:
        """It rests on the past alone, never on the episode itself, and so keeps the bound."""
        if not self.unused:
            return True
        # Chance alone keeps some tap's streak of right guesses this long for a fifth of the time.
        suspect = self.streaks.max() > math.log(3 * len(self.streaks))
        short = len(self.unused) < min(RESERVE, remaining)
        return short and not suspect and self.set_aside < MOST_SET_ASIDE


def _flat(row: Floats) -> Floats:
    return np.asarray(row, np.float64).reshape(-1)
