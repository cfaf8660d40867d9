"""The governor's line as a TCP port, for a host on this computer or on another."""

import ipaddress
import select
import socket
import time
from urllib.parse import urlsplit

from tickguard.protocol.errors import InputError
from tickguard.protocol.line import BUSY, Line, SerialLine, tune_tcp
from tickguard.protocol.robot.profile import Profile

SCHEME = "listen://"
LOOPBACK = "127.0.0.1"
SILENCE_S = 2.0  # then a new connection replaces the old, whose cable may have been pulled


class ListeningLine(Line):
    """`listen://[ADDRESS]:PORT`. One host at a time; a second is told so while it sends."""

    def __init__(self, url: str, heartbeat_ms: int = 0) -> None:
        try:
            parts = urlsplit(url)
            if parts.port is None or parts.path.strip("/"):
                raise ValueError("write listen://:PORT, or listen://ADDRESS:PORT")
            host = parts.hostname or LOOPBACK
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self._listener = socket.create_server((host, parts.port), family=family)
        except (OSError, ValueError) as error:
            raise InputError(f"--link {url}: {getattr(error, 'strerror', None) or error}") from None
        self._listener.setblocking(False)
        self._descriptor, self._unsent = None, b""
        self._heard_at, self._silence_s = 0.0, max(SILENCE_S, heartbeat_ms / 1000)
        address, port = self._listener.getsockname()[:2]
        self.is_local = ipaddress.ip_address(address).is_loopback
        self.url = f"socket://{f'[{address}]' if ':' in address else address}:{port}"
        """What a host gives as `--port`."""

    def read(self, most: int = 65536) -> bytes:
        # Look first: if the last host left before this one called, the read will then show it.
        calling = select.select([self._listener], [], [], 0)[0]
        if data := super().read(most):
            self._heard_at = time.monotonic()
        elif calling:
            self._accept()
        return data

    def close(self) -> None:
        super().close()
        self._listener.close()

    def _accept(self) -> None:
        try:
            connection, _ = self._listener.accept()
            with connection:
                connection.setblocking(False)
                if self.is_open and time.monotonic() - self._heard_at < self._silence_s:
                    connection.send(BUSY)
                else:
                    tune_tcp(connection)
                    self._lost()
                    self._descriptor, self._heard_at = connection.detach(), time.monotonic()
        except OSError:
            return  # the caller has already left

    def _lost(self) -> None:
        self._unsent = b""
        super().close()


def open_link(url: str, profile: Profile) -> Line:
    if url.lower().startswith(SCHEME):
        return ListeningLine(url, profile.timing.heartbeat_ms)
    return SerialLine(url, profile.link.baud)
