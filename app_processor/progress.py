"""Word of progress through a long record."""

import sys
import time

from tickguard.app_processor.record.reader import Progress

EVERY_S = 3.0


def telling(work: str) -> Progress:
    """A plain line on standard error every few seconds, and so nothing for a short record."""
    told = time.monotonic()

    def tell(rows: int) -> None:
        nonlocal told
        if time.monotonic() - told >= EVERY_S:
            told = time.monotonic()
            print(f"{work}: {rows:,} ticks so far", file=sys.stderr)

    return tell
