"""What an evaluation is to do, what came of each episode, and which episode comes next."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import AfterValidator, Field, JsonValue

from tickguard.app_processor.stats.comparison import Comparison
from tickguard.protocol.arrays import Bools
from tickguard.protocol.config.tables import Table
from tickguard.protocol.terminal import printable

MOST_POLICIES, MOST_EPISODES = 10, 100_000
MAX_DETAIL_CHARS = 500
DRAWS = ("order", "start", "cycle", "conditions", "policy")


class Plan(Table):
    """Everything that must be the same when an evaluation is resumed."""

    version: Literal[1] = 1
    robot: str
    joints: tuple[str, ...]
    policies: tuple[str, ...] = Field(min_length=1, max_length=MOST_POLICIES)
    episodes: int = Field(ge=1, le=MOST_EPISODES)
    seconds: float = Field(gt=0, le=86_400)
    seed: int = Field(ge=0)
    alpha: float = Field(ge=0.001, le=0.2)
    stop_early: bool
    simulated: bool
    conditions: dict[str, tuple[float, float]]
    settings: dict[str, JsonValue]
    digests: dict[str, str]
    """Of what is too long to keep: the profile, the first starts, and each policy's files."""

    def difference(self, other: "Plan") -> str:
        """Words on the first thing that keeps the two from being one evaluation; else empty."""
        mine, theirs = (
            plan.model_dump(mode="json", exclude={"settings", "digests"}) | plan.settings
            for plan in (self, other)
        )
        for name, value in mine.items():
            if value != (given := theirs.get(name, value)):
                return f"it has {name} {value!r}, not {given!r}"
        changed = (name for name, one in self.digests.items() if other.digests.get(name) != one)
        return next((f"{name} has changed" for name in changed), "")

    @property
    def comparison(self) -> Comparison:
        return Comparison(len(self.policies), self.episodes, self.alpha, self.stop_early)


class Outcome(Table):
    """One episode. In a `round`, each policy has the same start, conditions and seed."""

    round: int = Field(ge=1)
    policy: int = Field(ge=0)
    part: int = Field(ge=1)
    mark: int = Field(ge=1)  # its number among that part's episodes
    start: tuple[float, ...]
    conditions: dict[str, float] = Field(default_factory=dict)
    reached: bool  # whether it was judged a success, aided or not
    cause: str = ""  # of a failure
    detail: Annotated[str, AfterValidator(lambda text: printable(text[:MAX_DETAIL_CHARS]))] = ""
    seconds: float = Field(ge=0)
    stops: tuple[str, ...] = ()
    takeovers: int = Field(0, ge=0)
    holds: int = Field(0, ge=0)

    @property
    def success(self) -> bool:
        return self.reached and not self.takeovers


class Turn(NamedTuple):
    round: int
    policy: int


def generator(seed: int, draw: str, number: int) -> np.random.Generator:
    """Each draw of each round has its own, so that none depends on what ran before it."""
    return np.random.default_rng([seed, DRAWS.index(draw), number])


def successes(plan: Plan, outcomes: Sequence[Outcome]) -> list[Bools]:
    """Each policy's, by round."""
    return [
        np.array([each.success for each in outcomes if each.policy == policy], bool)
        for policy in range(len(plan.policies))
    ]


def next_turn(plan: Plan, outcomes: Sequence[Outcome]) -> Turn | None:
    """The policies take their turns in an order that is drawn for each round."""
    count, latest = len(plan.policies), outcomes[-1].round if outcomes else 1
    for number in range(latest, min(latest + 1, plan.episodes) + 1):
        waiting = set(range(count))
        if count > 1 and plan.stop_early:
            before = [each[: number - 1] for each in successes(plan, outcomes)]
            waiting = set(plan.comparison.needed(before))
        waiting -= {each.policy for each in outcomes[-count:] if each.round == number}
        for policy in generator(plan.seed, "order", number).permutation(count).tolist():
            if policy in waiting:
                return Turn(number, policy)
    return None
