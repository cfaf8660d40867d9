"""The exceptions that tickguard raises on purpose."""

import difflib
import errno
import traceback
from collections.abc import Iterable


class TickguardError(Exception):
    """Base of every error with a message meant for the user."""


class InputError(TickguardError, ValueError):
    """A bad profile, policy, file, port or argument. Nothing has moved."""


def file_error(what: object, error: OSError) -> TickguardError:
    """A full or failing disk breaks the work off. Any other trouble with a file is bad input."""
    disk = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)
    return (TickguardError if disk else InputError)(f"{what}: {error.strerror}")


def describe_error(error: BaseException) -> str:
    """Ours in its own words, and any other with the place where it was raised."""
    if isinstance(error, TickguardError):
        return str(error)
    if isinstance(error, SyntaxError):
        return f"SyntaxError: {error}"
    frames = list(traceback.walk_tb(error.__traceback__))[-1:]
    places = [(at.f_code.co_filename, line) for at, line in frames]
    return repr(error) + "".join(f" ({file}, line {n})" for file, n in places if file[0] != "<")


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of an error message: the choice nearest to `word`, or else all of them."""
    by_lower = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.lower(), by_lower, n=1)
    if nearest:
        return f"did you mean '{by_lower[nearest[0]]}'?"
    return f"choose from {', '.join(by_lower.values())}"
