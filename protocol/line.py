"""One end of the serial line. It never blocks, and it reopens a port that vanished."""

import contextlib
import errno
import fcntl
import os
import re
import select
import socket
import sys
import termios
import threading
import time
from typing import Any
from urllib.parse import urlsplit

import serial

from tickguard.protocol.errors import InputError

REOPEN_S = 0.25
UNANSWERED_MS = 2000  # then a connection is opened afresh: TCP's own retries grow to minutes apart
MAX_UNSENT = 8192  # bytes; a longer backlog is dropped, since newer frames matter more
CONNECT_S = 5.0
GREETING_S = 1.0  # the longest wait for a socket's first bytes
TAKEN = "another host has the port"
BUSY = f"{TAKEN}\r\n".encode()  # all that a listening governor says to a second host
PTY = re.compile(r"/dev/(pts/|ttys)\d+")  # on Linux and on macOS


class Line:
    """A line on a file descriptor that is already open, such as a pty's master."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor: int | None = descriptor
        self._unsent = b""
        os.set_blocking(descriptor, False)

    @property
    def is_open(self) -> bool:
        return self._descriptor is not None

    def read(self, most: int = 65536) -> bytes:
        """What has arrived, which may be nothing."""
        if self._descriptor is None or not self._has_input(self._descriptor):
            return b""
        try:
            data = os.read(self._descriptor, most)
        except BlockingIOError:
            return b""
        except OSError:
            data = b""
        if not data:  # ready yet empty: the other end has gone
            self._lost()
        return data

    def write(self, data: bytes | bytearray) -> None:
        """Send what the port will take now, and the rest with later calls."""
        if len(self._unsent) > MAX_UNSENT:
            self._unsent = b""
        self._unsent += data
        if self._descriptor is None:
            self._unsent = b""
        elif self._unsent:
            try:
                self._unsent = self._unsent[os.write(self._descriptor, self._unsent) :]
            except BlockingIOError:
                pass
            except OSError:
                self._lost()

    def wait(self, seconds: float) -> bool:
        """Sleep until there is something to read, or the time is up."""
        watched = [] if self._descriptor is None else [self._descriptor]
        return bool(select.select(watched, [], [], seconds)[0])

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
        self._descriptor = None

    def _has_input(self, descriptor: int) -> bool:
        # Linux passes a terminal's bytes on by a kernel thread of ordinary priority, and `select`
        # waits for that thread whatever its timeout. Asking for the count does not.
        if sys.platform == "linux" and os.isatty(descriptor):
            with contextlib.suppress(OSError):  # it has hung up, which a read will show
                return any(fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)))
        return self.wait(0)

    def _lost(self) -> None:
        """A pty's master stays valid while nobody holds its other end."""
        self._unsent = b""


class SerialLine(Line):
    """A line by device path or `socket://HOST:PORT`. It has one user at a time."""

    _port: Any  # pyserial's, or a socket

    def __init__(self, url: str, baud: int) -> None:
        self._url, self._baud = url, baud
        self._closed = self._reopening = False
        self._lock = threading.Lock()  # so that one thread alone closes the port
        try:
            super().__init__(self._open())
        except (OSError, ValueError) as error:
            raise InputError(f"{url}: cannot open the port: {_cause(error)}") from None

    def close(self) -> None:
        with self._lock:
            self._closed, self._descriptor = True, None
            if not self._reopening:
                self._port.close()

    def _open(self) -> int:
        try:
            is_url = "://" in self._url
            self._port = _connect(self._url) if is_url else _open_device(self._url, self._baud)
        except termios.error as error:  # no OSError, and pyserial lets it through
            raise OSError(*error.args) from None
        return int(self._port.fileno())

    def _lost(self) -> None:
        self._descriptor, self._reopening = None, True
        threading.Thread(target=self._reopen, name="reopen", daemon=True).start()

    def _reopen(self) -> None:
        """Opening can block for seconds, so it has a thread of its own."""
        with contextlib.suppress(OSError):
            self._port.close()
        while True:
            time.sleep(REOPEN_S)
            if self._closed:
                return
            with contextlib.suppress(OSError, ValueError):
                descriptor = self._open()
                os.set_blocking(descriptor, False)
                with self._lock:
                    self._reopening = False
                    if self._closed:
                        self._port.close()
                    else:
                        self._descriptor = descriptor
                return


def _open_device(path: str, baud: int) -> serial.Serial:
    try:
        return serial.Serial(path, baud, timeout=0, exclusive=True)
    except (OSError, ValueError):
        if not PTY.fullmatch(os.path.realpath(path)):
            raise
    # A pty has no baud rate. macOS refuses it any that termios does not name, such as 921,600.
    return serial.Serial(path, timeout=0, exclusive=True)


def _connect(url: str) -> socket.socket:
    """Not by pyserial, which throws away the first bytes: they may say that the port is taken."""
    parts = urlsplit(url)
    if parts.scheme != "socket" or parts.port is None:
        raise ValueError("give a device's path, or socket://HOST:PORT")
    connection = socket.create_connection((parts.hostname, parts.port), CONNECT_S)
    try:
        tune_tcp(connection)
        connection.settimeout(GREETING_S)
        with contextlib.suppress(TimeoutError):  # servos speak only when spoken to
            first = connection.recv(len(BUSY), socket.MSG_PEEK)
            if first == BUSY:
                raise OSError(f"{TAKEN}; end that one first")
            if not first:
                raise OSError(f"it hung up; either {TAKEN}, or no governor is behind it")
    except BaseException:
        connection.close()
        raise
    return connection


def tune_tcp(connection: socket.socket) -> None:
    """Send each frame at once, and notice a peer that has gone silently."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):  # not on macOS
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, UNANSWERED_MS)


def _cause(error: Exception) -> str:
    number = getattr(error, "errno", None)
    if number in (errno.EWOULDBLOCK, errno.EBUSY):  # its lock is taken, or the device itself
        return f"{TAKEN}, or another program is using it; end that one first"
    if number == errno.EACCES:
        return "this user may not use it; `tickguard doctor --port PORT` gives the command for that"
    return os.strerror(number) if number and number > 0 else str(error)  # below 0: a name look-up
