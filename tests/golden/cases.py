"""Runs in virtual time whose motion is pinned. `python -m tests.golden.cases` pins it anew.

No case uses MuJoCo or ONNX Runtime, whose bits change from one release of theirs to the next.
"""

import hashlib
import json
import tempfile
import warnings
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

import tickguard
from tickguard.hil.campaign.plan import Plan
from tickguard.hil.campaign.subject import TrialRunner, describe

PINNED = Path(__file__).with_name("motion.json")
EXAMPLES = Path(__file__).parents[2] / "examples"
ROBOT = EXAMPLES / "two_joints.toml"
TRIALS = 120
FAULTS = (
    "stall@0.5+0.9",
    "stall@0.5",
    "nan@0.5+0.7",
    "kill@0.7",
    "kill@0.7+0.1",
    "cut@0.5+0.1",
    "cut@0.5+0.8",
    "bitflip@0.3+1:2e-4",
    "drop@0.3+1:0.3",
    "repeat@0.3+1",
    "reorder@0.3+1",
    "delay@0.3+1:0.05",
    "jam@0.4",
    "estop@0.9+0.1",
    "feedback@0.6+0.5",
)
KINDS = [
    "bitflip",
    "cut",
    "delay",
    "drift",
    "drop",
    "estop",
    "feedback",
    "flood",
    "freeze",
    "future",
    "hostile",
    "insert",
    "jam",
    "jump",
    "kill",
    "late",
    "masquerade",
    "misaddress",
    "nan",
    "ram",
    "reorder",
    "repeat",
    "reset",
    "rogue",
    "stale",
    "stall",
    "writer",
]


def digest(ticks, command, measured):
    """Of every tick until the command last changes. How long a host then lingers is no motion."""
    end = np.flatnonzero(np.diff(command, axis=0).any(axis=1)).max(initial=0) + 2
    parts = (np.ascontiguousarray(part[:end]).tobytes() for part in (ticks, command, measured))
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def motion_of(run):
    ticks = run.ticks()
    return f"{digest(ticks.tick, ticks.command, ticks.measured)} {run.summary['ended_by']}"


def replay(out, **options):
    recording = EXAMPLES / "two_joints.csv"
    return motion_of(tickguard.replay(recording, ROBOT, out=out, virtual_time=True, **options))


def run(out, **options):
    profile = tickguard.load_profile(ROBOT)

    def chase(seen):
        phase = (seen.time + np.arange(20)[:, None] / 30) % 1.5 / 1.5
        goal = profile.home + (profile.upper - profile.home) * 2 * phase * (1 - phase)
        return goal + 0.2 * (seen.state[-1] - goal[0])

    policy = tickguard.FunctionPolicy(chase, rate_hz=30, history=2)
    result = tickguard.run(ROBOT, policy, seconds=2.5, out=out, virtual_time=True, **options)
    return motion_of(result)


def campaign(out, robot):
    profile = tickguard.load_profile(robot).model_copy(update={"drives": ()})
    subject, board = describe(profile, "python", None, None, None)
    kinds = tuple(kind for kind in KINDS if profile.barriers or kind != "ram")
    plan = Plan(profile=profile, subject=subject, board=board, seed=1, trials=TRIALS, kinds=kinds)
    with closing(TrialRunner(plan)) as runner:
        traces = [runner.capture(plan.trial(number)).trace for number in plan.numbers]
    return [digest(trace.ticks, trace.command, trace.measured) for trace in traces]


CASES = {
    "replay": replay,
    "replay at half speed": partial(replay, speed=0.5),
    "replay, unfiltered": partial(replay, host_filter=False),
    "replay, stalled": partial(replay, faults=["stall@0.5+0.9"]),
    "run": run,
    "run at half speed": partial(run, speed=0.5),
    "run, slow policy": partial(run, latency_ms=250),
    **{f"run, {fault}": partial(run, faults=[fault], seed=3) for fault in FAULTS},
    "campaign, two joints": partial(campaign, robot=ROBOT),
    "campaign, so101": partial(campaign, robot="so101"),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        found = {name: case(Path(folder, name)) for name, case in CASES.items()}
    PINNED.write_text(json.dumps(found, indent=1) + "\n")
