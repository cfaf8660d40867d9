"""What the soak does to a moving arm's daemon. Each returns once the daemon has got over it."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from random import Random
from urllib.parse import urlsplit

import msgpack
import psutil

from tickguard.app_processor.daemon.client import MAX_REQUEST_BYTES
from tickguard.hil.soak.stand import Stand
from tickguard.protocol.errors import InputError, TickguardError

Trouble = Callable[[Stand, Random], None]


def kill_policy(stand: Stand, random: Random, how: int = signal.SIGKILL) -> None:
    pid = stand.client.status()["policy"]["pid"]
    os.kill(pid, how)
    stand.until(lambda status: status["policy"]["pid"] not in (pid, None), "a new policy process")


def hang_policy(stand: Stand, random: Random) -> None:
    kill_policy(stand, random, signal.SIGSTOP)


def swap_policy(stand: Stand, random: Random) -> None:
    with suppress(InputError):
        stand.client.swap(stand.folder / "no such policy")
        raise TickguardError("a policy that does not exist was taken")
    with suppress(InputError):  # a policy may refuse the pose that the arm has fallen into
        stand.client.swap(random.choice(["demo", "demo-flow"]))


def kill_governor(stand: Stand, random: Random) -> None:
    stand.governor.process.kill()
    stand.governor.process.wait()
    stand.start_governor()
    stand.until(lambda status: status["arming"] == 0, "the new governor")
    _stays_stopped(stand, random)


def hang_governor(stand: Stand, random: Random) -> None:
    _freeze(stand.governor.process.pid, random)
    _stays_stopped(stand, random)


def hang_daemon(stand: Stand, random: Random) -> None:
    _freeze(stand.daemon.pid, random)
    _stays_stopped(stand, random)


def kill_daemon(stand: Stand, random: Random, how: int = signal.SIGKILL) -> None:
    stand.daemon.send_signal(how)
    if (code := stand.daemon.wait()) not in (0, -signal.SIGKILL):
        raise TickguardError(f"the daemon ended with {code}")
    stand.start_daemon()
    _stays_stopped(stand, random)


def terminate_daemon(stand: Stand, random: Random) -> None:
    kill_daemon(stand, random, signal.SIGTERM)


def unplug(stand: Stand, random: Random) -> None:
    stand.unplug()
    stand.until(lambda status: status["state"] == "DISCONNECTED", "the port to be missed")
    time.sleep(random.uniform(0, 2))
    stand.plug()
    _stays_stopped(stand, random)


def fill_disk(stand: Stand, random: Random) -> None:
    filler = stand.disk / "filler"
    with filler.open("wb", buffering=0) as file:

        def fill() -> bool:  # again and again, since pruning makes room
            with suppress(OSError):
                while file.write(bytes(1 << 16)):
                    pass
            return True

        stand.until(lambda status: fill() and status["record"]["error"], "the disk to be full")
        stand.move()
        time.sleep(random.uniform(0.5, 5))
    filler.unlink()
    stand.until(lambda status: not status["record"]["error"], "recording to go on")


def kill_view(stand: Stand, random: Random) -> None:
    for child in psutil.Process(stand.daemon.pid).children():
        with suppress(psutil.Error):
            if "tickguard.app_processor.daemon.view" in child.cmdline():
                child.kill()


def flood_page(stand: Stand, random: Random) -> None:
    port = urlsplit(stand.client.status()["view"]).port
    deadline = time.monotonic() + random.uniform(0.5, 2)
    while time.monotonic() < deadline:
        with ExitStack() as connections, suppress(OSError):
            for _ in range(200):
                page = connections.enter_context(socket.create_connection(("127.0.0.1", port), 1))
                page.sendall(b"GET / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")


def send_junk(stand: Stand, random: Random) -> None:
    oversized = msgpack.packb({"command": "task", "text": "x" * MAX_REQUEST_BYTES})
    for data in (oversized, *(random.randbytes(random.randint(1, 200)) for _ in range(50))):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(stand.client.socket))
            connection.sendall(data)
            with suppress(OSError):  # it may have been refused already
                connection.shutdown(socket.SHUT_WR)
            if msgpack.unpackb(connection.recv(1 << 16))["ok"]:
                raise TickguardError(f"the control socket took {data[:50]!r}")


def load_cores(stand: Stand, random: Random) -> None:
    """Every core is kept busy while the cable is pulled."""
    spin = [sys.executable, "-ISc", "import select\nwhile not select.select([0], [], [], 0)[0]: 0"]
    with ExitStack() as spinners:
        for _ in os.sched_getaffinity(0):
            spinners.enter_context(subprocess.Popen(spin, stdin=subprocess.PIPE))
        time.sleep(random.uniform(0.5, 1.5))
        stand.unplug()
        time.sleep(0.5)
    stand.plug()
    _stays_stopped(stand, random)


def stop(stand: Stand, random: Random) -> None:
    random.choice([stand.client.stop, stand.client.disarm])()
    _stays_stopped(stand, random)


def _freeze(pid: int, random: Random) -> None:
    os.kill(pid, signal.SIGSTOP)
    try:
        time.sleep(random.uniform(0.4, 1.5))
    finally:
        os.kill(pid, signal.SIGCONT)


def _stays_stopped(stand: Stand, random: Random) -> None:
    """Leave the daemon time to do wrong. The witness tells whether it did."""
    at_rest = ("DISARMED", "HOLD", "FAULT")
    stand.until(lambda status: status["state"] in at_rest and not status["armed"], "a stop")
    time.sleep(random.uniform(0.3, 1.5))


TROUBLES: tuple[Trouble, ...] = (
    *(kill_policy, hang_policy, swap_policy, kill_governor, hang_governor, hang_daemon),
    *(unplug, fill_disk, kill_view, flood_page, send_junk, load_cores, stop),
)
ENDINGS: tuple[Trouble, ...] = (kill_daemon, terminate_daemon)
"""These come last, so that one daemon's memory is watched all through."""
