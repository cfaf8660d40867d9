"""The page's address: a port on loopback and, after the `#`, the key to the controls."""

import os
import re
import secrets
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

from tickguard.protocol.errors import InputError

HOST = "127.0.0.1"
ADDRESS = re.compile(rb"http://127\.0\.0\.1:(\d{1,5})/#[\w-]{24}")


def listen(port: int) -> tuple[socket.socket, str]:
    """A listening socket, and its address with a new key."""
    try:
        listener = socket.create_server((HOST, port), backlog=512)
    except (OSError, OverflowError) as error:
        raise InputError(f"the view cannot listen on port {port}: {error}") from None
    return listener, f"http://{HOST}:{listener.getsockname()[1]}/#{secrets.token_urlsafe(18)}"


def listen_as_before(port: int, kept: Path) -> tuple[socket.socket, str]:
    """At the address in the file `kept` if it can, so that a page that is open finds its way back.

    Another port gets another key, since the page may have shown the old one to a stranger.
    """
    if (before := _read(kept)) and port in (0, int(before[1])):
        with suppress(InputError):
            return listen(int(before[1]))[0], before[0].decode()
    listener, address = listen(port)
    with suppress(OSError):  # any other file of that name is left alone
        if before:
            kept.unlink()
        with open(kept, "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(address)
    return listener, address


def _read(kept: Path) -> re.Match[bytes] | None:
    """Only from a file that nobody else can have read or written."""
    with suppress(OSError), os.fdopen(os.open(kept, os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        facts = os.fstat(file.fileno())
        if facts.st_uid == os.getuid() and not facts.st_mode & 0o077:
            return ADDRESS.fullmatch(file.read(100) or b"")
    return None


def show_address(address: str) -> None:
    print(f"Live view: {address}\nCtrl-C ends it.", file=sys.stderr, flush=True)
    # Without a display the choice would be a text browser, which takes over the terminal.
    if sys.platform == "darwin" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
