"""The marks that `tickguard mark` left in a run."""

import numpy as np

from tickguard.app_processor.record.reader import Run
from tickguard.protocol.arrays import Ints


def read_marks(run: Run) -> tuple[Ints, list[str]]:
    """The tick and the kind of each. Any kind but `start` ends an episode begun at the last."""
    events = [event for event in run.events() if event.kind == "episode"]
    kinds = [event.text.partition(": ")[2].partition(": ")[0] for event in events]
    return np.array([event.tick for event in events], np.int64), kinds
