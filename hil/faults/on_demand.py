"""Faults at the press of a button, for a daemon's simulated arm."""

import signal
import threading

from pydantic import StrictStr

from tickguard.app_processor.daemon.commands import Commands
from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.hil.faults.fault import Fault
from tickguard.hil.faults.injector import FaultInjector, Injection
from tickguard.hil.faults.kinds import KINDS
from tickguard.protocol.config.tables import Table
from tickguard.protocol.errors import InputError, TickguardError, suggest

BUTTONS = {name: kind.button for name, kind in KINDS.items() if kind.button}
SIGNALS = {"jam": signal.SIGUSR1, "estop": signal.SIGUSR2, "reset": signal.SIGKILL}


class Inject(Table):
    kind: StrictStr


def offer_faults(loop: HostLoop, commands: Commands) -> None:
    """Add the command `inject`. The first one puts the injector in the loop's path."""
    injector: _OnDemand | None = None

    def inject(request: Inject) -> None:
        nonlocal injector
        if (kind := request.kind[:64]) not in BUTTONS:
            raise InputError(f"inject: kind: unknown '{kind}'; {suggest(kind, BUTTONS)}")
        with loop.lock:
            injector = injector or _OnDemand(loop)
            injector.add(kind)

    labels = {kind: (button.label, button.hint) for kind, button in BUTTONS.items()}
    commands.board.sections["faults"] = lambda _: labels
    commands.order("inject", Inject, inject)


class _OnDemand(FaultInjector):
    """Goes by the host's clock, and reaches the simulated governor by signals."""

    def __init__(self, loop: HostLoop) -> None:
        super().__init__(loop, (), robot=self)

    def add(self, kind: str) -> None:
        if kind in self.active:
            raise TickguardError(f"the last {kind} is still in force")
        now, button = self.now(), BUTTONS[kind]
        fault = Fault(kind, int(now) / 1000, button.seconds, button.value)
        self.injections = [*self._in_force, Injection(fault)]
        self.loop.recorder.event(self.loop.state.tick, "fault", kind)
        self.advance(now, 0)

    def follow(self, loop: HostLoop) -> None:
        if loop.transport is not self:  # the governor has been started again
            self.wrap(loop.transport)
            loop.connection.transport = self
        if loop.interrupted:
            self.lift()
        self.advance(self.now(), 0)

    def play(self, injection: Injection, ticks: int) -> None:
        """SIGUSR1 and SIGUSR2 toggle their faults, so a second one ends them."""
        assert self.child
        number = SIGNALS[injection.fault.kind]
        self.child.signal(number)
        if number != signal.SIGKILL:
            timer = threading.Timer(ticks / 1000, self.child.signal, [number])
            timer.daemon = True
            timer.start()
