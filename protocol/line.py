"""One end of the serial line. It never blocks, and it reopens a port that vanished."""

import contextlib
import errno
import os
import select
import socket
import stat
import termios
import threading
import time

import serial

from tickguard.protocol.errors import InputError

REOPEN_S = 0.25
UNANSWERED_MS = 2000  # then a connection is opened afresh: TCP's own retries grow to minutes apart
MAX_UNSENT = 8192  # bytes; a longer backlog is dropped, since newer frames matter more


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
        if self._descriptor is None or not self.wait(0):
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

    def _lost(self) -> None:
        """A pty's master stays valid while nobody holds its other end."""
        self._unsent = b""


class SerialLine(Line):
    """A line by device path or pyserial URL, such as `socket://host:port`."""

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
            self._port = serial.serial_for_url(self._url, self._baud, timeout=0, exclusive=True)
        except termios.error as error:  # no OSError, and pyserial lets it through
            raise OSError(*error.args) from None
        try:
            descriptor = self._port.fileno()
        except OSError:
            self._port.close()
            raise ValueError("only devices and socket:// URLs are supported") from None
        if stat.S_ISSOCK(os.fstat(descriptor).st_mode):
            with socket.socket(fileno=os.dup(descriptor)) as connection:
                tune_tcp(connection)
        return descriptor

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


def tune_tcp(connection: socket.socket) -> None:
    """Send each frame at once, and notice a peer that has gone silently."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):  # not on macOS
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, UNANSWERED_MS)


def _cause(error: Exception) -> str:
    number = getattr(error, "errno", None)
    if number in (errno.EWOULDBLOCK, errno.EBUSY):  # its lock is taken, or the device itself
        return "another program is using it"
    if number == errno.EACCES:
        return "this user may not use it; `tickguard doctor --port PORT` gives the command for that"
    return os.strerror(number) if number else str(error)
