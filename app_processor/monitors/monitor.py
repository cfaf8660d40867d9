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
MAX_SET_ASIDE = 2  # consecutive episodes
CUSUM_ACCURACY = 0.85
CUSUM_DECAY = 0.9  # at each tie, so that a tap that only ties stops looking like drift


class DriftMonitor:
    """Watches a stream of episodes for a change from `reference`, which has a row for each.

    While all episodes are exchangeable, the chance that any tap ever raises an alarm is at most
    `false_alarm`. That requires pairing each new episode with one that was never used. So when few
    are left, some new episodes are not tested, but set aside to be paired with later ones.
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
        """Episodes not yet used in a pair. Each is a list with one row for every tap."""
        self.classifiers = [RecencyClassifier((rows[0].size,)) for rows in taps.values()]
        self.martingale = BETS[method]((len(taps),))
        self.log_values = np.zeros(len(taps))
        self.cusum = np.zeros(len(taps))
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
        """`update` for checked rows. `remaining` counts the episodes left, including this one."""
        self.episodes += 1
        if self._should_set_aside(remaining):
            self.unused.append(rows)
            self.set_aside += 1
            return []
        self.set_aside = 0
        pairs = zip(self.classifiers, self.unused.popleft(), rows, strict=True)
        guesses = np.array(
            [each.guess_and_learn(_flat(old), _flat(new)) for each, old, new in pairs]
        )
        self.log_values = self.martingale.update(guesses)
        cusum = np.maximum(self.cusum + log_gain(guesses, CUSUM_ACCURACY), 0)
        self.cusum = cusum * np.where(guesses, 1, CUSUM_DECAY) * self.alarms.quiet
        return self.alarms.check(self.log_values, self.episodes - 1)

    def _should_set_aside(self, remaining: float) -> bool:
        """The choice ignores the episode itself, so the false-alarm bound still holds."""
        if not self.unused:
            return True
        # Without drift, some tap's CUSUM is above this level for about a fifth of the time.
        suspect = self.cusum.max() > math.log(3 * len(self.cusum))
        short = len(self.unused) < min(RESERVE, remaining)
        return short and not suspect and self.set_aside < MAX_SET_ASIDE


def _flat(row: Floats) -> Floats:
    return np.asarray(row, np.float64).reshape(-1)
