"""`export`, `report` and `check` of a long run, beside the libraries that a script would use.

If TICKGUARD_RELEASE is the `tickguard` command of another release, that is timed too.
"""

import base64
import csv
import filecmp
import json
import os
import shlex
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from mcap.reader import make_reader

from tickguard.hil.benchmarks import made_up
from tickguard.hil.benchmarks.result import Result
from tickguard.hil.benchmarks.usage import WITHIN_S, Usage, command, metered
from tickguard.protocol import codes
from tickguard.protocol.child import run_tool
from tickguard.protocol.errors import TickguardError

LINES = {
    "export": "export {run} --csv {csv}",
    "report": "report {run}",
    "check": "check {run}",
    "check_endless": "check {run} --spec 'always(moving implies eventually(state != TRACK))'",
}


def measure(quick: bool) -> Result:
    short, long, repeats = (60, 300, 1) if quick else (300, 3600, 3)
    details: dict[str, Any] = {name: {} for name in LINES}
    with tempfile.TemporaryDirectory() as place:
        ours, theirs = Path(place, "ours.csv"), Path(place, "theirs.csv")
        for key, seconds in (("short", short), ("long", long)):
            run = made_up.run(Path(place, key), seconds, "so101")
            for name, line in LINES.items():
                tries = []
                for _ in range(repeats):
                    if name == "export":
                        ours.unlink(missing_ok=True)
                    tries.append(_once(partial(command, line, run=run, csv=ours)))
                details[name] |= {f"{key}_s": min(tries).total_s, f"{key}_mib": min(tries).peak_mib}
                if key == "long" and (release := os.environ.get("TICKGUARD_RELEASE")):
                    work = partial(_of_release, release, line, run=run, csv=theirs)
                    details[name]["release_s"] = _once(work).seconds
        same = not theirs.exists() or filecmp.cmp(ours, theirs, shallow=False)
        peer = _once(partial(export_by_hand, run / "run.mcap", theirs))
        details["same_csv"] = same and filecmp.cmp(ours, theirs, shallow=False)
        details["record_mb"] = (run / "run.mcap").stat().st_size / 1e6
    return Result(
        ours=details["export"]["long_s"],
        peer=peer.total_s,
        unit=f"s of CPU time to export a run of {long} s",
        peer_name="mcap, NumPy and csv",
        details=details | {"short_run_s": short},
    )


def _once(work: "partial[None]") -> Usage:
    with metered("bench records") as usage:
        return usage(work)


def _of_release(program: str, line: str, **values: object) -> None:
    words = [word.format(**values) for word in shlex.split(line)]
    os.environ.pop("PYTHONPATH", None)  # it could lead to this release
    if (ended := run_tool("TICKGUARD_RELEASE", [program, *words], WITHIN_S)).returncode:
        raise TickguardError(f"TICKGUARD_RELEASE: `{line}` failed: {ended.stderr[-200:]}")


def export_by_hand(record: Path, path: Path) -> None:
    """By the description in docs/records.md, for a run that is armed throughout."""
    with record.open("rb") as source, path.open("w", newline="") as file:
        reader, table = make_reader(source), csv.writer(file, lineterminator="\n")
        scale = json.loads(next(reader.iter_metadata()).metadata["scale"])
        joints, words = scale["profile"]["joint"], scale["words"]
        names = [f"{kind}.{joint['name']}" for kind in ("cmd", "pos") for joint in joints]
        table.writerow(["tick", "arming", "state", *names])
        sizes, lower = scale["count_size"] * 2, [joint["min"] for joint in joints] * 2
        status = [words.index(word) for word in ("TICK", "ARMING", "STATE")]
        whole, fraction, measured = (
            [words.index(f"{word}.{index}") for index in range(len(joints))]
            for word in ("COMMAND", "FRACTION", "MEASURED")
        )
        for *_, message in reader.iter_messages("/ticks"):
            planes = np.frombuffer(base64.b64decode(json.loads(message.data)["rows"]), np.uint8)
            steps = planes.reshape(4 * len(words), -1).T.copy().view("<u4")
            rows = steps.cumsum(axis=0, dtype=np.uint32)
            commands = rows[:, whole] + rows[:, fraction] / scale["window"]
            poses = (
                np.hstack([commands, rows[:, measured]]) - scale["lower_count"]
            ) * sizes + lower
            lines = zip(rows[:, status].tolist(), poses.tolist(), strict=True)
            table.writerows([t, n, codes.STATES[state], *pose] for (t, n, state), pose in lines)
