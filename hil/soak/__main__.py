"""Runs the soak and prints JSON. Arguments: FOLDER SECONDS. It needs its own mount namespace."""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from random import Random

from tickguard.app_processor.record import JSON
from tickguard.hil.soak.books import Books
from tickguard.hil.soak.stand import Stand
from tickguard.hil.soak.troubles import ENDINGS, TROUBLES, Trouble
from tickguard.hil.soak.witness import Verdict
from tickguard.protocol.errors import TickguardError
from tickguard.protocol.robot.envelope import Envelope, load_profile

SEED = 0
BUDGET_MB, DISK_MB = 8, 32
CALM_SHARE = 1 / 150  # of the soak's length: the longest time between two troubles
SECONDS_AN_ENDING = 900


def soak(folder: Path, seconds: float) -> dict[str, JSON]:
    """Every trouble comes at least once, however short the time."""
    envelope, random = Envelope(load_profile("so101")), Random(SEED)
    disk = folder / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_MB}m", "tmpfs", disk], check=True)
    stand = Stand(envelope.profile, folder, disk, BUDGET_MB)
    books, verdict = Books(stand.record), Verdict()
    made: Counter[str] = Counter()
    failures, loads, unplanned = [], [], []
    with closing(stand):
        stand.start_governor()
        stand.plug()
        stand.start_daemon()
        began, first = time.monotonic(), stand.daemon.pid
        try:
            for trouble in _deal(random, began + seconds, 1 + int(seconds // SECONDS_AN_ENDING)):
                stand.move()
                time.sleep(random.uniform(0, seconds * CALM_SHARE))
                if not (status := stand.client.status())["armed"]:
                    unplanned.append(status["cause"])
                if stand.daemon.pid == first:
                    books.sample(first)
                loads.append(os.getloadavg()[0])
                stand.until(lambda status: status["record"]["bytes"], "the first pruning")
                books.audit()
                stand.move()
                made[trouble.__name__] += 1
                print(f"{time.monotonic() - began:5.0f} s  {trouble.__name__}", file=sys.stderr)
                trouble(stand, random)
            stand.move()
        except TickguardError as error:
            failures.append(str(error))
        lasted = time.monotonic() - began
    books.audit(finished=True)
    for witness, asked in stand.witnesses.items():
        verdict.add(envelope, witness, asked)
    failures += verdict.failures(envelope) + books.unreadable
    if books.most_bytes > BUDGET_MB * 1e6:
        failures.append("the recordings outgrew their budget")
    if "Traceback" in (folder / "daemon.log").read_text("utf-8", "replace"):
        failures.append("the daemon's log holds a traceback")
    return {
        "seconds": lasted,
        "troubles": dict(made),
        **asdict(verdict) | {"faults": dict(verdict.faults)},
        "unplanned_stops": unplanned,
        "parts_read": len(books.read),
        "rows_read": books.rows,
        "most_recorded_mb": books.most_bytes / 1e6,
        "early_and_late": books.levels() if len(books.samples) > 1 else {},
        "mean_load": sum(loads) / max(len(loads), 1),
        "real_time": list(stand.governor.granted),
        "failures": failures + (books.growths() if len(books.samples) > len(TROUBLES) + 1 else []),
    }


def _deal(random: Random, deadline: float, endings: int) -> Iterator[Trouble]:
    """Shuffled decks until the time is up, then the daemon's own ends."""
    yield from random.sample(TROUBLES, len(TROUBLES))
    while time.monotonic() < deadline:
        for trouble in random.sample(TROUBLES, len(TROUBLES)):
            if time.monotonic() < deadline:
                yield trouble
    yield from ENDINGS * endings


if __name__ == "__main__":
    print(json.dumps(soak(Path(sys.argv[1]), float(sys.argv[2]))))
