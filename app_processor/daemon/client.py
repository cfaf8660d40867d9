"""The control socket from outside. docs/daemon.md gives the messages."""

import os
import socket
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgpack

from tickguard.protocol.config.python_files import anchored, is_python
from tickguard.protocol.errors import InputError, TickguardError

if TYPE_CHECKING:
    from tickguard.protocol.robot.obstacles import Obstacle

Status = dict[str, Any]

MAX_REQUEST_BYTES = 16 << 10
MAX_REPLY_BYTES = 1 << 20
LOAD_S = 600.0  # for a policy to load and warm up
MORE_S = {"swap": LOAD_S, "reset": 600.0}  # for a slow command to end
# These can lead to motion.
ANSWERING = (
    "arm",
    "acknowledge",
    "swap",
    "restart_monitors",
    "take_over",
    "hand_back",
    "reset",
    "jog",
)
SERVICE_FOLDER = Path("/run/tickguard")  # systemd makes it for the unit's user


def default_socket() -> Path:
    """`$TICKGUARD_SOCKET`, or else a place that is this user's alone."""
    if named := os.environ.get("TICKGUARD_SOCKET"):
        return Path(named)
    if os.access(SERVICE_FOLDER, os.W_OK):
        return SERVICE_FOLDER / "control.sock"
    if runtime := os.environ.get("XDG_RUNTIME_DIR"):
        return Path(runtime, "tickguard.sock")
    return Path.home() / ".tickguard.sock"


class Client:
    """Commands a running daemon. Each call returns the status once the governor has obeyed.

    A refusal raises `TickguardError`. A client holds no connection, so threads may share one,
    and it outlasts a restart of the daemon.
    """

    def __init__(self, socket: str | Path | None = None, *, timeout_s: float = 30.0) -> None:
        self.socket = default_socket() if socket is None else Path(socket)
        self.timeout_s = timeout_s

    def status(self) -> Status:
        return self.request("status")

    def arm(self, *, acknowledge: bool = False) -> Status:
        """Turn torque on and start the policy. `acknowledge` clears a latched fault first."""
        return self.request("arm", acknowledge=acknowledge)

    def stop(self) -> Status:
        """Brake, and hold until the next `arm`."""
        return self.request("stop")

    def disarm(self) -> Status:
        """Brake, then turn torque off. An arm that is not parked falls."""
        return self.request("disarm")

    def acknowledge(self) -> Status:
        """Clear a latched fault whose cause has gone. Nothing moves."""
        return self.request("acknowledge")

    def swap(self, policy: str | Path) -> Status:
        """Load another policy and change to it at standstill. If it is bad, the old one stays."""
        here = isinstance(policy, Path) or (not policy.startswith("demo") and Path(policy).exists())
        name = str(Path(policy).absolute() if here else policy)
        name = anchored(name, Path.cwd()) if is_python(name) else name
        return self.request("swap", policy=name)

    def take_over(self) -> Status:
        """Brake the policy's motion, and give the arm to the daemon's leader."""
        return self.request("take_over")

    def hand_back(self) -> Status:
        """Give the arm to the policy, after a takeover or a reset."""
        return self.request("hand_back")

    def reset(self, pose: Iterable[float] | None = None, *, acknowledge: bool = False) -> Status:
        """Arm if need be, go slowly to `pose` or home, and hold there until `hand_back`."""
        positions = None if pose is None else [float(position) for position in pose]
        return self.request("reset", pose=positions, acknowledge=acknowledge)

    def set_task(self, text: str) -> Status:
        """Give the policy a new instruction, from its next call on."""
        return self.request("task", text=text)

    def mark(self, kind: str, note: str = "") -> Status:
        """Record an episode's `start`, or the `success`, `failure` or `end` of one that runs."""
        return self.request("mark", kind=kind, note=note)

    def set_obstacles(
        self, obstacles: "Iterable[Obstacle] | None", *, age: float = 0.0, name: str = "a client"
    ) -> Status:
        """Replace what the feeder `name` sees, as `Arm.set_obstacles` does."""
        from tickguard.protocol.robot.obstacles import read_age, read_obstacles  # slow to import

        given = None if obstacles is None else [o.to_json() for o in read_obstacles(obstacles)]
        fields = {"obstacles": given, "age": read_age(age), "name": str(name)}
        return self.request("obstacles", **fields, **self._answer_now())

    def request(self, /, command: str, **fields: object) -> Status:
        """Send any command, and return its result.

        One that can lead to motion is refused if it is held up, or a stop or a fault overtakes it.
        """
        if command in ANSWERING and "answers" not in fields:
            fields |= self._answer_now()
        data = msgpack.packb({"command": command, **fields}, unicode_errors="replace")
        if len(data) > MAX_REQUEST_BYTES:
            raise InputError(f"{command}: longer than the limit of {MAX_REQUEST_BYTES >> 10} KiB")
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(self.timeout_s + MORE_S.get(command, 0))
            try:
                connection.connect(str(self.socket))
            except BlockingIOError:
                raise TickguardError(f"{self.socket}: the daemon is too busy to answer") from None
            except OSError as error:
                cause = error.strerror or error
                raise InputError(f"{self.socket}: no daemon answers here: {cause}") from None
            reply = self._exchange(connection, data)
        if not reply["ok"]:
            raise (InputError if reply["bad_input"] else TickguardError)(reply["error"])
        result: Status = reply["result"]
        return result

    def _answer_now(self) -> dict[str, str]:
        """A new stamp, dated back to this call, since the request for it may be held up too."""
        began = time.monotonic()
        if not (stamp := self.status().get("stamp")):  # a daemon of an earlier release
            return {}
        daemon, _, seconds = stamp.partition("@")
        read, took = float(seconds), time.monotonic() - began
        same_clock = began <= read <= began + took  # not so through a forwarded socket
        return {"answers": f"{daemon}@{began if same_clock else read - took}"}

    def _exchange(self, connection: socket.socket, data: bytes) -> dict[str, Any]:
        try:
            connection.sendall(data)
            with connection.makefile("rb") as file:
                reply = msgpack.unpackb(file.read(MAX_REPLY_BYTES))
        except TimeoutError:
            cause = f"the daemon did not answer within {connection.gettimeout():g} s"
        except (OSError, ValueError):
            cause = "the connection ended without a daemon's answer"
        else:
            if isinstance(reply, dict) and "ok" in reply:
                return reply
            cause = "what listens here is not a tickguard daemon"
        raise TickguardError(f"{self.socket}: {cause}")
