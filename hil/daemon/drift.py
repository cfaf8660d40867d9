"""The drift monitors' part in a daemon."""

from contextlib import suppress
from functools import partial

from tickguard.app_processor.daemon.commands import Commands
from tickguard.app_processor.daemon.helm import Helm
from tickguard.app_processor.daemon.status import StatusBoard
from tickguard.app_processor.monitors.online import OnlineMonitor
from tickguard.protocol import wire
from tickguard.protocol.config.tables import Table
from tickguard.protocol.errors import TickguardError


def connect_monitor(
    monitor: OnlineMonitor, helm: Helm, board: StatusBoard, commands: Commands
) -> None:
    def stop() -> None:
        with suppress(TickguardError):  # the helm repeats it until it is confirmed
            helm.halt(wire.STOP, by="a drift alarm")

    def restart(_: object = None) -> None:
        monitor.restart()
        helm.journal.note("drift", "the drift monitors have restarted")

    def after_swap() -> None:
        if monitor.status["cause"] in (None, "environment"):  # a new policy mends no sensor
            restart()

    monitor.warn, monitor.stop = partial(helm.journal.warn, "drift"), stop
    monitor.flying = lambda: helm.armed
    board.sections["drift"] = lambda _: monitor.status
    commands.order("restart_monitors", Table, restart, moves=True)
    commands.on_mark.append(lambda _, kind: monitor.mark(kind))
    commands.on_swap.append(after_swap)
    if monitor.response:
        monitor.warn(monitor.verdict)
    monitor.start()
