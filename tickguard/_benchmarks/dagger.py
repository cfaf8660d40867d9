"""DAgger on the pillar task, by `evaluate`, take-over, the record and `train`."""

import tempfile
import warnings
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import tickguard
from tickguard.app_processor.training.from_files import read_examples
from tickguard.app_processor.training.job import train_policy
from tickguard.app_processor.training.recipe import Recipe
from tickguard.hil.benchmarks.result import Result
from tickguard.hil.pillar import coach
from tickguard.hil.pillar.task import ROBOT
from tickguard.protocol.robot.kinematics import Tool

DEMONSTRATIONS, IN_A_ROUND = 10, 6  # episodes
FULL, QUICK = (3, 3, 50, 1000), (1, 1, 5, 400)  # seeds, rounds, episodes in a test, and steps
SECONDS = 3.5
SEEDS_APART, TEST_SEED = 100, 99  # no round has the starts of a test, or of another seed


def measure(quick: bool) -> Result:
    seeds, rounds, tests, steps = QUICK if quick else FULL
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        labs = (_Lab(Path(folder) / str(seed), seed, tests, steps) for seed in range(seeds))
        found = [lab.run(rounds) for lab in labs]

    def percent(name: str) -> float:
        return float(100 * np.mean([each[name]["successes"] for each in found]) / tests)

    return Result(
        ours=percent(f"round {rounds}"),
        peer=percent("demonstrations from home"),
        unit="% of held-out shifted starts from which it succeeds unaided",
        peer_name="as many added demonstrations, collected as the first were",
        details={
            "demonstrations_from_shifted_starts": percent("demonstrations from shifted starts"),
            "episodes_in_a_test": tests,
            "seeds": found,
        },
    )


class _Lab:
    def __init__(self, folder: Path, seed: int, tests: int, steps: int) -> None:
        self._folder, self._seed, self._tests = folder, seed, tests
        self._recipe = Recipe(
            algorithm="bc", width=64, depth=1, steps=steps, validation=0, seed=seed
        )
        self._profile = tickguard.load_profile(ROBOT)
        self._shifted = partial(coach.shifted_start, Tool(self._profile))
        self._results: dict[str, dict[str, Any]] = {}

    def run(self, rounds: int) -> dict[str, dict[str, Any]]:
        """Each policy's results, by what it learned beside the first demonstrations."""
        expert = tickguard.FunctionPolicy(coach.expert, 50)
        first = self._evaluate("demonstrations", expert, DEMONSTRATIONS, 0).folder
        corrected, shifted = [first], [first]
        policy = self._learn("cloned", corrected)
        for turn in range(1, rounds + 1):
            play = partial(self._evaluate, episodes=IN_A_ROUND, seed=turn, start=self._shifted)
            helped: dict[str, Any] = {"leaders": coach.expert, "take_over": coach.Watcher()}
            corrected.append(play(f"corrections {turn}", policy, **helped).folder)
            shifted.append(play(f"shifted {turn}", expert).folder)
            policy = self._learn(f"round {turn}", corrected)
        more = self._evaluate("more", expert, rounds * IN_A_ROUND, rounds + 1).folder
        self._learn("demonstrations from home", [first, more])
        self._learn("demonstrations from shifted starts", shifted)
        return self._results

    def _learn(self, name: str, data: list[Path]) -> Path:
        """Train a policy from scratch, and test it."""
        examples, folder = read_examples(data, self._profile, self._recipe), self._folder / name
        train_policy(examples, self._recipe, folder, device="cpu")
        test = self._evaluate(
            f"test of {name}", folder, self._tests, TEST_SEED, start=self._shifted
        )
        successes = test.summary["policies"][0]["successes"]
        self._results[name] = {"successes": successes, "examples": len(examples)}
        return folder

    def _evaluate(
        self, name: str, policy: Path | tickguard.Policy, episodes: int, seed: int, **more: Any
    ) -> "tickguard.Evaluation":
        with closing(tickguard.load_policy(policy, self._profile)) as loaded:
            return tickguard.evaluate(
                ROBOT,
                loaded,
                episodes=episodes,
                seconds=SECONDS,
                scene="pillar",
                conditions="none",
                virtual_time=True,
                seed=SEEDS_APART * self._seed + seed,
                out=self._folder / name,
                **more,
            )
