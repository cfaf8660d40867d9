"""`daemon`, `view` and `systemd-unit`, and the demo with its live view."""

import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

import tickguard
from tickguard.commands import options as flag
from tickguard.protocol.errors import InputError, suggest

UNATTENDED = "Running unattended"

ViewPort = Annotated[
    int, Option(metavar="N", help="The live view's TCP port; 0 is any that is free.")
]


@flag.taking(flag.PLACE, flag.STREAM, flag.VIDEO, flag.LOADING, flag.HOLDS, flag.LEADING)
def daemon(
    context: Context,
    config: flag.Config = None,
    robot: flag.Robot = "",
    policy: flag.Policy = "",
    sim: flag.Sim = False,
    dry_run: flag.DryRun = False,
    socket: flag.Socket = None,
    out: flag.Out = None,
    view: Annotated[bool, Option("--view", help="Serve the live view on loopback.")] = False,
    view_port: ViewPort = 0,
    append: Annotated[
        bool,
        Option("--append", help="Go on in an earlier daemon's folder.", rich_help_panel=UNATTENDED),
    ] = False,
    disk_budget_mb: Annotated[
        float, Option(help="The oldest recordings are deleted past it.", rich_help_panel=UNATTENDED)
    ] = 2000,
    policy_memory_mb: Annotated[
        float | None,
        Option(help="The policy is restarted if it grows past it.", rich_help_panel=UNATTENDED),
    ] = None,
    monitor: flag.Monitor = None,
    model: flag.Model = None,
    ideal: flag.Ideal = False,
    **_: Any,
) -> None:
    """Keep a policy ready to run, and supervise it.

    It needs a robot, a policy and one of --sim, --port and --drive, as flags or in --config.

    It starts disarmed: `tickguard arm` starts the policy.
    """
    from tickguard._daemon import Daemon
    from tickguard.app_processor.daemon.settings import read_settings

    settings = read_settings(config, flag.typed(context, "config"))
    settings.check("robot", "policy")
    by_hand = "NOTIFY_SOCKET" not in os.environ  # the address holds a key, which is not for a log
    service = Daemon(settings)
    with suppress(KeyboardInterrupt):  # while it starts; after that, a signal is its usual end
        service.start()
        if service.view and by_hand:
            print(f"Live view: {service.view.address}", flush=True)
        service.serve()


def view(socket: flag.Socket = None, view_port: ViewPort = 0) -> None:
    """Open the live view of a daemon that is running."""
    import asyncio

    from tickguard.app_processor.daemon.view.address import listen, show_address
    from tickguard.app_processor.daemon.view.server import ViewServer

    client = tickguard.Client(socket)
    client.status()
    listener, address = listen(view_port)
    show_address(address)
    with suppress(KeyboardInterrupt):
        asyncio.run(ViewServer(client.socket, listener, address).run())


def systemd_unit(name: Annotated[str, Argument(help="daemon or governor.")] = "daemon") -> None:
    """Print a systemd unit that runs this installation."""
    from tickguard.app_processor.daemon.systemd import UNITS, unit_text

    if name not in UNITS:
        raise InputError(f"systemd-unit {name}: {suggest(name, UNITS)}")
    print(unit_text(name), end="")


def demo_view(seconds: float | None, out: Path | None, **settings: Any) -> "tickguard.Run":
    """The demo under a daemon, armed once, until its time is up or Ctrl-C."""
    import tempfile

    from tickguard._daemon import Daemon
    from tickguard.app_processor.daemon.settings import read_settings
    from tickguard.app_processor.daemon.view.address import show_address
    from tickguard.app_processor.record.folder import new_folder

    if seconds is not None and not 0 < seconds < threading.TIMEOUT_MAX:
        raise InputError(f"--seconds {seconds}: it must be a number above 0")
    settings = {"robot": "so101", "policy": "demo", "sim": True, "view": True} | settings

    def operate() -> None:
        assert service.view
        try:
            service.loop.arm()
        except tickguard.TickguardError as error:
            service.log.alert("arm", str(error))
        show_address(service.view.address)
        threading.Event().wait(seconds)
        service.loop.interrupt()

    with tempfile.TemporaryDirectory() as private:
        places = {"socket": Path(private, "control.sock"), "out": out or new_folder("demo")}
        service = Daemon(read_settings(None, settings | places))
        service.start()
        threading.Thread(target=operate, daemon=True).start()
        service.serve()
    return tickguard.open_run(service.folder)
