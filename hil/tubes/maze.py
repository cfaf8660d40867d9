"""Rooms of 5 by 5 m with two L-shaped blocks, and routes through them to learn from."""

import itertools
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from tickguard.protocol.arrays import AnyFloats, Floats, Ints

SIDE = 5  # cells of 1 m
WAYPOINTS = 12  # between a start and its goal
NOISE_M = 0.02  # of a demonstration; without it, evenly spaced waypoints have no density
RESOLUTION = 20  # samples a metre, in the grid of distances to the walls
LEAST_CELLS = 4  # on the way from a start to its goal
MOVES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
Grids = NDArray[np.bool_]


@cache
def layouts() -> tuple[Grids, Grids]:
    """For training and for tests: every room whose free cells are connected. True is blocked."""
    blocks = []
    for long, short, x, y in itertools.product((2, 3), (2, 3), range(SIDE), range(SIDE)):
        if x + long <= SIDE and y + short <= SIDE:
            block = np.zeros((SIDE, SIDE), bool)
            block[x : x + long, y] = block[x, y : y + short] = True
            blocks += [np.rot90(block, turns) for turns in range(4)]
    rooms = np.array([a | b for a, b in itertools.combinations(blocks, 2) if not (a & b).any()])
    rooms = np.unique(rooms, axis=0)
    corner = np.stack(np.divmod(rooms.reshape(len(rooms), -1).argmin(axis=1), SIDE), axis=1)
    reached = np.isfinite(_costs_to(corner, np.where(rooms, np.inf, 1.0)))
    rooms = np.random.default_rng(0).permutation(rooms[(reached | rooms).all(axis=(1, 2))])
    return rooms[300:], rooms[:300]


@dataclass(frozen=True)
class Problems:
    rooms: Grids
    starts: Floats
    goals: Floats

    @property
    def contexts(self) -> Floats:
        """For a forecaster of routes: maps of the blocks and of both ends, and then the ends."""
        ends = (self.starts, self.goals)
        one_hot = [np.eye(SIDE * SIDE)[(end // 1 @ [SIDE, 1]).astype(np.int64)] for end in ends]
        return np.hstack([self.rooms.reshape(-1, SIDE * SIDE), *one_hot, *ends])


def problems(rooms: Grids, rng: np.random.Generator) -> Problems:
    """A random start and goal in each room."""
    ends = _any_cell(~rooms, rng)
    cells = _costs_to(ends, np.where(rooms, np.inf, 1.0))
    cells[rooms] = 0
    begins = _any_cell(cells >= np.minimum(cells.max(axis=(1, 2), keepdims=True), LEAST_CELLS), rng)
    starts, goals = np.array([begins, ends]) + rng.uniform(0.35, 0.65, (2, len(rooms), 2))
    return Problems(rooms, starts, goals)


def demonstrations(tasks: Problems, rng: np.random.Generator) -> Floats:
    """[problems, WAYPOINTS, 2]. Random cell costs and offsets within cells vary the route."""
    rooms, rows = tasks.rooms, np.arange(len(tasks.rooms))[:, None]
    cell_costs = np.where(rooms, np.inf, rng.uniform(1, 1.6, rooms.shape))
    costs = _with_border(_costs_to(tasks.goals.astype(np.int64), cell_costs) + cell_costs, np.inf)
    blocked = _with_border(rooms, True)
    cell, last = tasks.starts.astype(np.int64), tasks.goals.astype(np.int64)
    points = [tasks.starts]
    while not (arrived := (cell == last).all(axis=1, keepdims=True)).all():
        near = cell[:, None] + MOVES + 1
        best = costs[rows, near[..., 0], near[..., 1]].argmin(axis=1)
        cell = np.where(arrived, cell, cell + MOVES[best])
        near = cell[:, None] + MOVES + 1
        leeway = np.where(blocked[rows, near[..., 0], near[..., 1]], 0.05, 0.3)
        inside = cell + 0.5 + rng.uniform(-leeway[:, 2:], leeway[:, :2])
        points.append(np.where((cell == last).all(axis=1, keepdims=True), tasks.goals, inside))
    corners = np.stack(points, axis=1)
    lengths = np.linalg.norm(np.diff(corners, axis=1), axis=2)[:, None]
    wanted = lengths.sum(axis=2, keepdims=True) * np.linspace(0, 1, WAYPOINTS + 2)[1:-1, None]
    shares = (wanted - lengths.cumsum(axis=2) + lengths) / np.maximum(lengths, 1e-9)
    route = corners[:, :1] + shares.clip(0, 1) @ np.diff(corners, axis=1)
    return np.asarray(rng.normal(route, NOISE_M))


class Walls:
    """The distance to the nearest wall of each room, in m. Inside a block it is negative."""

    def __init__(self, rooms: Grids) -> None:
        from scipy.ndimage import distance_transform_edt as distances

        fine = _with_border(rooms, True).repeat(RESOLUTION, axis=1).repeat(RESOLUTION, axis=2)
        signed = [np.where(x, 0.5 - distances(x), distances(~x) - 0.5) / RESOLUTION for x in fine]
        self._table, self._side = np.array(signed, np.float32).ravel(), fine.shape[1]

    def __call__(self, rooms: Ints, points: AnyFloats) -> Floats:
        """For `points` of [2, ..., rooms, rollouts]."""
        x, y = ((points + 1) * RESOLUTION).astype(np.int32).clip(0, self._side - 1)
        first = (rooms[:, None] * self._side**2).astype(np.int32)
        return np.asarray(self._table.take(first + x * self._side + y))


def _with_border(grids: NDArray[np.generic], value: float) -> Floats:
    return np.pad(grids, ((0, 0), (1, 1), (1, 1)), constant_values=value)


def _costs_to(cells: Ints, cell_costs: Floats) -> Floats:
    """From each cell of each room, the cheapest path to its entry of `cells`."""
    cell_costs = np.moveaxis(_with_border(cell_costs, np.inf), 0, -1).copy()
    costs = np.full(cell_costs.shape, np.inf)
    costs[cells[:, 0] + 1, cells[:, 1] + 1, np.arange(len(cells))] = 0
    inner = costs[1:-1, 1:-1]
    while True:
        entry = costs + cell_costs
        best = np.minimum.reduce(
            [entry[2:, 1:-1], entry[:-2, 1:-1], entry[1:-1, 2:], entry[1:-1, :-2]]
        )
        if not (best < inner).any():
            return np.moveaxis(inner, -1, 0)
        np.minimum(inner, best, out=inner)


def _any_cell(allowed: Grids, rng: np.random.Generator) -> Ints:
    picks = (rng.random(allowed.shape) * allowed).reshape(len(allowed), -1).argmax(axis=1)
    return np.stack(np.divmod(picks, SIDE), axis=1)
