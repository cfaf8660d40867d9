"""A policy trained on 40 real SO-101 episodes, beside simple baselines on the other 10."""

from typing import Any

import numpy as np

from tickguard.app_processor.datasets.demonstrations import Selection
from tickguard.app_processor.policies.base import Observation, Policy
from tickguard.app_processor.runtime.sources import PolicySource
from tickguard.app_processor.training.data import Examples
from tickguard.app_processor.training.from_files import read_examples
from tickguard.app_processor.training.recipe import Recipe
from tickguard.app_processor.training.validation import rms_error
from tickguard.hil.benchmarks.motions import teleoperation_folder
from tickguard.hil.benchmarks.result import Result
from tickguard.hil.benchmarks.training import train_and_load
from tickguard.hil.virtual import simulate
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import TICK_S, Envelope, load_profile

TRAINED, TESTED = range(40), range(40, 50)
STEPS, QUICK_STEPS = 1200, 400
STRIDE = 3  # rows between two tested chunks
SECONDS = 10.0  # as long as an episode
DECAYS = np.linspace(0, 1, 21)  # of a velocity from row to row: 0 holds still, 1 keeps it


def measure(quick: bool) -> Result:
    if (folder := teleoperation_folder()) is None:
        raise InputError("bench teleop: set TICKGUARD_DATA to the folder that holds so101_teleop")
    profile = load_profile(folder / "robot.toml")
    recipe = Recipe(validation=0, steps=QUICK_STEPS if quick else STEPS)

    def read(episodes: range) -> Examples:
        chosen = Selection(units="normalized", episodes=[episodes], columns=list("012345"))
        return read_examples([folder / "episodes.arrow"], profile, recipe, chosen)

    trained, tested = read(TRAINED), read(TESTED)
    policy, cpu_s = train_and_load(trained, recipe)
    errors = _errors(policy, trained, tested)
    ours = errors.pop("policy")
    best = min(errors, key=errors.__getitem__)
    return Result(
        ours=ours,
        peer=errors[best],
        unit="% of a joint's range, RMS over chunks of 0.8 s",
        peer_name=f"the best rule of thumb ({best.replace('_', ' ')})",
        details={"training_cpu_s": cpu_s, **errors, "run": _run(policy, tested)},
    )


def _errors(policy: Policy, trained: Examples, tested: Examples) -> dict[str, float]:
    """RMS error by predictor. Baselines that use the last commands know more than the policy."""
    horizon, columns = tested.actions.shape[1], list(range(len(tested.profile.joints)))

    def inside(examples: Examples) -> tuple[Examples, Floats]:
        """The examples that need no padding, and the two commands before each."""
        ages, rows = examples.ages, np.arange(2, len(examples) - horizon, STRIDE)
        rows = rows[ages[rows - 2] == ages[rows + horizon - 1]]
        return examples.take(rows), examples.actions[rows - 2, :2]

    def coasting(pair: Floats, decay: float, first: int) -> Floats:
        """Extrapolate from a pair of rows, with a velocity that shrinks by `decay` each row."""
        travel = np.cumsum([0, *decay ** np.arange(1, horizon + 1)])[first : first + horizon]
        return np.asarray(pair[:, 1:] + np.diff(pair, axis=1) * travel[:, None])

    (trained, before), (tested, commands) = inside(trained), inside(tested)
    tuned = min(DECAYS, key=lambda decay: rms_error(coasting(before, decay, 1), trained, columns))
    predictions = {
        "policy": np.array([policy.predict(Observation(state=state)) for state in tested.states]),
        "hold_still": coasting(tested.states, 0, 0),
        "constant_velocity": coasting(tested.states, 1, 0),
        "hold_the_command": coasting(commands, 0, 1),
        "constant_commanded_velocity": coasting(commands, 1, 1),
        "decaying_commanded_velocity": coasting(commands, tuned, 1),
    }
    return {name: rms_error(predicted, tested, columns) for name, predicted in predictions.items()}


def _run(policy: Policy, tested: Examples) -> dict[str, Any]:
    """Through the governor on a simulated arm, from the start of the first tested episode."""
    profile, envelope = tested.profile, Envelope(tested.profile)
    start = envelope.clamp(tested.states[0, -1])
    outcome = simulate(envelope, PolicySource(policy, envelope), seconds=SECONDS, start=start)
    trace, span = outcome.trace, profile.upper - profile.lower
    running = (trace.ticks >= outcome.start_tick) & (trace.ticks < outcome.end_tick)
    limits = np.array([(j.max_velocity, j.max_acceleration, j.max_jerk) for j in profile.joints])
    uses = [np.diff(trace.command, n, axis=0) / TICK_S**n / limits[:, n - 1] for n in (1, 2, 3)]
    return {
        "chunks_admitted": int(trace.word(wire.ADMITTED)[-1]),
        "percent_of_ticks_tracking": 100 * (trace.word(wire.STATE)[running] == wire.TRACK).mean(),
        "largest_share_of_a_limit": max(float(np.abs(use).max()) for use in uses),
        "percent_of_range_travelled": np.round(100 * np.ptp(trace.command, axis=0) / span).tolist(),
    }
