"""Which column of a file drives which joint."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from tickguard.protocol.errors import InputError, suggest

_LISTED_IN_ERRORS = 24


def canonical_name(name: str) -> str:
    """A column's name without its case, spacing, list or comment mark, and position suffix."""
    words = re.sub(r"[\s-]+", "_", name.strip().lstrip("#%- ").casefold())
    return re.sub(r"(\.pos|[._]position)$", "", words)


@dataclass(frozen=True)
class ColumnSelector:
    """The columns to look for: the joints' own names, or those that the user chose for them."""

    joints: tuple[str, ...]
    chosen: tuple[str, ...] | None = None

    @classmethod
    def of(cls, joints: tuple[str, ...], columns: Sequence[str] | None) -> Self:
        """From `--columns`, which may be absent or have spaces round its names."""
        return cls(joints, tuple(name.strip() for name in columns) if columns else None)

    def __post_init__(self) -> None:
        if self.chosen is not None and len(self.chosen) != len(self.joints):
            raise InputError(
                f"--columns: {len(self.chosen)} names for {len(self.joints)} joints; "
                f"give one for each of {', '.join(self.joints)}, in that order"
            )

    @property
    def names(self) -> tuple[str, ...]:
        return self.chosen or self.joints

    def count_in(self, header: Sequence[str]) -> int:
        """How many of the wanted columns `header` has."""
        return sum(bool(found) for found in self._matches(header))

    def find(self, header: Sequence[str], source: str) -> list[int]:
        """For each joint, the index of its column."""
        matches = self._matches(header)
        taken = {index for found in matches for index in found}
        for name, found in zip(self.names, matches, strict=True):
            if len(found) > 1:
                both = " and ".join(f"'{header[i]}' (column {i + 1})" for i in found[:2])
                raise InputError(
                    f"{source}: '{name}' could be {both}; rename one or choose with --columns"
                )
            if not found:
                others = [cell for i, cell in enumerate(header) if cell and i not in taken]
                raise InputError(f"{source}: {self._missing(name, others)}")
        indices = [found[0] for found in matches]
        if self.chosen is None and len(taken) < len(indices):
            twice = header[max(indices, key=indices.count)]
            raise InputError(f"{source}: column '{twice}' fits two joints; choose with --columns")
        return indices

    def _matches(self, header: Sequence[str]) -> list[list[int]]:
        cells = [canonical_name(cell) for cell in header]
        matches = []
        for name in self.names:
            key = canonical_name(name)
            exact = [i for i, cell in enumerate(header) if self.chosen and cell == name]
            alike = [i for i, cell in enumerate(cells) if cell == key]
            # Early LeRobot datasets put the arm's name, `main`, before each motor's.
            prefixed = [i for i, cell in enumerate(cells) if cell == f"main_{key}"]
            matches.append(exact or alike or prefixed)
        return matches

    def _missing(self, name: str, others: list[str]) -> str:
        hint = suggest(name, others) if others else ""
        if hint.startswith("choose"):
            more = ", ..." if len(others) > _LISTED_IN_ERRORS else ""
            hint = f"it has {', '.join(cell[:40] for cell in others[:_LISTED_IN_ERRORS])}{more}"
        hint = f" ({hint})" if hint else ""
        if self.chosen:
            return f"no column '{name}'{hint}"
        return f"no column for joint '{name}'{hint}; name one for each joint with --columns"
