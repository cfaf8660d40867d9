"""Checks of the arguments that the statistics share."""

import math

from tickguard.protocol.errors import InputError

MAX_COUNT = 10**15  # floats still count exactly


def check_probability(name: str, value: float) -> None:
    if not 0 < value < 1:
        hint = f"; for {value:g}% write {value / 100:g}" if 1 < value < 100 else ""
        raise InputError(f"{name}: should be above 0 and below 1, not {value:g}{hint}")


def check_positive(name: str, value: float) -> None:
    if not 0 < value < math.inf:
        raise InputError(f"{name}: should be a finite number above 0, not {value:g}")


def check_count(name: str, value: int) -> None:
    if not 0 <= value <= MAX_COUNT:
        raise InputError(f"{name}: should be 0 to {MAX_COUNT:.0e}, not {value!s:.40}")


def check_counts(failures: int, trials: int) -> None:
    check_count("failures", failures)
    check_count("trials", trials)
    if failures > trials:
        raise InputError(f"failures: {failures:,} is more than the {trials:,} trials")
