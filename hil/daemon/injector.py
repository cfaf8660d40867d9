"""Faults on demand, for a simulated arm."""

import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from pydantic import StrictStr

from tickguard.app_processor.daemon.helm import Helm
from tickguard.hil.faults.kinds import Schedule
from tickguard.protocol.config.tables import Table
from tickguard.protocol.errors import InputError, TickguardError, suggest


@dataclass(frozen=True)
class Offer:
    label: str
    hint: str
    seconds: float = 0.0
    value: float = 1.0


OFFERS = {
    "stall": Offer("Stall the policy", "it brakes, resumes", 0.9),
    "nan": Offer("Propose NaN", "it is never sent", 0.7),
    "crash": Offer("Kill the policy", "it is restarted"),
    "bitflip": Offer("Flip bits", "frames are dropped", 3.0, 5e-5),
    "cut": Offer("Cut the line", "a fault latches", 1.5),
    "jam": Offer("Jam the joints", "stuck for 2.5 s", 2.5),
    "estop": Offer("Emergency stop", "open for 2 s", 2.0),
    "reset": Offer("Kill the governor", "it returns disarmed"),
}
TOGGLES = {"jam": signal.SIGUSR1, "estop": signal.SIGUSR2}


class Inject(Table):
    kind: StrictStr


class Injector:
    def __init__(self, helm: Helm, schedule: Schedule) -> None:
        self._helm, self._schedule = helm, schedule
        self._busy = {kind: threading.Lock() for kind in OFFERS}

    def offers(self) -> dict[str, tuple[str, str]]:
        return {kind: (offer.label, offer.hint) for kind, offer in OFFERS.items()}

    def inject(self, request: Inject) -> None:
        kind = request.kind
        if kind not in OFFERS:
            raise InputError(f"inject: kind: unknown '{kind[:64]}'; {suggest(kind[:64], OFFERS)}")
        if not self._busy[kind].acquire(blocking=False):
            raise TickguardError(f"the last {kind} is still in force")
        offer = OFFERS[kind]
        lasting = f" for {offer.seconds:g} s" if offer.seconds else ""
        self._helm.journal.note("fault", f"injected: {kind}{lasting}")
        undo = self._begin(kind)

        def end() -> None:
            time.sleep(offer.seconds)
            undo()
            self._busy[kind].release()

        threading.Thread(target=end, name=kind, daemon=True).start()

    def _begin(self, kind: str) -> Callable[[], object]:
        """Return what ends it."""
        governor = self._helm.connection.station

        def signal_governor(number: int) -> None:
            if governor.pid and not governor.has_died:
                _send(governor.pid, number)

        if kind in TOGGLES:
            signal_governor(TOGGLES[kind])
            return lambda: signal_governor(TOGGLES[kind])
        if kind == "reset":
            signal_governor(signal.SIGKILL)
        elif kind == "crash":
            _send(self._helm.supply.status().get("pid"), signal.SIGKILL)
        else:
            self._schedule.active[kind] = OFFERS[kind].value
        return lambda: self._schedule.active.pop(kind, None)


def _send(pid: int | None, number: int) -> None:
    if pid:
        with suppress(ProcessLookupError):
            os.kill(pid, number)
