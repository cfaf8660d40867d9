"""A named formula, and the TOML file that holds several."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from tickguard.app_processor.stl.parser import parse
from tickguard.protocol.config.tables import Name, Table, read_toml
from tickguard.protocol.errors import InputError

MAX_SPECIFICATIONS = 256


class Specification:
    """A parsed formula. `place` starts the message of any error in parsing or evaluating it."""

    def __init__(self, name: str, formula: str, place: str | None = None) -> None:
        self.name, self.formula = name, formula.strip()
        self.place = place or f"spec '{name}'"
        with self.located():
            self.tree = parse(formula)

    @contextmanager
    def located(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.place}: {error}") from None


class _Entry(Table):
    name: Name
    formula: str


class _File(Table):
    version: Literal[1] = 1
    spec: tuple[_Entry, ...]


def read_specifications(path: Path) -> list[Specification]:
    entries = read_toml(path, _File).spec
    if not 1 <= len(entries) <= MAX_SPECIFICATIONS:
        raise InputError(f"{path}: spec: {len(entries)} of them; give 1 to {MAX_SPECIFICATIONS}")
    for name, count in Counter(entry.name for entry in entries).items():
        if count > 1:
            raise InputError(f"{path}: spec '{name}': the name is used {count} times")
    return [
        Specification(entry.name, entry.formula, f"{path}: spec '{entry.name}': formula")
        for entry in entries
    ]
