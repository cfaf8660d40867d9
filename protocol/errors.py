"""The exceptions that tickguard raises on purpose."""

import difflib
import errno
from collections.abc import Iterable


class TickguardError(Exception):
    """Base of every error with a message meant for the user."""


class InputError(TickguardError, ValueError):
    """A bad profile, policy, file, port or argument. Nothing has moved."""


def file_error(what: object, error: OSError) -> TickguardError:
    """A full or failing disk breaks the work off. Any other trouble with a file is bad input."""
    disk = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)
    return (TickguardError if disk else InputError)(f"{what}: {error.strerror}")


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of an error message: the choice nearest to `word`, or else all of them."""
    by_lower = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.lower(), by_lower, n=1)
    if nearest:
        return f"did you mean '{by_lower[nearest[0]]}'?"
    return f"choose from {', '.join(by_lower.values())}"
