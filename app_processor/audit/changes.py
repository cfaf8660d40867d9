"""The set of changes that a tensor can undergo when the state changes by a vector of length 1.

A change is a sum of matrices, each times an unknown vector of bounded length. One of those is the
state's own change, so linear layers are followed exactly. A nonlinearity is split into its middle
slope, which is linear, and a remainder, which becomes a new unknown. That is a loop
transformation, and on a chain of layers its bound is never above the product of their norms.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, sparse

from tickguard.protocol.arrays import Floats, Ints

Matrix: TypeAlias = Any  # a NumPy array, or a sparse one
MAX_NUMBERS = 1 << 25  # in one matrix: 256 MiB
DENSE_SHARE = 0.1  # of its entries, from which a dense matrix is the faster
POWER_STEPS = 20
TUNED_SIZE, TUNING_ROUNDS = 256, 6


class UnboundedError(Exception):
    """The message names what has no bound."""


class Unknown:
    """A vector that is no longer than `cause` can be, or than 1.

    If `elementwise`, that holds for any choice of its elements too.
    """

    def __init__(self, cause: "Change | None" = None, elementwise: bool = False) -> None:
        self._whole = 1.0 if cause is None else cause.longest()
        self._cause = cause if elementwise else None
        self._known: dict[bytes, float] = {}

    def length(self, used: Ints) -> float:
        """A bound on the length of the elements `used`."""
        if self._cause is None or len(used) == self._cause.size:
            return self._whole
        if (key := used.tobytes()) not in self._known:
            self._known[key] = min(self._whole, self._cause.take(used).longest())
        return self._known[key]


class Change:
    """Of a flattened tensor of `size` numbers."""

    def __init__(self, size: int, parts: dict[Unknown, Matrix] | None = None) -> None:
        self.size, self.parts = size, parts or {}

    @classmethod
    def unit(cls, size: int) -> "Change":
        """Any vector of length 1."""
        return cls(size, {Unknown(): diagonal(1.0, size)})

    def __add__(self, other: "Change") -> "Change":
        shared = {key: x + other.parts[key] for key, x in self.parts.items() if key in other.parts}
        return Change(self.size, self.parts | other.parts | shared)

    def take(self, rows: Ints) -> "Change":
        return Change(len(rows), {key: part[rows] for key, part in self.parts.items()})

    def through(self, matrix: Matrix) -> "Change":
        for part in self.parts.values():
            if not (sparse.issparse(matrix) and sparse.issparse(part)):
                _check_size(matrix.shape[0] * part.shape[1])
        parts = {key: _packed(matrix @ part) for key, part in self.parts.items()}
        return Change(matrix.shape[0], parts)

    def bent(self, low: ArrayLike, high: ArrayLike, elementwise: bool = True) -> "Change":
        """After a function whose slopes lie between `low` and `high`, for each element.

        If it is not `elementwise`, its Jacobian is symmetric with eigenvalues between those.
        """
        middle, spread = np.add(high, low) / 2, np.subtract(high, low) / 2
        linear = self.through(diagonal(middle, self.size))
        if not (spread.any() and self.parts):
            return linear
        cause = self.through(diagonal(spread, self.size))
        moves: ArrayLike = 1.0
        if elementwise:
            moves = 1.0 * (sum(abs(part).sum(axis=1) for part in cause.parts.values()) != 0)
        return linear + Change(self.size, {Unknown(cause, elementwise): diagonal(moves, self.size)})

    def longest(self) -> float:
        """A bound on the change's 2-norm.

        For unit vectors e and any shares p that sum to 1, the length of the sum of A e is at most
        the norm of the matrices A / sqrt(p) side by side. So the shares need only be good guesses.
        """
        parts = []
        for unknown, part in self.parts.items():
            used = np.flatnonzero(abs(part).sum(axis=0))
            if len(used) and (length := unknown.length(used)):
                parts.append(length * part[:, used])
        if not parts:
            return 0.0
        width = sum(part.shape[1] for part in parts)
        _check_size(min(width, self.size) ** 2)
        shares = np.array([_norm_estimate(part) for part in parts])
        if not np.isfinite(shares).all():
            raise UnboundedError("weights that are not finite, or too large to multiply")
        if width < self.size:
            _check_size(width * self.size)
            weights = np.sqrt(shares.sum() / shares)
            whole = np.hstack([w * _dense(part) for w, part in zip(weights, parts, strict=True)])
            return _root(whole.T @ whole)
        if self.size > TUNED_SIZE or len(parts) == 1:
            weights = shares.sum() / shares
            return _root(sum(w * _dense(x @ x.T) for w, x in zip(weights, parts, strict=True)))
        grams, least = np.array([_dense(part @ part.T) for part in parts]), np.inf
        for _ in range(TUNING_ROUNDS):
            values, vectors = np.linalg.eigh(np.tensordot(shares.sum() / shares, grams, 1))
            least = min(least, values[-1])
            # Move each share toward what its part adds in the longest directions.
            focus = vectors * (values / values[-1]) ** 16 @ vectors.T
            added = np.tensordot(grams, focus, 2).clip(min=0)
            shares = np.sqrt(shares * np.sqrt(added + 1e-12 * added.max()))
        return float(np.sqrt(least))


def diagonal(values: ArrayLike, size: int) -> Matrix:
    return sparse.csr_array(sparse.diags(np.broadcast_to(values, size).astype(np.float64)))


def matrix_of(affine: Callable[[Floats], Any], size: int) -> Matrix:
    """The matrix of an affine function of `size` numbers, from one call for each of them."""
    origin = np.array(affine(np.zeros(size)), np.float64).ravel()
    rows, values, count = [], [], 0
    for index in range(size):
        column = np.ravel(affine(np.eye(1, size, index)[0])) - origin
        rows.append(np.flatnonzero(column))
        values.append(column[rows[-1]])
        _check_size(count := count + len(rows[-1]))
    edges = np.cumsum([0, *map(len, rows)])
    entries = np.concatenate(values), np.concatenate(rows), edges
    return _packed(sparse.csc_array(entries, shape=(len(origin), size)))


def _check_size(numbers: int) -> None:
    if numbers > MAX_NUMBERS:
        raise UnboundedError(f"a layer that needs a matrix of over {MAX_NUMBERS:,} numbers")


def _packed(matrix: Matrix) -> Matrix:
    if isinstance(matrix, np.ndarray):
        return matrix
    return matrix.toarray() if matrix.nnz > DENSE_SHARE * np.prod(matrix.shape) else matrix.tocsr()


def _dense(matrix: Matrix) -> Any:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def _norm_estimate(matrix: Matrix) -> float:
    vector = np.random.default_rng(0).standard_normal(matrix.shape[1])
    with np.errstate(all="ignore"):
        for _ in range(POWER_STEPS):
            vector = matrix.T @ (matrix @ (vector / np.abs(vector).max()))
        return float(np.linalg.norm(matrix @ vector) / np.linalg.norm(vector))


def _root(gram: Any) -> float:
    """The square root of the largest eigenvalue, by a direct method: iteration falls short."""
    return float(np.sqrt(linalg.eigvalsh(gram)[-1]))
