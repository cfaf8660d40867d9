"""Rooms of 5 by 5 m with two L-shaped blocks, and routes through them to learn from."""

import itertools
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from tickguard.protocol.arrays import AnyFloats, Floats, Ints

SIDE = 5  # cells of 1 m
WAYPOINTS = 12  # between a start and its goal
WOBBLE_M = 0.02  # of a demonstration; without it, evenly spaced waypoints have no density
FINE = 20  # clearances in a metre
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
        marks = [np.eye(SIDE * SIDE)[(end // 1 @ [SIDE, 1]).astype(np.int64)] for end in ends]
        return np.hstack([self.rooms.reshape(-1, SIDE * SIDE), *marks, *ends])


def problems(rooms: Grids, rng: np.random.Generator) -> Problems:
    """One for each room."""
    ends = _any_cell(~rooms, rng)
    cells = _costs_to(ends, np.where(rooms, np.inf, 1.0))
    cells[rooms] = 0
    begins = _any_cell(cells >= np.minimum(cells.max(axis=(1, 2), keepdims=True), LEAST_CELLS), rng)
    starts, goals = np.array([begins, ends]) + rng.uniform(0.35, 0.65, (2, len(rooms), 2))
    return Problems(rooms, starts, goals)


def demonstrations(asked: Problems, rng: np.random.Generator) -> Floats:
    """[problems, WAYPOINTS, 2]. Random tolls vary the route, and it strays where there is room."""
    rooms, rows = asked.rooms, np.arange(len(asked.rooms))[:, None]
    tolls = np.where(rooms, np.inf, rng.uniform(1, 1.6, rooms.shape))
    costs = _walled(_costs_to(asked.goals.astype(np.int64), tolls) + tolls, np.inf)
    blocked = _walled(rooms, True)
    cell, last = asked.starts.astype(np.int64), asked.goals.astype(np.int64)
    points = [asked.starts]
    while not (arrived := (cell == last).all(axis=1, keepdims=True)).all():
        near = cell[:, None] + MOVES + 1
        best = costs[rows, near[..., 0], near[..., 1]].argmin(axis=1)
        cell = np.where(arrived, cell, cell + MOVES[best])
        near = cell[:, None] + MOVES + 1
        room = np.where(blocked[rows, near[..., 0], near[..., 1]], 0.05, 0.3)
        inside = cell + 0.5 + rng.uniform(-room[:, 2:], room[:, :2])
        points.append(np.where((cell == last).all(axis=1, keepdims=True), asked.goals, inside))
    corners = np.stack(points, axis=1)
    lengths = np.linalg.norm(np.diff(corners, axis=1), axis=2)[:, None]
    wanted = lengths.sum(axis=2, keepdims=True) * np.linspace(0, 1, WAYPOINTS + 2)[1:-1, None]
    shares = (wanted - lengths.cumsum(axis=2) + lengths) / np.maximum(lengths, 1e-9)
    route = corners[:, :1] + shares.clip(0, 1) @ np.diff(corners, axis=1)
    return np.asarray(rng.normal(route, WOBBLE_M))


class Walls:
    """The distance to the nearest wall of each room, in m. Inside a block it is negative."""

    def __init__(self, rooms: Grids) -> None:
        from scipy.ndimage import distance_transform_edt as distances

        fine = _walled(rooms, True).repeat(FINE, axis=1).repeat(FINE, axis=2)
        signed = [np.where(x, 0.5 - distances(x), distances(~x) - 0.5) / FINE for x in fine]
        self._table, self._side = np.array(signed, np.float32).ravel(), fine.shape[1]

    def __call__(self, rooms: Ints, points: AnyFloats) -> Floats:
        """For `points` of [2, ..., rooms, rollouts]."""
        x, y = ((points + 1) * FINE).astype(np.int32).clip(0, self._side - 1)
        first = (rooms[:, None] * self._side**2).astype(np.int32)
        return np.asarray(self._table.take(first + x * self._side + y))


def _walled(grids: NDArray[np.generic], value: float) -> Floats:
    return np.pad(grids, ((0, 0), (1, 1), (1, 1)), constant_values=value)


def _costs_to(cells: Ints, tolls: Floats) -> Floats:
    """From each cell of each room, the least sum of the tolls of the cells entered."""
    tolls = np.moveaxis(_walled(tolls, np.inf), 0, -1).copy()
    costs = np.full(tolls.shape, np.inf)
    costs[cells[:, 0] + 1, cells[:, 1] + 1, np.arange(len(cells))] = 0
    inner = costs[1:-1, 1:-1]
    while True:
        entry = costs + tolls
        best = np.minimum.reduce(
            [entry[2:, 1:-1], entry[:-2, 1:-1], entry[1:-1, 2:], entry[1:-1, :-2]]
        )
        if not (best < inner).any():
            return np.moveaxis(inner, -1, 0)
        np.minimum(inner, best, out=inner)


def _any_cell(allowed: Grids, rng: np.random.Generator) -> Ints:
    picks = (rng.random(allowed.shape) * allowed).reshape(len(allowed), -1).argmax(axis=1)
    return np.stack(np.divmod(picks, SIDE), axis=1)
