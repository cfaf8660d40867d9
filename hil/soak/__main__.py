"""Runs the soak and prints JSON. Arguments: FOLDER SECONDS. It needs its own mount namespace."""

import json
import math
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
from tickguard.hil.soak.disturbances import DISTURBANCES, ENDINGS, Disturbance
from tickguard.hil.soak.judge import Verdict
from tickguard.hil.soak.rig import BEGAN, PATIENCE_S, SoakRig
from tickguard.hil.soak.stops import Disturbed, Witnesses, attribute, describe, uncalled_for
from tickguard.hil.soak.usage import Usage
from tickguard.hil.soak.witness import now_ms
from tickguard.protocol.errors import TickguardError
from tickguard.protocol.robot.envelope import Envelope, load_profile

SEED = 0
BUDGET_MB, DISK_MB = 8, 32
CALM_SHARE = 1 / 150  # of the soak's length: the longest time between two disturbances
SECONDS_AN_ENDING = 900


def soak(folder: Path, seconds: float) -> dict[str, JSON]:
    """Every disturbance comes at least once, however short the time."""
    envelope, random = Envelope(load_profile("so101")), Random(SEED)
    disk = folder / "disk"
    disk.mkdir()
    subprocess.run(
        ["mount", "-t", "tmpfs", "-o", f"size={DISK_MB}m", "tmpfs", disk], check=True, timeout=60
    )
    rig = SoakRig(envelope.profile, folder, disk, BUDGET_MB)
    usage, verdict = Usage(rig.record), Verdict()
    made: Counter[str] = Counter()
    failures, loads, disturbed = [], [], []
    with closing(Witnesses()) as witnesses, closing(rig):
        rig.start_governor()
        rig.plug()
        rig.start_daemon()
        began, first = time.monotonic(), rig.daemon.pid
        try:
            rig.move()
            for disturbance in _schedule(
                random, began + seconds, 1 + int(seconds // SECONDS_AN_ENDING)
            ):
                time.sleep(random.uniform(0, seconds * CALM_SHARE))
                if rig.daemon.pid == first:
                    usage.sample(first)
                loads.append(os.getloadavg()[0])
                rig.until(lambda status: status["record"]["bytes"], "the first pruning")
                usage.audit()
                rig.move()
                made[disturbance.__name__] += 1
                print(f"{time.monotonic() - began:5.0f} s  {disturbance.__name__}", file=sys.stderr)
                since, causes = now_ms(), (DISTURBANCES | ENDINGS)[disturbance]
                disturbance(rig, random)
                rig.move()
                disturbed.append(Disturbed(since, now_ms(), causes))
        except TickguardError as error:
            failures.append(str(error))
        lasted = time.monotonic() - began
        disturbed.append(Disturbed(now_ms(), math.inf, ("stop",)))  # the daemon's last end
        rig.daemon.close(PATIENCE_S)
        cores = witnesses.ask()
    usage.audit(finished=True)
    for rows, asked in rig.armings_asked.items():
        verdict.add(envelope, rows, asked, float(rows.with_suffix(BEGAN).read_text()))
    timing = envelope.profile.timing
    unplanned = [attribute(stop, cores, timing) for stop in uncalled_for(verdict.stops, disturbed)]
    failures += [
        f"a `{stop['cause']}` stop that neither a disturbance nor the machine explains"
        for stop in unplanned
        if stop["by"] == "ours"
    ]
    failures += verdict.failures(envelope) + usage.unreadable
    if usage.most_bytes > BUDGET_MB * 1e6:
        failures.append("the recordings outgrew their budget")
    if "Traceback" in (folder / "daemon.log").read_text("utf-8", "replace"):
        failures.append("the daemon's log holds a traceback")
    return {
        "seconds": lasted,
        "troubles": dict(made),
        **asdict(verdict) | {"faults": dict(verdict.faults), "stops": len(verdict.stops)},
        "unplanned_stops": unplanned,
        "machine": describe(cores, timing),
        "parts_read": len(usage.read),
        "rows_read": usage.rows,
        "most_recorded_mb": usage.most_bytes / 1e6,
        "early_and_late": usage.levels() if len(usage.samples) > 1 else {},
        "mean_load": sum(loads) / max(len(loads), 1),
        "real_time": list(rig.granted),
        "failures": failures
        + (usage.growths() if len(usage.samples) > len(DISTURBANCES) + 1 else []),
    }


def _schedule(random: Random, deadline: float, endings: int) -> Iterator[Disturbance]:
    """Shuffled rounds until the time is up, then the daemon's own ends."""
    yield from random.sample(list(DISTURBANCES), len(DISTURBANCES))
    while time.monotonic() < deadline:
        for disturbance in random.sample(list(DISTURBANCES), len(DISTURBANCES)):
            if time.monotonic() < deadline:
                yield disturbance
    yield from list(ENDINGS) * endings


if __name__ == "__main__":
    print(json.dumps(soak(Path(sys.argv[1]), float(sys.argv[2]))))
