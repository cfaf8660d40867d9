"""A daemon's life: check everything, start its parts, turn the loop, brake and clean up."""

import json
import signal
import threading
import warnings
from contextlib import ExitStack, closing, suppress
from typing import Self

from tickguard._assembly import Assembly, Setup
from tickguard.app_processor.daemon.archive import Archive, check_folder
from tickguard.app_processor.daemon.claims import claim_folder
from tickguard.app_processor.daemon.client import default_socket
from tickguard.app_processor.daemon.commands import Commands
from tickguard.app_processor.daemon.logfile import LogFile
from tickguard.app_processor.daemon.server import ControlServer, check_socket
from tickguard.app_processor.daemon.settings import Settings
from tickguard.app_processor.daemon.status import StatusBoard
from tickguard.app_processor.daemon.systemd import Notifier, prioritising_this_thread
from tickguard.app_processor.daemon.view.process import ViewProcess
from tickguard.app_processor.progress import no_progress
from tickguard.app_processor.record import JSON
from tickguard.app_processor.record.folder import SUMMARY, new_folder
from tickguard.app_processor.report import write_report
from tickguard.app_processor.runtime.supervisor import PolicySupervisor
from tickguard.protocol import wire
from tickguard.protocol.errors import TickguardError
from tickguard.protocol.robot.fitting import unparked
from tickguard.protocol.signals import ENDINGS


class Daemon:
    """Enter it to start every part, disarmed; `run` it; leave it to brake and finish the record.

    An `assembly` and a `supervisor` stand in for those that the settings describe.
    """

    def __init__(
        self,
        settings: Settings,
        assembly: Assembly | None = None,
        supervisor: PolicySupervisor | None = None,
    ) -> None:
        self.settings, self._supervisor = settings, supervisor
        self.assembly = assembly or Assembly(Setup.of(settings))
        self.log = self.assembly.log
        self.socket = settings.socket or default_socket()
        self.folder = settings.out or new_folder("daemon")
        self.view: ViewProcess | None = None
        self._outcome: dict[str, JSON] = {}

    def __enter__(self) -> Self:
        settings, assembly = self.settings, self.assembly
        with ExitStack() as stack:
            assembly.claim_ports(stack)
            check_socket(self.socket)
            stack.enter_context(claim_folder(self.folder))
            check_folder(self.folder, settings.append)
            logfile = stack.enter_context(closing(LogFile()))
            self.log.listeners.append(logfile.add)
            if settings.view or settings.view_port:
                view = ViewProcess(self.socket.absolute(), settings.view_port, self.log)
                self.view = stack.enter_context(closing(view))
            supervisor = self._supervisor or assembly.open_policy(stack)
            self._start_record(stack)
            # A new governor counts its ticks from 0, so it gets a part of its own.
            self.loop = assembly.open_loop(
                stack, supervisor, self.archive, self.folder, before_restart=self.archive.rotate
            )
            self.loop.connect()
            if self.view:
                self.loop.watchers.append(self.view.tend)
            self.commands = self._commands()
            stack.enter_context(closing(ControlServer(self.socket, self.commands)))
            logfile.folder = self.folder
            self.log.record_in(self.archive)
            stack.callback(self.brake)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def run(self) -> None:
        """Turn the loop from this thread until it is interrupted."""
        self.loop.driver = threading.current_thread()
        self.loop.wait(lambda: self.loop.interrupted)

    def start(self) -> None:
        """Enter it, and give this process to it: from here on a signal ends it."""
        self._notifier = Notifier()
        for kind in ENDINGS:
            signal.signal(kind, lambda *_: self.assembly.interrupt())
        self.__enter__()
        self.log.note("ready", f"ready at {self.socket}; recording in {self.folder}")

    def serve(self) -> None:
        """After `start`: run until a signal comes, and leave it."""
        notifier = self._notifier
        with self._stack, warnings.catch_warnings():
            warnings.showwarning = lambda text, *_, **__: self.log.alert("warning", str(text))
            self.loop.watchers.append(lambda _: notifier.beat())
            with prioritising_this_thread():
                notifier.tell("READY=1")
                self.run()
                self.brake()  # while it still has the priority
            notifier.tell("STOPPING=1")

    def brake(self, since: int | None = None) -> None:
        """For good, and once. Leaving the daemon does it at the latest.

        `since` is the tick at which the caller began to.
        """
        if self._outcome:
            return
        loop, monitor = self.loop, self.assembly.monitor
        ended_by, end_tick = "interrupt" if loop.interrupted else "error", since or loop.state.tick
        loop.driver = threading.current_thread()
        loop.interrupt()
        confirmed = loop.finish()
        self._outcome = {
            "ended_by": ended_by,
            "end_tick": end_tick & wire.WRAP,
            "stop_confirmed": confirmed,
            "real_time_granted": list(loop.transport.granted),
        }
        if monitor:
            monitor.close()
            self._outcome["drift"] = monitor.status
        if confirmed:
            self.log.note("exit", "the arm is at rest; finishing the record")
        else:
            self.log.alert("exit", "the governor did not confirm the stop; it stops by itself")

    def _start_record(self, stack: ExitStack) -> None:
        settings, existed = self.settings, self.folder.exists()
        about: dict[str, JSON] = {"command": "daemon", "policy": settings.policy}
        about |= {"simulated": settings.sim, "dry_run": settings.dry_run}
        if task := self.assembly.setup.task:
            about["task"] = task
        if wirings := self.assembly.wirings:
            about["drives"] = list(map(str, wirings))
        profile, budget = self.assembly.envelope.profile, settings.disk_budget_mb * 1e6
        self.archive = Archive(self.folder, profile, about, budget, self.log)

        @stack.callback
        @no_progress()  # standard error carries JSON lines
        def finish() -> None:
            self.archive.close(self._outcome)
            if self._outcome:
                try:
                    write_report(self.folder)
                    verdict = json.loads((self.folder / SUMMARY).read_bytes())["verdict"]
                    self.log.note("exit", f"the verdict is {verdict}", verdict=verdict)
                except (TickguardError, OSError) as error:
                    self.log.alert("record", f"no report was written: {error}")
                return
            self.archive.discard()  # it never started, and bad input leaves no folder behind
            if not existed:
                with suppress(OSError):
                    self.folder.rmdir()

    def _commands(self) -> Commands:
        loop, assembly = self.loop, self.assembly
        board = StatusBoard(loop, self.settings.sim)
        board.sections["record"] = lambda _: self.archive.status()
        board.sections["view"] = lambda _: self.view.address if self.view else None
        board.sections["unparked"] = lambda _: unparked(loop.envelope.profile, loop.pose)
        board.sections["map"] = lambda _: assembly.mapper and assembly.mapper.shown
        assert assembly.control
        commands = Commands(loop, assembly.control, board, has_policy=self._supervisor is None)
        if assembly.bench:
            assembly.bench.offer_faults(loop, commands)
        if assembly.monitor:
            commands.connect_monitor(assembly.monitor)
        return commands
