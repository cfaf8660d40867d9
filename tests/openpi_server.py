"""A stand-in for an openpi policy server, on loopback. It speaks the protocol and runs no model."""

import random
import threading
import traceback
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from http import HTTPStatus
from typing import Any, Self

import numpy as np
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from tickguard.app_processor.policies.openpi_codec import decode, encode
from tickguard.protocol.arrays import Floats


class OpenpiServer:
    """Answers each observation after `delay_s`, give or take up to `jitter_s`. Use it in `with`.

    `actions(observation)` gives the reply's actions, or the whole reply as bytes or text. By
    default each joint creeps upward from where it stands, at `speed` units a second.
    """

    def __init__(
        self,
        joints: int = 14,
        horizon: int = 50,
        *,
        rate_hz: float = 30.0,
        speed: float = 0.05,
        delay_s: float = 0.0,
        jitter_s: float = 0.0,
        actions: Callable[[dict[str, Any]], Any] | None = None,
        metadata: Mapping[str, Any] | None = None,
        api_key: str | None = None,
        port: int = 0,
        seed: int = 0,
    ) -> None:
        self.joints, self.horizon, self.rate_hz, self.speed = joints, horizon, rate_hz, speed
        self.delay_s, self.jitter_s = delay_s, jitter_s
        self.actions = actions or self._creep
        self.observations: deque[dict[str, Any]] = deque(maxlen=100)
        """The latest requests, decoded."""
        self.connections: list[ServerConnection] = []
        """Every connection so far, open or not."""
        self._metadata = {"rate_hz": rate_hz} if metadata is None else dict(metadata)
        self._api_key, self._random = api_key, random.Random(seed)
        self._stopping = threading.Event()
        self._server = serve(
            self._serve,
            "127.0.0.1",
            port,
            compression=None,
            max_size=None,
            process_request=self._authorise,
            close_timeout=0.1,
        )
        self.port: int = self._server.socket.getsockname()[1]
        self.url = f"ws://127.0.0.1:{self.port}"
        self._thread = threading.Thread(target=self._server.serve_forever, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        for connection in self.connections:
            connection.close()
        self._server.shutdown()
        self._thread.join()

    def _authorise(self, connection: ServerConnection, request: Request) -> Response | None:
        if self._api_key and request.headers.get("Authorization") != f"Api-Key {self._api_key}":
            return connection.respond(HTTPStatus.UNAUTHORIZED, "")
        return None

    def _serve(self, connection: ServerConnection) -> None:
        self.connections.append(connection)
        with suppress(ConnectionClosed):
            connection.send(encode(self._metadata))
            while True:
                request = connection.recv(decode=False)
                self._stopping.wait(self.delay_s + self._random.uniform(-1, 1) * self.jitter_s)
                try:
                    self.observations.append(observation := decode(request))
                    reply = self.actions(observation)
                except Exception:
                    connection.send(traceback.format_exc())
                    connection.close(CloseCode.INTERNAL_ERROR)
                    return
                is_raw = isinstance(reply, bytes | str)
                connection.send(reply if is_raw else encode({"actions": reply}))

    def _creep(self, observation: dict[str, Any]) -> Floats:
        actions = np.zeros((self.horizon, self.joints))
        state = observation["state"][: self.joints]
        actions[:, : len(state)] = state + np.arange(self.horizon)[:, None] * (
            self.speed / self.rate_hz
        )
        return actions
