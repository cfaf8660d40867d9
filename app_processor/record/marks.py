"""The marks of episodes in a run, and who was in control."""

from collections.abc import Iterable

import numpy as np

from tickguard.app_processor.record.layout import Event
from tickguard.app_processor.record.reader import Run
from tickguard.protocol.arrays import Ints

COUNTED = {"start": "episodes", "success": "successes", "failure": "failures"}


def parse_mark(event: Event) -> tuple[str, str]:
    """The kind and the note of `episode N: KIND[: NOTE]`."""
    kind, _, note = event.text.partition(": ")[2].partition(": ")
    return kind, note


def read_marks(run: Run) -> tuple[Ints, list[str]]:
    """The tick and the kind of each. Any kind but `start` ends an episode begun at the last."""
    events = [event for event in run.events() if event.kind == "episode"]
    return np.array([each.tick for each in events], np.int64), [parse_mark(e)[0] for e in events]


def first_in_control(run: Run) -> str:
    """Until an event of the kind `control`. A script's single actions are an operator's."""
    usual = "operator" if run.about.get("policy") == "actions" else "policy"
    return str(run.about.get("control", usual))


def count_marks(run: Run, events: Iterable[Event]) -> dict[str, int]:
    counts, who = dict.fromkeys([*COUNTED.values(), "takeovers"], 0), first_in_control(run)
    for event in events:
        if event.kind == "control":
            counts["takeovers"] += (who, event.text) == ("policy", "operator")
            who = event.text
        elif event.kind == "episode" and (kind := parse_mark(event)[0]) in COUNTED:
            counts[COUNTED[kind]] += 1
    return counts
