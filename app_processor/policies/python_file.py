"""A policy that is written in Python: `python:FILE:NAME`."""

import inspect
from numbers import Real

from tickguard.app_processor.policies.base import Policy
from tickguard.protocol.config.python_files import PREFIX, read_names
from tickguard.protocol.errors import InputError, describe_error, suggest

KINDS = "a tickguard.Policy, or a class or function that makes one and takes no arguments"


def load(spec: str) -> Policy:
    where, _, name = spec[len(PREFIX) :].rpartition(":")
    if not where or not name.isidentifier():
        raise InputError(f"{spec}: write python:file.py:NAME or python:module:NAME")
    try:
        return _make(read_names(where), name)
    except (Exception, SystemExit) as error:  # the file may raise anything
        raise InputError(f"{spec}: {describe_error(error)}") from None


def _make(names: dict[str, object], name: str) -> Policy:
    if name not in names:
        own = [key for key in names if not key.startswith("_")]
        raise InputError(f"it has no '{name}'" + (f"; {suggest(name, own)}" if own else ""))
    found = names[name]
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
