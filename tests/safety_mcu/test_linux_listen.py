"""The governor's line as a TCP port."""

import socket
from contextlib import closing

import pytest

from tests.kit import profile_of
from tickguard.protocol.errors import InputError
from tickguard.protocol.line import BUSY
from tickguard.safety_mcu.ports.linux.listen import ListeningLine, open_link


def call(line, data):
    """Connect and speak. Return the socket, and what the line then hears."""
    caller = socket.create_connection(("127.0.0.1", int(line.url.rpartition(":")[2])), timeout=30)
    caller.sendall(data)
    line.read()
    line.wait(0.2)
    return caller, line.read()


def test_a_second_host_is_turned_away_until_the_first_falls_silent():
    with closing(open_link("listen://:0", profile_of(timing={"heartbeat_ms": 30_000}))) as line:
        assert line.is_local
        first, heard = call(line, b"one")
        line._heard_at -= 5  # a host with so long a heartbeat may say nothing for seconds
        second, unheard = call(line, b"two")
        line.write(b"answer")
        assert (heard, unheard, first.recv(99)) == (b"one", b"", b"answer")
        assert second.recv(99) == BUSY
        line._heard_at -= 30
        third, heard = call(line, b"three")
        assert (heard, first.recv(99)) == (b"three", b"")
    for caller in (first, second, third):
        caller.close()


@pytest.mark.parametrize("url", ["listen://", "listen://:port", "listen://:70000", "listen://:0/x"])
def test_a_bad_address_is_named(url):
    with pytest.raises(InputError, match=f"--link {url}: "):
        ListeningLine(url)
