"""The live view's server. It polls the daemon 20 times a second, however many pages are open."""

import asyncio
import json
import logging
import mimetypes
import secrets
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import ValidationError
from websockets.asyncio.server import ServerConnection, broadcast, serve
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from tickguard.app_processor.daemon.client import Client
from tickguard.app_processor.scene.page import Scene, stage_files
from tickguard.app_processor.scene.parts import is_drawable
from tickguard.protocol.errors import TickguardError
from tickguard.protocol.robot.profile import Profile

STATIC = Path(__file__).with_name("static")
POLL_S = 0.05
MAX_CONNECTIONS = 128  # so that a flood leaves file handles for the Stop button
MAX_MESSAGE_BYTES = 4096
# From a page, each of these has to name a status.
ANSWERING = ("arm", "acknowledge", "disarm", "take_over", "hand_back", "reset", "jog")
COMMANDS = ("stop", "mark", "inject", *ANSWERING)  # none of them loads a file
URGENT = ("stop", "take_over", "jog")  # a repeat of one that is under way is no error
QUEUES = (*URGENT, "reset", "status", "other")  # each has a thread, so none waits for a slow one
HOSTS = ("127.0.0.1", "localhost")
SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Connection": "close",
}


class _LimitedConnection(ServerConnection):
    count: ClassVar[int] = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        _LimitedConnection.count += 1
        if _LimitedConnection.count > MAX_CONNECTIONS:
            transport.close()

    def connection_lost(self, exc: Exception | None) -> None:
        _LimitedConnection.count -= 1
        super().connection_lost(exc)


class ViewServer:
    """Status goes out, and commands come in, over a WebSocket that the page keeps open."""

    def __init__(self, control: Path, listener: socket.socket, address: str) -> None:
        self._client, self._status_client = Client(control), Client(control, timeout_s=1.0)
        self._listener = listener
        self._live = f"/live?{address.partition('#')[2]}".encode()
        self._files = {f"/{path.name}": path.read_bytes() for path in STATIC.iterdir()}
        self._files |= {f"/{name}": text.encode() for name, text in stage_files().items()}
        self._pages: set[ServerConnection] = set()
        self._daemon: str | None = None  # whose profile it has
        self._greeting: list[str] = []  # the messages of that profile and its scene
        self._loading: asyncio.Future[Scene] | None = None
        self._scene: Scene | None = None
        self._executors = {name: ThreadPoolExecutor(1) for name in QUEUES}

    async def run(self) -> None:
        quiet = logging.getLogger(__name__)
        quiet.disabled = True  # or each bad request would print a traceback
        async with serve(
            self._serve_page,
            sock=self._listener,
            process_request=self._route,
            create_connection=_LimitedConnection,
            max_size=MAX_MESSAGE_BYTES,
            open_timeout=2.0,
            compression=None,
            logger=quiet,
        ):
            while True:
                if self._pages:
                    await self._publish()
                await asyncio.sleep(POLL_S)

    def _route(self, connection: ServerConnection, request: Request) -> Response | None:
        host, origin = (",".join(request.headers.get_all(name)) for name in ("Host", "Origin"))
        if host.partition(":")[0] not in HOSTS:  # DNS rebinding: another site's name
            return connection.respond(HTTPStatus.FORBIDDEN, "Use 127.0.0.1 or localhost.\n")
        if request.path.startswith("/live"):
            has_key = secrets.compare_digest(request.path.encode(errors="replace"), self._live)
            if has_key and origin == f"http://{host}":
                return None
            return connection.respond(HTTPStatus.FORBIDDEN, "Only the view's own page may.\n")
        name = "/index.html" if request.path == "/" else request.path
        if (body := self._files.get(name)) is None:
            return connection.respond(HTTPStatus.NOT_FOUND, "No such page.\n")
        kind = f"{mimetypes.guess_type(name)[0]}; charset=utf-8"
        headers = Headers(
            SECURITY_HEADERS | {"Content-Type": kind, "Content-Length": str(len(body))}
        )
        return Response(HTTPStatus.OK, "OK", headers, body)

    async def _publish(self) -> None:
        try:
            status = await self._request("status", self._status_client, "status")
            daemon = status.get("stamp", "").partition("@")[0]
            if daemon == self._daemon:
                broadcast(self._pages, json.dumps({"status": status | self._moment(status)}))
            else:  # the next status shows whether this profile came from the same daemon
                self._adopt(await self._request("status", self._status_client, "profile"))
                self._daemon = daemon
        except TickguardError as error:
            broadcast(self._pages, json.dumps({"silent": str(error)}))

    def _adopt(self, tables: dict[str, Any]) -> None:
        """Meshes may take seconds to read, so the scene follows when it is ready."""
        self._greeting, self._loading, self._scene = [], None, None
        with suppress(ValidationError):  # a newer daemon's is shown without its arm
            if is_drawable(profile := Profile.model_validate(tables)):
                self._loading = asyncio.get_running_loop().run_in_executor(None, Scene, profile)
        self._greet({"profile": tables | {"drawn": self._loading is not None}})

    def _greet(self, message: dict[str, Any]) -> None:
        self._greeting.append(json.dumps(message, separators=(",", ":")))
        broadcast(self._pages, self._greeting[-1])

    def _moment(self, status: dict[str, Any]) -> dict[str, Any]:
        loading = self._loading  # should it fail, the page still has its Stop button
        if not self._scene and loading and loading.done() and not loading.exception():
            self._scene = loading.result()
            self._greet({"scene": self._scene.parts()})
        if not self._scene:
            return {}
        joints = status["joints"].values()
        poses = np.array([[[joint[key] for joint in joints]] for key in ("measured", "command")])
        return {"moment": self._scene.moments(*poses)}

    async def _serve_page(self, page: ServerConnection) -> None:
        busy: dict[str, asyncio.Task[None]] = {}
        self._pages.add(page)
        try:
            with suppress(ConnectionClosed):
                for greeting in self._greeting:
                    broadcast([page], greeting)  # it does not wait, so nothing overtakes these
                async for message in page:
                    fields = _parse(message)
                    queue = fields["command"] if fields and fields["command"] in QUEUES else "other"
                    if fields is None:
                        await page.send(json.dumps({"refused": "not a command of this page"}))
                    elif queue not in busy or busy[queue].done():
                        busy[queue] = asyncio.create_task(self._relay(page, queue, fields))
                    elif queue not in URGENT:
                        await page.send(json.dumps({"refused": "another command is under way"}))
        finally:
            self._pages.discard(page)
            await asyncio.gather(*busy.values())

    async def _relay(self, page: ServerConnection, queue: str, fields: dict[str, Any]) -> None:
        try:
            await self._request(queue, self._client, **fields)
            reply = {"done": fields["command"]}
        except TickguardError as error:
            reply = {"refused": str(error)}
        with suppress(ConnectionClosed):
            await page.send(json.dumps(reply))

    async def _request(self, queue: str, client: Client, /, command: str, **fields: object) -> Any:
        call = partial(client.request, command, **fields)
        return await asyncio.get_running_loop().run_in_executor(self._executors[queue], call)


def _parse(message: str | bytes) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        fields = json.loads(message)
        plain = isinstance(fields, dict) and all(isinstance(v, str | bool) for v in fields.values())
        if plain and fields.get("command") in COMMANDS:
            unnamed = fields["command"] in ANSWERING and "answers" not in fields
            return None if unnamed else dict(fields)
    return None
