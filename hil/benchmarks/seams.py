"""Whether successive chunks keep to one route round the pillar, as inference gets slower.

The shipped diffusion policy flies through the runtime and the governor in virtual time. Every
method gets the same seeds, and so the same starts and the same noise.
"""

import statistics
import sys
from collections.abc import Callable, Sequence
from itertools import count

import mujoco
import numpy as np

from tickguard.app_processor.policies import load_policy
from tickguard.app_processor.runtime.sources import PolicySource
from tickguard.firmware_sim.arm.model import build_model
from tickguard.firmware_sim.arm.scenes import GOAL_RADIUS, GOALS, PILLAR
from tickguard.hil.benchmarks.result import Result
from tickguard.hil.pillar.task import ROBOT, Verdict, judge, start_pose
from tickguard.hil.session import Session
from tickguard.hil.virtual import LATENCY_MS, simulate
from tickguard.protocol.robot.envelope import Envelope, load_profile
from tickguard.protocol.robot.profile import Profile

METHODS = {"guided": "guide", "naive": "none", "synchronous": "none"}
ADDED_MS = (0, 100, 200)
EPISODES, QUICK_EPISODES = 100, 80
SECONDS = 15.0  # so long that only an arm that is stuck runs out of time
LOOK_EVERY = 10  # calls of the watcher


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
        table[f"{method}_{added}_ms"] = summary(fly(envelope, method, added, range(episodes)))
    ours, peer = (table[f"{method}_{slowest}_ms"]["success"] for method in ("guided", "naive"))
    return Result(
        ours=ours or 0.0,
        peer=peer or 0.0,
        unit="%",
        peer_name="naive chunk switching",
        details={"episodes": episodes, "base_latency_ms": LATENCY_MS, **table},
    )


def fly(
    envelope: Envelope, method: str, added_ms: float, seeds: Sequence[int], policy: str = "demo"
) -> list[Verdict]:
    """One episode a seed, each ended on reaching the far goal."""
    loaded = load_policy(policy, envelope.profile, seams=METHODS[method])
    verdicts = []
    for seed in seeds:
        outcome = simulate(
            envelope,
            PolicySource(loaded, envelope),
            seconds=SECONDS,
            start=start_pose(envelope.profile, seed),
            scene=PILLAR,
            seed=seed,
            latency_ms=LATENCY_MS + added_ms,
            synchronous=method == "synchronous",
            watch=_end_at_goal(envelope.profile),
        )
        trace = outcome.trace
        verdicts.append(judge(envelope.profile, trace.measured[trace.ticks >= outcome.start_tick]))
    return verdicts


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


def _end_at_goal(profile: Profile) -> Callable[[Session], None]:
    rig = build_model(profile)
    data, calls = mujoco.MjData(rig.model), count()

    def watch(session: Session) -> None:
        if session.pilot and next(calls) % LOOK_EVERY == 0:
            data.qpos[rig.addresses] = session.pose * rig.scale + rig.offset
            mujoco.mj_kinematics(rig.model, data)
            # Well inside, so that the judge, who samples other ticks, sees the arrival too.
            if np.linalg.norm(data.site("tip").xpos - GOALS[1]) < 0.9 * GOAL_RADIUS:
                session.interrupt()

    return watch
