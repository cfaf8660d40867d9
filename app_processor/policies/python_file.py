"""A policy that is written in Python: `python:FILE:NAME`."""

import inspect
from numbers import Real

from tickguard.app_processor.policies.base import Policy
from tickguard.protocol.config.python_files import read_named
from tickguard.protocol.errors import InputError, describe_error

KINDS = "a tickguard.Policy, or a class or function that makes one and takes no arguments"


def load(spec: str) -> Policy:
    found = read_named(spec)
    try:
        return _make(found, spec.rpartition(":")[2])
    except (Exception, SystemExit) as error:  # the user's code may raise anything
        raise InputError(f"{spec}: {describe_error(error)}") from None


def _make(found: object, name: str) -> Policy:
    if callable(found) and not isinstance(found, Policy):
        try:
            inspect.signature(found).bind()
        except TypeError:
            wrap = f"tickguard.FunctionPolicy({name}, rate_hz=...)"
            mend = "" if inspect.isclass(found) else f"; give it a rate: policy = {wrap}"
            raise InputError(f"{name} takes arguments, and should be {KINDS}{mend}") from None
        found = found()
    if not isinstance(found, Policy):
        raise InputError(f"{name} gives a {type(found).__name__}, and should be {KINDS}")
    if not isinstance(getattr(found, "rate_hz", None), Real):
        raise InputError(f"{name} has no rate_hz; set it to its rows in a second")
    return found
