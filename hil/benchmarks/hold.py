"""Holds on the pillar task and on real episodes: how many are false, and what they find and cost.

The shipped flow policy rightly has two routes. `ours` and `peer` are the least disagreement that
holds it, as a median along the way. The peer has one threshold everywhere, for the same rate.
"""

from functools import partial

import numpy as np

from tickguard.app_processor.datasets.demonstrations import Episode, Selection, read_demonstrations
from tickguard.app_processor.holds.calibrating import Calibrator
from tickguard.app_processor.holds.calibration import Calibration
from tickguard.app_processor.holds.scores import POSE, SAMPLES, Scores, observed
from tickguard.app_processor.holds.thresholds import MAX_KNOWN, USUAL_RATE, fit
from tickguard.app_processor.policies import Observation, load_policy
from tickguard.app_processor.policies.base import InspectedPolicy
from tickguard.app_processor.policies.seams import steadied
from tickguard.app_processor.runtime.holds import Doubt, Judge
from tickguard.app_processor.runtime.sources import PolicySource
from tickguard.firmware_sim.arm.scenes import PILLAR
from tickguard.hil.benchmarks.motions import teleoperation_folder
from tickguard.hil.benchmarks.pillar import bare_envelope
from tickguard.hil.benchmarks.result import Result
from tickguard.hil.benchmarks.timing import interleaved_ms
from tickguard.hil.pillar.task import start_pose
from tickguard.hil.virtual import simulate
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.envelope import Envelope, load_profile

SECONDS = 3.0  # one crossing, and the start of the next
FIRST_FRESH_SEED = 1000
SPREADS = np.geomspace(0.001, 1, 100)  # shares of a joint's range
GOOD = 39  # episodes: the least for the usual rate with two taps


def measure(quick: bool) -> Result:
    fresh, shuffles = (5, 2) if quick else (200, 60)
    envelope = bare_envelope()
    policy = steadied(load_policy("demo-flow", envelope.profile), envelope.profile)
    episodes = [[_episode(policy, envelope, seed)[0]] for seed in range(GOOD)]
    calibrator = Calibrator(policy, envelope, episodes[0][0], task="", samples=None, is_code=False)
    calibration = calibrator.calibrate("demo-flow", episodes, (), USUAL_RATE)
    seeds = range(FIRST_FRESH_SEED, FIRST_FRESH_SEED + fresh)
    judge = partial(calibration.doubt, policy)
    held = sum(_episode(policy, envelope, seed, judge)[1] > 0 for seed in seeds)
    paused = [_episode(policy, envelope, s, _pausing(judge, s))[1] for s in seeds[: fresh // 4]]
    least = [_least_held(calibration, pose) for pose in episodes[0][0].states]
    return Result(
        ours=100 * float(np.median(least)),
        peer=100 * float(calibration.scores.known[SAMPLES][:, -1].max()),
        unit="% of a joint's range: the least disagreement that holds",
        peer_name="one threshold everywhere",
        details={
            "at_the_fork": 100 * least[0],
            "stated_false_holds": USUAL_RATE,
            "pillar": {"good": GOOD, "fresh": fresh, "held": held},
            "paused": {"episodes": len(paused), "went_on": paused.count(2)},
            "real": real_false_holds(shuffles),
            "ms": _latency(policy, calibration, episodes[0][0]),
        },
    )


def _episode(
    policy: InspectedPolicy, envelope: Envelope, seed: int, judge: Judge = lambda *_: None
) -> tuple[Episode, int]:
    """One run through the governor, and how often a hold began or ended in it."""
    source, told = PolicySource(policy, envelope), list[str]()
    source.holds.tell, source.holds.judge = told.append, judge
    start = start_pose(envelope.profile, seed)
    ran = simulate(envelope, source, seconds=SECONDS, start=start, scene=PILLAR, seed=seed)
    ticks = np.arange(ran.start_tick, ran.end_tick, 1000 / policy.rate_hz)
    poses = ran.trace.measured[np.searchsorted(ran.trace.ticks, ticks)]
    return Episode(f"seed {seed}", policy.rate_hz, poses, poses, {}), len(told)


def _pausing(judge: Judge, seed: int) -> Judge:
    """With one more doubt, somewhere on the way: a hold must not itself give cause for another."""
    due = [np.random.default_rng(seed).uniform(0.1, SECONDS - 1)]

    def pause(seen: Observation, timed: bool) -> Doubt | None:
        if due and seen.time > due[0]:
            return Doubt("pause", f"at {due.pop():.1f} s")
        return judge(seen, timed)

    return pause


def _least_held(calibration: Calibration, pose: Floats) -> float:
    rows = np.column_stack([np.tile(pose / calibration.head.spans, (len(SPREADS), 1)), SPREADS])
    passes = calibration.scores.of(SAMPLES, rows) <= calibration.head.thresholds[SAMPLES]
    return float(SPREADS[min(passes.sum(), len(SPREADS) - 1)])


def real_false_holds(shuffles: int) -> dict[str, int] | None:
    """On the joints of a real SO-101, split at random into good and fresh episodes."""
    if (folder := teleoperation_folder()) is None:
        return None
    profile, rng = load_profile(folder / "robot.toml"), np.random.default_rng(0)
    chosen = Selection(units="normalized", columns=list("012345"))
    read = read_demonstrations([folder / "episodes.arrow"], profile, chosen)
    episodes = [{POSE: each.states / (profile.upper - profile.lower)} for each in read]
    held = []
    for _ in range(shuffles):
        shuffled = [episodes[index] for index in rng.permutation(len(episodes))]
        scores, thresholds = fit(shuffled[:GOOD], USUAL_RATE)
        held += [scores.of(POSE, e[POSE]).max() > thresholds[POSE] for e in shuffled[GOOD:]]
    return {"good": GOOD, "fresh": len(held), "held": int(sum(held))}


def _latency(policy: InspectedPolicy, found: Calibration, episode: Episode) -> dict[str, float]:
    """Medians of a call, and of each check that a hold adds to it."""
    seen, rng = Observation(state=episode.states[: policy.history]), np.random.default_rng(0)
    frames, pose = {"top": rng.integers(0, 256, (480, 640, 3), np.uint8)}, seen.state[-1]
    pictures = {tap: rows for tap, rows in observed(pose, frames).items() if tap != POSE}
    known = Scores({tap: rng.random((MAX_KNOWN, rows.size)) for tap, rows in pictures.items()})
    calls = {
        "call": lambda: policy.predict(seen),
        "joints": lambda: found.scores.of(POSE, pose[None]),
        "joints_and_samples": lambda: found.doubt(policy, seen, timed=True),
        "picture": lambda: [known.of(*each) for each in [*observed(pose, frames).items()][1:]],
    }
    times = interleaved_ms(calls, rounds=50, repeats=2)
    return {name: round(float(np.median(ms)), 2) for name, ms in times.items()}
