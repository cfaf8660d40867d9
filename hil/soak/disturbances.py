"""What the soak does to a moving arm's daemon. Each returns once the daemon has got over it."""

import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from random import Random
from urllib.parse import urlsplit

import msgpack
import psutil

from tickguard.app_processor.daemon.client import MAX_REQUEST_BYTES
from tickguard.hil.campaign.runner import cores
from tickguard.hil.soak.rig import PATIENCE_S, SoakRig
from tickguard.protocol.child import Process
from tickguard.protocol.errors import InputError, TickguardError

Disturbance = Callable[[SoakRig, Random], None]


def kill_policy(rig: SoakRig, random: Random, how: int = signal.SIGKILL) -> None:
    pid = rig.client.status()["policy"]["pid"]
    os.kill(pid, how)
    rig.until(lambda status: status["policy"]["pid"] not in (pid, None), "a new policy process")


def hang_policy(rig: SoakRig, random: Random) -> None:
    kill_policy(rig, random, signal.SIGSTOP)


def swap_policy(rig: SoakRig, random: Random) -> None:
    with suppress(InputError):
        rig.client.swap(rig.folder / "no such policy")
        raise TickguardError("a policy that does not exist was taken")
    with suppress(InputError):  # a policy may refuse the pose that the arm has fallen into
        rig.client.swap(random.choice(["demo", "demo-flow"]))


def kill_governor(rig: SoakRig, random: Random) -> None:
    rig.governor.close(grace_s=0)
    rig.start_governor()
    rig.until(lambda status: status["arming"] == 0, "the new governor")
    _stays_stopped(rig, random)


def hang_governor(rig: SoakRig, random: Random) -> None:
    _freeze(rig.governor.pid, random)
    _stays_stopped(rig, random)


def hang_daemon(rig: SoakRig, random: Random) -> None:
    _freeze(rig.daemon.pid, random)
    _stays_stopped(rig, random)


def kill_daemon(rig: SoakRig, random: Random, how: int = signal.SIGKILL) -> None:
    rig.daemon.signal(how)
    if (code := rig.daemon.wait(PATIENCE_S)) not in (0, -signal.SIGKILL):
        raise TickguardError(f"the daemon ended with {code}")
    rig.daemon.close()
    rig.start_daemon()
    _stays_stopped(rig, random)


def terminate_daemon(rig: SoakRig, random: Random) -> None:
    kill_daemon(rig, random, signal.SIGTERM)


def unplug(rig: SoakRig, random: Random) -> None:
    rig.unplug()
    rig.until(lambda status: status["state"] == "DISCONNECTED", "the port to be missed")
    time.sleep(random.uniform(0, 2))
    rig.plug()
    _stays_stopped(rig, random)


def fill_disk(rig: SoakRig, random: Random) -> None:
    filler = rig.disk / "filler"
    with filler.open("wb", buffering=0) as file:

        def fill() -> bool:  # again and again, since pruning makes room
            with suppress(OSError):
                while file.write(bytes(1 << 16)):
                    pass
            return True

        rig.until(lambda status: fill() and status["record"]["error"], "the disk to be full")
        rig.move()
        time.sleep(random.uniform(0.5, 5))
    filler.unlink()
    rig.until(lambda status: not status["record"]["error"], "recording to go on")


def kill_view(rig: SoakRig, random: Random) -> None:
    for child in psutil.Process(rig.daemon.pid).children():
        with suppress(psutil.Error):
            if "ViewHost" in child.cmdline():
                child.kill()


def flood_page(rig: SoakRig, random: Random) -> None:
    port = urlsplit(rig.client.status()["view"]).port
    deadline = time.monotonic() + random.uniform(0.5, 2)
    while time.monotonic() < deadline:
        with ExitStack() as connections, suppress(OSError):
            for _ in range(200):
                page = connections.enter_context(socket.create_connection(("127.0.0.1", port), 1))
                page.sendall(b"GET / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")


def send_junk(rig: SoakRig, random: Random) -> None:
    oversized = msgpack.packb({"command": "task", "text": "x" * MAX_REQUEST_BYTES})
    for data in (oversized, *(random.randbytes(random.randint(1, 200)) for _ in range(50))):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(rig.client.socket))
            connection.sendall(data)
            with suppress(OSError):  # it may have been refused already
                connection.shutdown(socket.SHUT_WR)
            if msgpack.unpackb(connection.recv(1 << 16))["ok"]:
                raise TickguardError(f"the control socket took {data[:50]!r}")


def load_cores(rig: SoakRig, random: Random) -> None:
    """Every core is kept busy while the cable is pulled."""
    spin = [sys.executable, "-ISc", "import select\nwhile not select.select([0], [], [], 0)[0]: 0"]
    with ExitStack() as spinners:
        for _ in range(cores()):
            spinners.callback(Process("a busy loop", spin).close)
        time.sleep(random.uniform(0.5, 1.5))
        rig.unplug()
        time.sleep(0.5)
    rig.plug()
    _stays_stopped(rig, random)


def stop(rig: SoakRig, random: Random) -> None:
    random.choice([rig.client.stop, rig.client.disarm])()
    _stays_stopped(rig, random)


def _freeze(pid: int, random: Random) -> None:
    os.kill(pid, signal.SIGSTOP)
    try:
        time.sleep(random.uniform(0.4, 1.5))
    finally:
        os.kill(pid, signal.SIGCONT)


def _stays_stopped(rig: SoakRig, random: Random) -> None:
    """Leave the daemon time to do wrong. The governor's record tells whether it did."""
    at_rest = ("DISARMED", "HOLD", "FAULT")
    rig.until(lambda status: status["state"] in at_rest and not status["armed"], "a stop")
    time.sleep(random.uniform(0.3, 1.5))


DISTURBANCES: dict[Disturbance, tuple[str, ...]] = {
    kill_policy: ("lease",),
    hang_policy: ("lease",),
    swap_policy: (),
    kill_governor: (),
    hang_governor: ("late",),
    hang_daemon: ("heartbeat",),
    unplug: ("heartbeat",),
    fill_disk: (),
    kill_view: (),
    flood_page: (),
    send_junk: (),
    load_cores: ("heartbeat",),
    stop: ("stop", "disarm"),
}
"""Each with the causes of the stop that it calls for."""
ENDINGS: dict[Disturbance, tuple[str, ...]] = {
    kill_daemon: ("heartbeat",),
    terminate_daemon: ("stop",),
}
"""These come last, so that one daemon's memory is watched all through."""
