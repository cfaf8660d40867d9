"""A governor as the child of a host, with which it shares nothing but the serial line."""

import time
from abc import ABC, abstractmethod
from pathlib import Path

from tickguard.protocol import codes
from tickguard.safety_mcu.ports.linux.realtime import claim_real_time
from tickguard.safety_mcu.ports.linux.rows import RowLog

POLL_S = 0.05


class GovernorProcess(ABC):
    """The object of a `protocol.child.Child`. Call this constructor last: it creates `rows`."""

    def __init__(self, rows: Path | None, joints: int) -> None:
        self.log = RowLog(rows, joints) if rows else None

    @abstractmethod
    def state(self) -> int: ...

    @abstractmethod
    def run(self) -> None:
        """Tick until SIGTERM has come and the arm is at rest."""

    def claim_real_time(self) -> list[str]:
        return claim_real_time()

    def serve(self) -> None:
        try:
            self.run()
        finally:
            if self.log:
                self.log.close()

    def orphaned(self) -> None:
        """A killed host's run is recorded until the lost heartbeat has stopped the arm."""
        while codes.is_armed(self.state()):
            time.sleep(POLL_S)
