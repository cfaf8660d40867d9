"""Whether successive chunks keep to one route round the pillar, as inference gets slower.

The shipped diffusion policy runs through the runtime and the governor in virtual time. Every
method gets the same seeds, and so the same starts and the same noise.
"""

import statistics
import sys
from collections.abc import Callable, Sequence
from itertools import count

import numpy as np

from tickguard.app_processor.policies import load_policy
from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.app_processor.runtime.workers import LATENCY_MS
from tickguard.firmware_sim.arm.scenes import GOAL_RADIUS, GOALS
from tickguard.hil.benchmarks import pillar
from tickguard.hil.benchmarks.result import Result
from tickguard.hil.pillar.task import ROBOT, Kinematics, Verdict
from tickguard.protocol.robot.envelope import Envelope, load_profile
from tickguard.protocol.robot.profile import Profile

METHODS = {"guided": "guide", "naive": "none", "synchronous": "none"}
ADDED_MS = (0, 100, 200)
EPISODES, QUICK_EPISODES = 100, 80
SECONDS = 15.0  # so long that only an arm that is stuck runs out of time
LOOK_EVERY = 10  # calls of `watch` between two checks of the tip


def measure(quick: bool) -> Result:
    """`ours` and `peer` are guided and naive at the longest latency; quick runs only those."""
    envelope = Envelope(load_profile(ROBOT))
    episodes, slowest = QUICK_EPISODES if quick else EPISODES, ADDED_MS[-1]
    cases = [(method, added) for added in ADDED_MS for method in METHODS]
    if quick:
        cases = [("guided", slowest), ("naive", slowest)]
    table = {}
    for number, (method, added) in enumerate(cases, 1):
        print(f"{number}/{len(cases)}: {episodes} episodes, {method}, +{added} ms", file=sys.stderr)
        table[f"{method}_{added}_ms"] = summary(
            run_episodes(envelope, method, added, range(episodes))
        )
    ours, peer = (table[f"{method}_{slowest}_ms"]["success"] for method in ("guided", "naive"))
    return Result(
        ours=ours or 0.0,
        peer=peer or 0.0,
        unit="%",
        peer_name="naive chunk switching",
        details={"episodes": episodes, "base_latency_ms": LATENCY_MS, **table},
    )


def run_episodes(
    envelope: Envelope, method: str, added_ms: float, seeds: Sequence[int]
) -> list[Verdict]:
    """One episode for each seed. An episode ends when the tip reaches the far goal."""
    policy = load_policy("demo", envelope.profile, seams=METHODS[method])
    return [
        pillar.episode(
            policy,
            envelope,
            seed,
            seconds=SECONDS,
            latency_ms=LATENCY_MS + added_ms,
            synchronous=method == "synchronous",
            watch=_end_at_goal(envelope.profile),
        )
        for seed in seeds
    ]


def summary(verdicts: Sequence[Verdict]) -> dict[str, float | None]:
    """Success is in percent. Time and flips are of the episodes that arrived, cleanly or not."""
    arrived = [verdict.crossings[0] for verdict in verdicts if verdict.crossings]
    times, flips = [c.arrival_s for c in arrived], [c.flips for c in arrived]
    return {
        "success": 100 * sum(verdict.success for verdict in verdicts) / len(verdicts),
        "contacts": sum(verdict.contact for verdict in verdicts),
        "arrived": len(arrived),
        "time_to_goal_s": round(statistics.median(times), 2) if arrived else None,
        "flips_per_episode": round(statistics.fmean(flips), 2) if arrived else None,
    }


def _end_at_goal(profile: Profile) -> Callable[[HostLoop], None]:
    kinematics, calls = Kinematics(profile), count()

    def watch(loop: HostLoop) -> None:
        if loop.streamer and next(calls) % LOOK_EVERY == 0:
            (tip,) = kinematics.tips(loop.pose[None])
            # Well inside, so that the judge, which samples other ticks, sees the arrival too.
            if np.linalg.norm(tip - GOALS[1]) < 0.9 * GOAL_RADIUS:
                loop.interrupt()

    return watch
