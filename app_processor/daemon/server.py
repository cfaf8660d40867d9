"""The control socket: one msgpack request and one reply on each connection."""

import os
import queue
import select
import socket
import socketserver
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgpack

from tickguard.app_processor.daemon.client import MAX_REQUEST_BYTES
from tickguard.protocol.config.tables import Table, check_table
from tickguard.protocol.errors import InputError, TickguardError, suggest

VERSION = 1
READ_S = 2.0  # for a whole request to arrive
MAX_CONNECTIONS = 32  # at once; more wait their turn
READY_THREADS = 4  # each costs memory, so a request that finds them all busy gets a new one
MAX_PATH_BYTES = 103  # macOS's limit; Linux has 107
MAX_ERROR_CHARS = 2000


@dataclass(frozen=True)
class Command:
    """`act` gets the checked fields, on one of the server's threads, and returns the result."""

    fields: type[Table]
    act: Callable[[Any], object]
    moves: bool = False  # so it is dropped if whoever asked has given up waiting


def check_socket(path: Path) -> None:
    """Refuse a path that is in use or cannot hold a socket, and clear a dead daemon's."""
    if len(os.fsencode(path)) > MAX_PATH_BYTES:
        raise InputError(f"{path}: a socket's path can have at most {MAX_PATH_BYTES} bytes")
    if not os.path.lexists(path):
        if not os.access(path.parent, os.W_OK | os.X_OK):
            raise InputError(f"{path}: {path.parent} is not a folder that this user can write in")
        return
    if not path.is_socket():
        raise InputError(f"{path}: already there, and not a socket; choose another path")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(str(path))
        except ConnectionRefusedError:
            path.unlink(missing_ok=True)
            return
        except OSError:
            pass
    raise InputError(f"{path}: another daemon is using this socket")


class ControlServer(socketserver.ThreadingUnixStreamServer):
    """Serves `commands` from threads of its own, to the user who started it and nobody else."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, path: Path, commands: Mapping[str, Command]) -> None:
        self.path, self.commands = path, commands
        self._room = threading.BoundedSemaphore(MAX_CONNECTIONS)
        check_socket(path)
        try:
            super().__init__(str(path), socketserver.BaseRequestHandler)
        except OSError as error:
            raise InputError(f"{path}: cannot listen here: {error.strerror}") from None
        # Started now, not for each request: a new thread has no priority at first, and if it
        # loses its core while it holds the interpreter, the heartbeats wait for it.
        self._accepted: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._idle = threading.Semaphore(READY_THREADS)
        for _ in range(READY_THREADS):
            threading.Thread(target=self._answer, name="control", daemon=True).start()
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def server_bind(self) -> None:
        super().server_bind()
        self.path.chmod(0o600)  # nobody can connect before `listen`

    def close(self) -> None:
        self.path.unlink(missing_ok=True)
        self.shutdown()
        self.server_close()
        for _ in range(READY_THREADS):
            self._accepted.put(None)

    def process_request(self, request: Any, client_address: Any) -> None:
        if self._idle.acquire(blocking=False):
            self._accepted.put(request)
        else:
            super().process_request(request, client_address)

    def verify_request(self, request: object, client_address: object) -> bool:
        return self._room.acquire(timeout=2 * READ_S)

    def finish_request(self, request: Any, client_address: object) -> None:
        reply: dict[str, object]
        try:
            reply = {"ok": True, "result": self._obey(request)}
        except TickguardError as error:
            text, bad = str(error)[:MAX_ERROR_CHARS], isinstance(error, InputError)
            reply = {"ok": False, "error": text, "bad_input": bad}
        finally:
            self._room.release()
        with suppress(OSError):
            request.settimeout(READ_S)
            request.sendall(msgpack.packb(reply, unicode_errors="replace"))

    def _answer(self) -> None:
        for request in iter(self._accepted.get, None):
            self.process_request_thread(request, "")
            self._idle.release()

    def _obey(self, connection: socket.socket) -> object:
        request = _read(connection)
        if request.pop("version", VERSION) != VERSION:
            raise InputError(f"request: version: this daemon speaks version {VERSION}")
        name = request.pop("command", None)
        if not isinstance(name, str) or name not in self.commands:
            word = name[:64] if isinstance(name, str) else ""
            raise InputError(f"request: command: unknown '{word}'; {suggest(word, self.commands)}")
        command = self.commands[name]
        fields = check_table(request, command.fields, name)
        if command.moves and _has_left(connection):
            raise TickguardError(f"{name}: nobody is waiting for it any more")
        return command.act(fields)


def _read(connection: socket.socket) -> dict[str, Any]:
    unpacker = msgpack.Unpacker(max_buffer_size=MAX_REQUEST_BYTES)
    deadline, size = time.monotonic() + READ_S, 0
    try:
        while True:
            connection.settimeout(max(deadline - time.monotonic(), 1e-3))
            if not (data := connection.recv(MAX_REQUEST_BYTES + 1)):
                raise InputError("request: it ends early")
            if (size := size + len(data)) > MAX_REQUEST_BYTES:
                raise InputError(f"request: longer than the limit of {MAX_REQUEST_BYTES >> 10} KiB")
            unpacker.feed(data)
            with suppress(msgpack.OutOfData):
                request = unpacker.unpack()
                break
    except InputError:
        raise
    except OSError:
        raise InputError(f"request: not whole after {READ_S:g} s") from None
    except (ValueError, TypeError):
        raise InputError("request: not valid msgpack, or past its limits") from None
    if not isinstance(request, dict) or unpacker.tell() != size:
        raise InputError("request: it should be one msgpack map and nothing else")
    return request


def _has_left(connection: socket.socket) -> bool:
    watcher = select.poll()
    watcher.register(connection, select.POLLHUP)
    return bool(watcher.poll(0))
