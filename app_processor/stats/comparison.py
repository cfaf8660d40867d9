"""Which of several policies is the best, asked after every round of matched starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from tickguard.app_processor.stats.bounds import anytime_evidence
from tickguard.app_processor.stats.paired import MOST_ROUNDS, design
from tickguard.protocol.arrays import Bools, Ints


@dataclass(frozen=True)
class Comparison:
    """A policy is named once it has beaten every other, in a sequential test of each pair.

    The chance of ever naming one that is not strictly the best is at most `alpha`: such a policy
    has to beat one that is at least as good, and each gets an equal share of `alpha` for that.
    """

    policies: int
    rounds: int
    alpha: float = 0.05
    early: bool = True

    def standing(self, successes: Sequence[Bools]) -> tuple[Bools, Bools]:
        """Two tables of [i, j, ...]: whether i has beaten j, and whether their test has ended.

        Each policy's `successes` are [..., rounds that it has had].
        """
        beats, ended = np.zeros((2, self.policies, self.policies, *successes[0].shape[:-1]), bool)
        for i, j in combinations(range(self.policies), 2):
            both = min(successes[i].shape[-1], successes[j].shape[-1])
            first, second = successes[i][..., :both], successes[j][..., :both]
            wins, losses = (first & ~second).cumsum(axis=-1), (second & ~first).cumsum(axis=-1)
            named, ends = self._stops(np.minimum(wins, losses), np.abs(wins - losses))
            named &= ends.cumsum(axis=-1) == 1
            beats[i, j] = (named & (wins > losses)).any(axis=-1)
            beats[j, i] = (named & (wins < losses)).any(axis=-1)
            ended[i, j] = ended[j, i] = ends.any(axis=-1)
        return beats, ended

    def best(self, successes: Sequence[Bools]) -> int | None:
        wins = self.standing(successes)[0].sum(axis=1)
        return int(wins.argmax()) if 0 < wins.max() == self.policies - 1 else None

    def needed(self, successes: Sequence[Bools]) -> list[int]:
        """The policies in a test that is open, and can still lead to one being named."""
        beats, ended = self.standing(successes)
        hopeful = ~(ended & ~beats).any(axis=1)
        tests = ~ended & ~np.eye(self.policies, dtype=bool) & (hopeful | np.c_[hopeful])
        return [int(policy) for policy in np.flatnonzero(tests.any(axis=0))]

    def _stops(self, fewer: Ints, lead: Ints) -> tuple[Bools, Bools]:
        alpha = 2 * self.alpha / self.policies
        if self.rounds > MOST_ROUNDS:
            enough = anytime_evidence(fewer, 2 * fewer + lead, 0.5) >= -np.log(alpha)
            return enough, enough.copy()
        named, ends = np.zeros((2, *lead.shape), bool)
        for at in range(lead.shape[-1]):
            names, ending = design(self.rounds, alpha, self.early)[at]
            state = fewer[..., at], np.minimum(lead[..., at], names.shape[1] - 1)
            named[..., at], ends[..., at] = names[state], ending[state]
        return named, ends
