"""Requests and replies over a WebSocket, each within a deadline."""

import logging
import re
import socket
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.frames import CloseCode
from websockets.sync.client import ClientConnection, connect
from websockets.uri import parse_uri

from tickguard.protocol.errors import InputError, TickguardError

MAX_REPLY_BYTES = 4 << 20
JAX_NOTE = "\n" + "-" * 20

# Failures are raised with their cause; the library's own tracebacks would only repeat them.
_LOG = logging.getLogger(__name__)
_LOG.addHandler(logging.NullHandler())


class RefusedError(TickguardError):
    """The server is there, but does not accept our credentials."""


class WebSocketClient:
    """Its server sends one message on connecting, then one binary reply to each request.

    Replies carry no request id, so a late one would be taken for the answer to the next request.
    Any failure therefore ends the connection, and the next request opens another.
    """

    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        try:
            uri = parse_uri(url)
        except (WebSocketException, ValueError):
            raise InputError("policy: a server's URL looks like ws://HOST:PORT") from None
        host = f"[{uri.host}]" if ":" in uri.host else uri.host
        self.name = f"{'wss' if uri.secure else 'ws'}://{host}:{uri.port}"
        """The URL without any secret that its path or user name may hold."""
        self._url, self._address, self._headers = url, (uri.host, uri.port), headers
        self._connection: ClientConnection | None = None
        self._closed = False

    def greet(self, timeout_s: float) -> bytes:
        """Connect afresh, and return the server's first message."""
        with self._within(timeout_s) as deadline:
            return self._connect(deadline)[1]

    def request(self, message: bytes, timeout_s: float) -> bytes:
        """The reply to `message`. The time allowed covers connecting and sending too."""
        with self._within(timeout_s) as deadline:
            connection = self._usable_connection() or self._connect(deadline)[0]
            # `send` has no timeout, and blocks forever once a stalled server's buffers are full.
            watchdog = threading.Timer(deadline - time.monotonic(), _shut_down, [connection])
            watchdog.daemon = True
            watchdog.start()
            try:
                connection.send(message)
            finally:
                watchdog.cancel()
            return self._receive(connection, deadline)

    def close(self) -> None:
        """Disconnect permanently. A request that waits in another thread fails at once."""
        self._closed = True
        self._disconnect()

    def _usable_connection(self) -> ClientConnection | None:
        """The connection, unless it was lost meanwhile or holds a message that nobody asked for."""
        connection = self._connection
        if connection is not None:
            try:
                connection.recv(timeout=0)
            except TimeoutError:
                return connection
            except ConnectionClosed:
                pass
        return None

    def _connect(self, deadline: float) -> tuple[ClientConnection, bytes]:
        self._disconnect()
        if self._closed:
            raise TickguardError(f"{self.name}: the policy is closed")
        # With a socket of our own, neither a proxy setting nor a redirect can lead elsewhere.
        sock = socket.create_connection(self._address, _seconds_left(deadline))
        sock.settimeout(None)
        self._connection = connection = connect(
            self._url,
            sock=sock,
            additional_headers=self._headers,
            compression=None,
            max_size=MAX_REPLY_BYTES,
            open_timeout=_seconds_left(deadline),
            close_timeout=0.1,
            # A server that is compiling its model answers no pings.
            ping_interval=None,
            logger=_LOG,
        ).__enter__()
        return connection, self._receive(connection, deadline)

    def _receive(self, connection: ClientConnection, deadline: float) -> bytes:
        message = connection.recv(timeout=_seconds_left(deadline))
        if isinstance(message, str):
            cause = _exception_in(message)
            raise TickguardError(f"{self.name}: the server reports an error: {cause!r:.400}")
        return message

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            watchdog = threading.Timer(0.2, _shut_down, [connection])
            watchdog.start()
            connection.close()
            watchdog.cancel()

    @contextmanager
    def _within(self, timeout_s: float) -> Iterator[float]:
        deadline = time.monotonic() + timeout_s
        try:
            yield deadline
        except BaseException as error:
            late = time.monotonic() >= deadline or isinstance(error, TimeoutError)
            self._disconnect()
            if isinstance(error, TickguardError) or not isinstance(error, Exception):
                raise
            if isinstance(error, InvalidStatus) and error.response.status_code in (401, 403):
                raise RefusedError(f"{self.name}: HTTP {error.response.status_code}") from None
            cause = f"no answer within {timeout_s:g} s" if late else _cause(error)
            raise TickguardError(f"{self.name}: {cause}") from None


def _exception_in(traceback: str) -> str:
    """The text after a traceback's last frame, without the note that JAX appends."""
    *frames, rest = traceback.split('\n  File "')
    text = re.split(r"\n(?=\S)", rest, maxsplit=1)[-1] if frames else rest
    return " ".join(text.partition(JAX_NOTE)[0].split())


def _seconds_left(deadline: float) -> float:
    return max(deadline - time.monotonic(), 1e-3)


def _shut_down(connection: ClientConnection) -> None:
    with suppress(OSError):
        connection.socket.shutdown(socket.SHUT_RDWR)


def _cause(error: Exception) -> str:
    if isinstance(error, ConnectionRefusedError):
        return "nothing listens there; is the server running?"
    if not isinstance(error, ConnectionClosed):
        return f"cannot connect: {error}"
    if error.sent and error.sent.code == CloseCode.MESSAGE_TOO_BIG and not error.rcvd_then_sent:
        return f"the reply is larger than the limit of {MAX_REPLY_BYTES >> 20} MiB"
    return f"the connection was lost: {error}"
