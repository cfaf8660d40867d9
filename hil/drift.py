"""The drift monitors' part in a recorded run."""

import warnings
from pathlib import Path
from typing import Any

from tickguard.app_processor.monitors.online import OnlineMonitor
from tickguard.app_processor.runtime.sources import PolicySource
from tickguard.app_processor.runtime.streamer import Recorder
from tickguard.hil.session import Session
from tickguard.protocol.errors import InputError


class RunMonitor(OnlineMonitor):
    """It refuses a run while an alarm that asks for a stop stands."""

    def __init__(self, path: Path, source: PolicySource) -> None:
        super().__init__(path)
        self._stopped = False
        if self.response == "stop":
            self.close()
            again = f"tickguard monitor --config {path} --restart"
            raise InputError(f"{path}: an alarm forbids motion. {self.verdict[:-1]}: {again}")
        if self.response:
            slowed = " Until then the policy is slowed." * (self.response == "slow")
            warnings.warn(self.verdict + slowed, stacklevel=2)
        self.attach(source)

    def join(self, session: Session, record: Recorder) -> None:
        def warn(text: str) -> None:
            record.event(session.state.tick, "warning", text)
            warnings.warn(text, stacklevel=1)

        def stop() -> None:
            self._stopped |= not session.interrupted
            session.interrupt()

        self.warn, self.stop = warn, stop
        if not session.station.virtual:
            self.start()

    def outcome(self) -> dict[str, Any]:
        """Close the monitors, and return their part of the summary."""
        self.close()
        return {"drift": self.status} | ({"ended_by": "drift"} if self._stopped else {})
