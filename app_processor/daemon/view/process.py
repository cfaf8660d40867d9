"""The view in a process of its own, which is started again if it dies."""

import asyncio
import socket
from pathlib import Path

from tickguard.app_processor.daemon.view.address import listen_as_before
from tickguard.app_processor.daemon.view.server import ViewServer
from tickguard.app_processor.runtime.events import EventLog
from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.app_processor.runtime.restarter import Restarter
from tickguard.protocol.child import GRACE_S, Child


class ViewProcess:
    """The page keeps its `address` across restarts, since the listening socket stays here."""

    def __init__(self, control: Path, port: int, log: EventLog) -> None:
        self._control = control
        self._listener, self.address = listen_as_before(port, Path(f"{control}.view"))
        self._restarter = Restarter(self._start, lambda text: log.alert("view", text))
        self._child: Child | None = None
        self._child = self._start()

    def tend(self, loop: HostLoop) -> None:
        """Call it at each turn of the loop."""
        now = loop.transport.now()
        self._child = child = self._restarter.poll(now) or self._child
        if child and not self._restarter.cause and child.wait() is not None:
            self._restarter.begin(f"the live view failed: {child.ending()}", now)

    def close(self) -> None:
        self._restarter.cancel(GRACE_S)
        if self._child:
            self._child.close(grace_s=0)
        self._listener.close()

    def _start(self) -> Child:
        if self._child:
            self._child.close(grace_s=0)
        descriptor = self._listener.fileno()
        arguments = self._control, descriptor, self.address
        child = Child("the live view", ViewHost, *arguments, descriptors=[descriptor])
        child.post("serve")
        return child


class ViewHost:
    """The view's side."""

    def __init__(self, control: Path, descriptor: int, address: str) -> None:
        self._arguments = control, socket.socket(fileno=descriptor), address

    def serve(self) -> None:
        asyncio.run(ViewServer(*self._arguments).run())
