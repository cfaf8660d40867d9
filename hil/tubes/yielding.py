"""A Panda's planner crosses the table while a hand reaches onto it, through the governor.

The planner and the live obstacles come from one forecast. The hand never yields, so it may strike
an arm that stands.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol, cast

import numpy as np

from tickguard.app_processor.forecasting.mppi.planner import Planner
from tickguard.app_processor.forecasting.tubes.forecaster import Forecaster
from tickguard.app_processor.forecasting.tubes.mixture import Tubes
from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.app_processor.runtime.sources import PolicySource
from tickguard.app_processor.runtime.tracking import track
from tickguard.hil.tubes import hand
from tickguard.hil.virtual import simulate
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.envelope import Envelope, load_profile
from tickguard.protocol.robot.obstacles import Obstacle
from tickguard.protocol.robot.profile import Obstacles
from tickguard.protocol.robot.workspace import Workspace

START = np.array([-1.1, 0.0, 0.0, -2.3, 0.0, 2.3, 0.785])
GOAL = START * [-1, 1, 1, 1, 1, 1, 1]  # the tool passes over all the hand's targets
ARRIVED = 0.1  # rad, in every joint
LONGEST_S = 12.0
SETS_OFF_S = (-1.0, 1.5)  # when the hand does, from the arm's start
LAPSE_MS, AGE_S = 150, 0.03  # the age is that of the tracker's newest position
COVERED_S = 0.45  # the lapse, and a stop
MARGIN_M = 0.01  # for the tracker's noise
MOVING = 0.02  # rad/s, in any joint
STRIDE = 10  # ticks between two judged poses
TIMES = np.arange(-2, LONGEST_S + 2, STRIDE / 1000)

Shapes = Callable[[Floats], list[Obstacle]]
"""From histories, [hands, rows, 3], to one obstacle for each."""


class Forecasts(Protocol):
    def forecast(self, histories: Floats, /) -> Tubes: ...


class Standing:
    """No forecast: the hand is taken to be where it was seen."""

    def forecast(self, histories: Floats) -> Tubes:
        ones = np.ones((len(histories), 1))
        return Tubes(
            times=np.array([hand.STEP_S]),
            weights=ones,
            means=histories[:, None, -1:],
            covariances=ones[..., None, None, None] * MARGIN_M**2 * np.eye(3),
            entropy=0 * ones[0],
        )


class Result(NamedTuple):
    seconds: float  # to the goal, or `LONGEST_S`
    touched: bool
    while_moving: bool
    while_closing: bool  # the arm's own motion was taking it toward the hand


def bounded(histories: Floats) -> list[Obstacle]:
    radius = hand.RADIUS_M + MARGIN_M
    return [Obstacle.sphere(place, radius, speed=hand.FASTEST) for place in histories[:, -1]]


def forecast_shapes(model: Forecasts, deviations: float, histories: Floats) -> list[Obstacle]:
    tubes, radius = model.forecast(histories), hand.RADIUS_M + MARGIN_M
    return tubes.obstacles(histories[:, -1], radius, seconds=COVERED_S, deviations=deviations)


def coverage(shapes: Shapes, histories: Floats, futures: Floats) -> float:
    """The share of forecasts whose obstacle holds the whole hand at every step that it covers."""
    times = hand.STEP_S * np.arange(1, round(COVERED_S / hand.STEP_S) + 1)
    inside = [
        (each.distance(future[: len(times)]) + hand.RADIUS_M <= each.speed * times).all()
        for each, future in zip(shapes(histories), futures, strict=True)
    ]
    return float(np.mean(inside))


def calibrated(model: Forecasts, wanted: float, histories: Floats, futures: Floats) -> float:
    """The fewest deviations that give the `wanted` coverage."""
    low, high = 0.0, 12.8
    while high - low > 0.06:
        middle = (low + high) / 2
        enough = coverage(partial(forecast_shapes, model, middle), histories, futures) >= wanted
        low, high = (low, middle) if enough else (middle, high)
    return round(high, 2)


def guarded_panda() -> Envelope:
    obstacles = Obstacles(slots=1, lapse_ms=LAPSE_MS)
    return Envelope(load_profile("panda").model_copy(update={"obstacles": obstacles}))


def episode(envelope: Envelope, model: Forecasts, shapes: Shapes | None, seed: int) -> Result:
    """The seed fixes the hand's reach and the tracker's noise."""
    rng = np.random.default_rng([seed, 1])
    (path,) = hand.reaches(TIMES[None] - rng.uniform(*SETS_OFF_S), rng)
    measured, fed = rng.normal(path, hand.JITTER_M), list[object]()

    def seen(seconds: float) -> Floats:
        times = seconds - AGE_S + hand.STEP_S * np.arange(1 - hand.OBSERVED, 1)
        return np.asarray(measured[None, np.searchsorted(TIMES, times + 1e-6) - 1])

    def watch(loop: HostLoop) -> None:
        if shapes and not fed:
            fed.append(track(loop, lambda seconds: (shapes(seen(seconds)), AGE_S)))
        if loop.streamer and np.abs(loop.command - GOAL).max() < ARRIVED:
            loop.interrupt()

    planner = Planner(
        envelope.profile,
        GOAL,
        agents=lambda observation: seen(observation.time),
        forecaster=cast(Forecaster, model),
        agent_radius_m=hand.RADIUS_M + 0.03,
        rollouts=64,
        horizon=10,
    )
    source = PolicySource(planner, envelope)
    ran = simulate(envelope, source, seconds=LONGEST_S, start=START, seed=seed, watch=watch)
    kept = (ran.trace.ticks >= ran.start_tick) & (ran.trace.ticks < ran.end_tick)
    poses = ran.trace.measured[kept][::STRIDE]
    places = path[np.searchsorted(TIMES, -1e-6) :][: len(poses)]
    arrived = np.abs(poses[-1] - GOAL).max() < 2 * ARRIVED
    seconds = (ran.end_tick - ran.start_tick) / 1000 if arrived else LONGEST_S
    return Result(seconds, *contacts(Workspace(envelope.profile), poses, places))


def contacts(workspace: Workspace, poses: Floats, places: Floats) -> tuple[bool, bool, bool]:
    """Whether a contact began at all, while the arm moved, and while it moved toward the hand."""
    arm = [index for index, solid in enumerate(workspace.solids) if solid.link >= 0]
    frames = workspace.frames(poses)[:, arm]
    halves = np.array([workspace.solids[index].half for index in arm])
    radii = np.array([workspace.solids[index].radius for index in arm]) + hand.RADIUS_M

    def gaps(frames: Floats, places: Floats) -> Floats:
        local = np.einsum(
            "psa,psab->psb", places[:, None] - frames[..., :3, 3], frames[..., :3, :3]
        )
        beyond = np.maximum(np.abs(local) - halves, 0)
        return np.asarray((np.linalg.norm(beyond, axis=2) - radii).min(axis=1))

    gap = gaps(frames, places)
    began = (gap[1:] <= 0) & (gap[:-1] > 0)
    moving = np.abs(np.diff(poses, axis=0)).max(axis=1) > MOVING * STRIDE / 1000
    closing = gap[1:] < gaps(frames[:-1], places[1:])
    return bool(began.any()), bool((began & moving).any()), bool((began & moving & closing).any())
