"""What the daemon holds of the machine, and what it has recorded."""

import statistics
from contextlib import suppress
from pathlib import Path

import psutil

from tickguard.app_processor.record import open_run
from tickguard.app_processor.record.folder import PARTS
from tickguard.protocol.errors import InputError

# What may still count as flat, from the second sixth of the soak to its last.
GROWTH = {"memory_mb": 5.0, "handles": 1, "threads": 1, "children": 0}


class Usage:
    def __init__(self, record: Path) -> None:
        self.samples: list[dict[str, float]] = []
        self.most_bytes = self.rows = 0
        self.read: set[Path] = set()
        self.unreadable: list[str] = []
        self._record = record

    def sample(self, pid: int) -> None:
        daemon = psutil.Process(pid)
        self.samples.append(
            {
                "memory_mb": daemon.memory_info().rss / 1e6,
                "handles": daemon.num_fds(),
                "threads": daemon.num_threads(),
                "children": len(daemon.children()),
            }
        )

    def audit(self, finished: bool = False) -> None:
        """Read each part through once, before it is pruned. The newest waits until `finished`."""
        parts = sorted((self._record / PARTS).iterdir())
        with suppress(FileNotFoundError):
            size = sum(file.stat().st_size for part in parts for file in part.iterdir())
            self.most_bytes = max(self.most_bytes, size)
        for part in set(parts if finished else parts[:-2]) - self.read:
            self.read.add(part)
            try:
                run = open_run(part)
                self.rows += sum(map(len, run.blocks()))
                list(run.events()), list(run.proposals())
            except InputError as error:
                self.unreadable.append(str(error))

    def levels(self) -> dict[str, tuple[float, float]]:
        """Early and late medians. The first sixth is left for caches to fill."""
        sixth = max(len(self.samples) // 6, 1)
        early, late = self.samples[sixth : 2 * sixth], self.samples[-sixth:]
        return {
            name: (
                statistics.median(s[name] for s in early),
                statistics.median(s[name] for s in late),
            )
            for name in GROWTH
        }

    def growths(self) -> list[str]:
        return [
            f"{name} grew from {early:g} to {late:g}"
            for name, (early, late) in self.levels().items()
            if late - early > GROWTH[name]
        ]
