"""A corridor that forks, with pedestrians steered by ORCA. They do not see the robot."""

import math

import numpy as np

from tickguard.hil.tubes.scores import OBSERVED, PREDICTED, STEP_S, Windows
from tickguard.protocol.arrays import AnyFloats, Floats
from tickguard.protocol.robot.profile import Profile

TICK_S = 0.2
HALF_WIDTH, ARM = 1.75, 7.0  # m, of each of the three arms
RADIUS = 0.3  # of a pedestrian, in m
BEYOND = 14.0  # m past an arm's end, from which pedestrians come and to which they go
JITTER_M = 0.01  # the standard deviation of a tracker's noise
ANGLES = np.radians([180.0, 60.0, -60.0])
ARMS = np.stack([np.cos(ANGLES), np.sin(ANGLES)], axis=1)
STRIDE = round(STEP_S / TICK_S)

_SLIDE = {"unit": "m", "min": -8, "max": 8, "origin": (0, 0, 0)}
_LIMITS = {"max_velocity": 2, "max_acceleration": 20, "max_jerk": 2000}
CART = Profile.model_validate(
    {
        "name": "cart",
        "joint": [
            {"name": "x", "axis": (1, 0, 0), **_SLIDE, **_LIMITS},
            {"name": "y", "axis": (0, 1, 0), **_SLIDE, **_LIMITS},
        ],
        "point": [{"name": "body", "joint": "y", "offset": (0, 0, 0), "radius": RADIUS}],
    }
)


def clearance(points: AnyFloats) -> Floats:
    """Metres to the nearest wall, for [2, ...]. The arms have no ends."""
    x, y = points[0], np.abs(points[1])
    across = x * 0.75**0.5 - y / 2  # from the middle of the nearer branch, toward the other
    outer = HALF_WIDTH + np.maximum(-y, across)
    return np.asarray(np.minimum(outer, HALF_WIDTH - across))


def crowd(count: int, ticks: int, seed: int) -> Floats:
    """[ticks, count, 2]. Each walks in by one arm and out by another, at a pace of their own."""
    import pyrvo

    rng = np.random.default_rng([seed, count])
    world = pyrvo.RVOSimulator(TICK_S, 4.0, 6, 2.0, 1.0, RADIUS + 0.05, 1.5)
    reach = ARM + BEYOND
    for one, other in zip(ARMS, ARMS[[1, 2, 0]], strict=True):
        corner = (one + other) * HALF_WIDTH / 0.75**0.5
        world.add_obstacle([tuple(corner + reach * x) for x in (0 * one, other, one)])
    world.process_obstacles()

    arms = rng.integers(3, size=count)
    entry, leave = (ARMS[x] @ [1, 1j] for x in (arms, (arms + rng.integers(1, 3, count)) % 3))
    lanes = rng.uniform(-1, 1, (2, count)) * (HALF_WIDTH - 2 * RADIUS)
    positions = entry * (rng.permutation(np.linspace(3, ARM + 6, count)) + 1j * lanes[0])
    speeds = rng.uniform(0.7, 1.2, count)
    sways = np.exp(1j * rng.normal(0, 0.04, (ticks, count)))
    for position in positions:
        world.add_agent((position.real, position.imag))
    tracks, turned = np.empty((ticks, count), complex), np.zeros(count, bool)
    for tick in range(ticks):
        positions = tracks[tick] = [
            complex(p.x, p.y) for p in map(world.get_agent_position, range(count))
        ]
        turned |= (positions / entry).real < 1.2
        ahead = np.maximum((positions / leave).real, 0) + 3
        aims = np.where(turned, leave * (ahead + 1j * lanes[1]), entry * 1j * lanes[0]) - positions
        for agent, velocity in enumerate((aims / np.abs(aims) * speeds * sways[tick]).tolist()):
            world.set_agent_pref_velocity(agent, (velocity.real, velocity.imag))
        world.do_step()
    return np.stack([tracks.real, tracks.imag], axis=-1)


def tracked(tracks: Floats, seed: int) -> Floats:
    return tracks + np.random.default_rng(seed).normal(0, JITTER_M, tracks.shape)


def windows(seeds: range) -> Windows:
    """Windows from crowds of 3, 6, 9 and 12. A track's number is its crowd's seed."""
    span, parts = STRIDE * (OBSERVED + PREDICTED), []
    ticks = span + math.ceil(12 / TICK_S)
    rows = np.arange(0, ticks - span, 3)[:, None] + np.arange(0, span, STRIDE)
    for seed in seeds:
        tracks = tracked(crowd(3 + 3 * (seed % 4), ticks, seed), seed)
        parts.append(tracks.swapaxes(0, 1)[:, rows].reshape(-1, rows.shape[1], 2))
    whole = np.concatenate(parts)
    return Windows(
        whole[:, :OBSERVED], whole[:, OBSERVED:], np.repeat(seeds, [len(x) for x in parts])
    )
