"""The experiments of Hindy et al. (arXiv 2407.21748), on the simulated so101 and its camera.

`ours` and `peer` are mean episodes until the first alarm that names the right cause, over the
three shifts. The conformal martingale has the same taps, threshold and tie-breaking rule.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tickguard.app_processor.monitors.arrays import Taps
from tickguard.app_processor.monitors.diagnosis import Cause, cause_of
from tickguard.app_processor.monitors.offline import scan
from tickguard.hil.benchmarks.life_cycle import (
    FALSE_HOLDS,
    FIRST_DEMOS,
    NEW_DEMOS,
    NOISY,
    life_cycles,
)
from tickguard.hil.benchmarks.reach import (
    MISS_MM,
    Episodes,
    Hold,
    ImagePool,
    LinearPolicy,
    ReachPolicy,
    World,
)
from tickguard.hil.benchmarks.result import Result

SHIFTS: dict[Cause, World] = {
    "sensor": World(noise=NOISY),
    "environment": World(tray=(0.3, 0.2)),
    "lighting": World(lamp=0.6),
}
METHODS = ("restart", "conformal")
REFERENCE, MAX_DELAY = 200, 100  # episodes; delays are capped at the second
CLEAN = {"shift_at_once": 0, "shift_after_50": 50}
TEST_EPISODES = 100  # episodes after an intervention


def measure(quick: bool) -> Result:
    rng = np.random.default_rng(0)
    pool = ImagePool(600 if quick else 3000, rng)
    trials = 5 if quick else 100
    policy = LinearPolicy.train(pool.draw(World(), FIRST_DEMOS, rng, training=True))
    taps = {
        name: policy.taps(pool.draw(world, 400 if quick else 2000, rng, training=False).images)
        for name, world in [("clean", World()), *SHIFTS.items()]
    }
    found = {
        when: {cause: detection(taps["clean"], taps[cause], cause, clean, trials, rng)
               for cause in SHIFTS}
        for when, clean in CLEAN.items()
    }  # fmt: skip
    delays = {
        method: float(np.mean([by[method]["episodes"] for by in found["shift_at_once"].values()]))
        for method in METHODS
    }
    clean_streams = (_drawn(taps["clean"], [REFERENCE, REFERENCE], rng) for _ in range(trials))
    return Result(
        ours=delays["restart"],
        peer=delays["conformal"],
        unit="episodes to an alarm with the right cause",
        peer_name="conformal martingale",
        details={
            "trials": trials,
            **found,
            "false_alarms": sum(scan(*pair).first is not None for pair in clean_streams),
            "error_mm": interventions(pool, LinearPolicy.train, 1 if quick else 30, rng),
            "first_episode": first_episodes(pool, 2 if quick else 50, np.random.default_rng(3)),
            "life_cycle": life_cycles(
                pool, 1 if quick else 10, 200 if quick else 1000, np.random.default_rng(2)
            ),
            **({} if quick else _with_a_network(pool)),
        },
    )


def detection(
    clean: Taps, shifted: Taps, cause: Cause, before: int, trials: int, rng: np.random.Generator
) -> dict[str, dict[str, float]]:
    """For each method: the delay, and in what percentage of trials the right cause came first."""
    outcomes = defaultdict(list)
    for trial in range(trials):
        reference, opening = _drawn(clean, [REFERENCE, before], rng)
        (rest,) = _drawn(shifted, [MAX_DELAY], rng)
        stream = {tap: np.concatenate([opening[tap], rest[tap]]) for tap in reference}
        for method in METHODS:
            found = scan(reference, stream, method=method, seed=trial)
            right = [
                at + 1 - before
                for tap, at in found.alarms.items()
                if at is not None and at >= before and cause_of(tap, {}) == cause
            ]
            outcomes[method].append((min(right, default=MAX_DELAY), 100 * (found.cause == cause)))
    means = {method: np.mean(pairs, axis=0).round(1).tolist() for method, pairs in outcomes.items()}
    return {m: {"episodes": delay, "right_first": share} for m, (delay, share) in means.items()}


def first_episodes(
    pool: ImagePool, trials: int, rng: np.random.Generator
) -> dict[str, dict[str, float]]:
    """In %, what becomes of an episode just after each shift, under a hold.

    A hold has no memory, so each episode stands for a first one. Each trial calibrates anew.
    """
    outcomes = defaultdict(list)
    for _ in range(trials):
        policy = LinearPolicy.train(pool.draw(World(), FIRST_DEMOS, rng, training=True))
        hold = Hold(pool.draw(World(), REFERENCE, rng, training=False), FALSE_HOLDS)
        for name, world in [("clean", World()), *SHIFTS.items()]:
            episodes = pool.draw(world, TEST_EPISODES, rng, training=False)
            held, misses = hold.holds(episodes.images), pool.errors_mm(policy, episodes) > MISS_MM
            outcomes[name].append([held.mean(), misses.mean(), (misses & ~held).mean()])
    keys = "held", "would_miss", "missed"
    return {
        name: dict(zip(keys, (100 * np.mean(shares, axis=0)).round(1).tolist(), strict=True))
        for name, shares in outcomes.items()
    }


def interventions(
    pool: ImagePool, train: Callable[[Episodes], ReachPolicy], trials: int, rng: np.random.Generator
) -> dict[str, dict[str, float]]:
    """The tip's mean distance from the ball. A retraining adds new demonstrations."""
    errors: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(trials):
        policy = train(pool.draw(World(), FIRST_DEMOS, rng, training=True))
        for cause, world in SHIFTS.items():
            dataset = pool.draw(world, NEW_DEMOS, rng, training=True)
            retrained = (policy.retrained(dataset, weighted=True), world)
            repaired = (policy, replace(World(), tray=world.tray))
            cases = {
                "before": (policy, World()),
                "none": (policy, world),
                "generic": (policy.retrained(dataset, weighted=False), world),
                "wrong": repaired if cause == "environment" else retrained,
                "right": retrained if cause == "environment" else repaired,
            }
            for name, (tested, after) in cases.items():
                episodes = pool.draw(after, TEST_EPISODES, rng, training=False)
                errors[cause][name].append(pool.errors_mm(tested, episodes).mean())
    return {
        cause: {name: round(float(np.mean(values)), 1) for name, values in cases.items()}
        for cause, cases in errors.items()
    }


def _with_a_network(pool: ImagePool) -> dict[str, object]:
    from tickguard.hil.benchmarks.reach_network import NetworkPolicy  # it needs torch

    rng = np.random.default_rng(1)
    return {"error_mm_of_a_network": interventions(pool, NetworkPolicy.train, 1, rng)}


def _drawn(pool: Taps, counts: list[int], rng: np.random.Generator) -> list[Taps]:
    """Sets of these sizes, with no episode twice: a duplicate would be at distance 0."""
    drawn = rng.choice(len(pool["actions"]), sum(counts), replace=False)
    chosen = np.split(drawn, np.cumsum(counts)[:-1])
    return [{tap: rows[each] for tap, rows in pool.items()} for each in chosen]
