"""A daemon's life: check everything, start its parts, turn the loop, brake and clean up."""

import signal
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import Self

from tickguard.app_processor.cameras.opening import open_cameras, parse_cameras
from tickguard.app_processor.daemon.archive import Archive, check_folder
from tickguard.app_processor.daemon.claims import claim_folder, claim_port
from tickguard.app_processor.daemon.client import default_socket
from tickguard.app_processor.daemon.commands import Commands
from tickguard.app_processor.daemon.connection import Connection
from tickguard.app_processor.daemon.helm import Helm
from tickguard.app_processor.daemon.journal import Journal
from tickguard.app_processor.daemon.server import ControlServer, check_socket
from tickguard.app_processor.daemon.settings import Settings
from tickguard.app_processor.daemon.status import StatusBoard
from tickguard.app_processor.daemon.supply import PolicySupply, Supply
from tickguard.app_processor.daemon.systemd import Notifier, favouring_this_thread
from tickguard.app_processor.daemon.view.process import ViewProcess
from tickguard.app_processor.monitors.online import OnlineMonitor
from tickguard.app_processor.motion.grid import check_line
from tickguard.app_processor.policies.base import Policy
from tickguard.app_processor.policies.loading import DEMOS
from tickguard.app_processor.policies.process import ProcessPolicy
from tickguard.app_processor.progress import no_progress
from tickguard.app_processor.record import JSON, TICKS
from tickguard.app_processor.report import write_report
from tickguard.app_processor.runtime.sources import PolicySource
from tickguard.app_processor.runtime.workers import ThreadWorker
from tickguard.firmware_sim.arm.rig import World
from tickguard.hil.daemon.drift import connect_monitor
from tickguard.hil.daemon.injector import Inject, Injector
from tickguard.hil.daemon.stations import WatchedStation
from tickguard.hil.faults.kinds import FaultyWorker, Schedule
from tickguard.hil.real_arm import DriveStation, unparked
from tickguard.hil.runs import new_folder
from tickguard.hil.session import Flight, Session
from tickguard.hil.stations import PortStation, ProcessStation
from tickguard.protocol import wire
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.drives import BUSES
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.wiring import Wiring

ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Daemon:
    """Enter it to start every part, disarmed; `run` it; leave it to brake and finish the record.

    `wirings` are the settings' drives, and `envelope` fits them. A `supply` of motion is flown in
    place of the settings' policy.
    """

    def __init__(
        self,
        settings: Settings,
        envelope: Envelope,
        wirings: Sequence[Wiring] = (),
        supply: Supply | None = None,
    ) -> None:
        self.settings, self.envelope = settings, envelope
        self._wirings, self._supply = wirings, supply
        self.socket = settings.socket or default_socket()
        self.folder = settings.out or new_folder("daemon")
        self.view: ViewProcess | None = None
        self.monitor: OnlineMonitor | None = None
        self.leaving = False
        """Set it, from a signal handler or any thread, to end `run`."""
        demo = settings.policy in DEMOS and self.envelope.profile.has_geometry
        self._scene = "pillar" if demo and settings.sim and not settings.model else None
        self._schedule = Schedule(())
        self._outcome: dict[str, JSON] = {}

    def __enter__(self) -> Self:
        settings, profile = self.settings, self.envelope.profile
        check_line(profile)
        with ExitStack() as stack:
            buses = (wiring.table.port for wiring in self._wirings if wiring.kind in BUSES)
            for port in filter(None, {settings.port, *buses}):
                stack.enter_context(claim_port(port))
            check_socket(self.socket)
            stack.enter_context(claim_folder(self.folder))
            check_folder(self.folder, settings.append)
            self.journal = stack.enter_context(closing(Journal()))
            if settings.monitor:
                self.monitor = stack.enter_context(closing(OnlineMonitor(settings.monitor)))
            if settings.view or settings.view_port:
                view = ViewProcess(self.socket.absolute(), settings.view_port)
                self.view = stack.enter_context(closing(view))
            supply = self._supply or self._start_policy(stack)
            self._start_record(stack)
            self.helm = Helm(
                self._connect(stack),
                supply,
                self.archive,
                self.journal,
                host_filter=settings.host_filter,
                hire=lambda source: FaultyWorker(ThreadWorker(source), self._schedule),
            )
            self.commands = self._commands()
            stack.enter_context(closing(ControlServer(self.socket, self.commands)))
            self.journal.keep_in(self.folder, self.archive.event)
            stack.callback(self.brake)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def run(self, beat: Callable[[], object] = lambda: None) -> None:
        """Turn the control loop until `leaving` is set, calling `beat` at each turn."""
        while not self.leaving:
            self.helm.turn()
            beat()

    def brake(self) -> None:
        """For good, and once. Leaving the daemon does it at the latest."""
        if self._outcome:
            return
        self._schedule.active.clear()
        end_tick = self.helm.states[-1].tick & wire.WRAP
        confirmed = self.helm.leave()
        self._outcome = {
            "ended_by": "interrupt" if self.leaving else "error",
            "end_tick": end_tick,
            "stop_confirmed": confirmed,
            "real_time_granted": list(self.helm.connection.station.granted),
        }
        if self.monitor:
            self.monitor.close()
            self._outcome["drift"] = self.monitor.status
        if confirmed:
            self.journal.note("exit", "the arm is at rest; finishing the record")
        else:
            self.journal.warn("exit", "the governor did not confirm the stop; it stops by itself")

    def _start_policy(self, stack: ExitStack) -> Supply:
        settings, envelope = self.settings, self.envelope
        cameras = open_cameras(
            parse_cameras(settings.camera),
            envelope.profile,
            simulated=settings.sim,
            model=settings.model,
            scene=self._scene,
        )
        stack.callback(cameras.close)
        start = partial(
            ProcessPolicy,
            profile=envelope.profile,
            warn=partial(self.journal.warn, "policy"),
            memory_mb=settings.policy_memory_mb,
            options=settings.loading,
        )
        observe: Callable[[Policy], PolicySource]
        observe = partial(PolicySource, envelope=envelope, task=settings.task, cameras=cameras)
        observe = self.monitor.attaching(observe) if self.monitor else observe
        home = envelope.profile.home
        supply = PolicySupply(settings.policy, start, observe, self.journal, home, settings.seed)
        return stack.enter_context(closing(supply))

    def _start_record(self, stack: ExitStack) -> None:
        settings, existed = self.settings, self.folder.exists()
        about = {"command": "daemon", "policy": settings.policy, "simulated": settings.sim}
        budget = settings.disk_budget_mb * 1e6
        self.archive = Archive(self.folder, self.envelope.profile, about, budget, self.journal)

        @stack.callback
        @no_progress()  # standard error carries JSON lines
        def finish() -> None:
            self.archive.close(self._outcome)
            if self._outcome:
                try:
                    write_report(self.folder)
                except InputError as error:
                    self.journal.warn("record", f"no report was written: {error}")
                return
            self.archive.discard()  # it never started, and bad input leaves no folder behind
            if not existed:
                with suppress(OSError):
                    self.folder.rmdir()

    def _connect(self, stack: ExitStack) -> Connection:
        def reopen() -> WatchedStation:
            self.archive.rotate()  # the new governor counts its ticks from 0
            return self._open_station()

        station = self._open_station()
        session = Session(self.envelope, station, self.archive, Flight(seconds=None, latency_ms=0))
        connection = Connection(station, session.link, reopen, self.journal)
        stack.callback(connection.close)
        session.connect()
        return connection

    def _open_station(self) -> WatchedStation:
        settings, profile = self.settings, self.envelope.profile
        if settings.port is not None:
            return WatchedStation(PortStation(settings.port, profile), self._schedule)
        if self._wirings:
            station = DriveStation(profile, self._wirings, settings.dry_run, self.folder / TICKS)
            return WatchedStation(station, self._schedule)
        world = World(start=tuple(profile.home.tolist()), model=settings.model, scene=self._scene)
        return WatchedStation(ProcessStation(profile, world, self.folder / TICKS), self._schedule)

    def _commands(self) -> Commands:
        self.board = StatusBoard(self.helm, self.settings.sim)
        self.board.sections["record"] = lambda _: self.archive.status()
        self.board.sections["view"] = lambda _: self.view.address if self.view else None
        self.board.sections["unparked"] = lambda _: unparked(self.envelope.profile, self.helm.pose)
        commands = Commands(self.helm, self.board)
        if self.settings.sim:
            injector = Injector(self.helm, self._schedule)
            self.board.sections["faults"] = lambda _: injector.offers()
            commands.order("inject", Inject, injector.inject)
        if self.monitor:
            connect_monitor(self.monitor, self.helm, self.board, commands)
        return commands


def serve(daemon: Daemon, started: Callable[[], object] = lambda: None) -> None:
    """Give this process to `daemon` until a signal ends it. `started` must not wait."""
    notifier = Notifier()
    for kind in ENDINGS:
        signal.signal(kind, signal.default_int_handler)
    with suppress(KeyboardInterrupt), daemon, warnings.catch_warnings():
        for kind in ENDINGS:
            signal.signal(kind, lambda *_: setattr(daemon, "leaving", True))
        warnings.showwarning = lambda text, *_, **__: daemon.journal.warn("warning", str(text))
        daemon.journal.note("ready", f"ready at {daemon.socket}; recording in {daemon.folder}")
        started()
        with favouring_this_thread():
            notifier.tell("READY=1")
            daemon.run(notifier.beat)
            daemon.brake()  # while it still has the priority
        notifier.tell("STOPPING=1")
