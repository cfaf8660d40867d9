"""Signal temporal logic over a run's ticks, and the governor's promise written in it."""

from tickguard.hil.stl.outcome import Outcome, evaluate
from tickguard.hil.stl.promise import check_promise, promise
from tickguard.hil.stl.specification import Specification, read_specifications
from tickguard.hil.stl.trace_signals import TraceSignals

__all__ = [
    "Outcome",
    "Specification",
    "TraceSignals",
    "check_promise",
    "evaluate",
    "promise",
    "read_specifications",
]
