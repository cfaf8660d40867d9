"""What `SerialLine` adds to pyserial."""

import errno
import os
import socket
import sys
import termios
import threading
import time
from contextlib import closing

import pytest

from tickguard.protocol import line as lines
from tickguard.protocol.errors import InputError
from tickguard.protocol.line import SerialLine


@pytest.fixture
def pty():
    master, slave = os.openpty()
    yield master, os.ttyname(slave)
    os.close(master)
    os.close(slave)


@pytest.fixture
def failing_once(monkeypatch):
    """As a device that is there, but not yet ready to be set up."""
    real = termios.tcsetattr

    def fail(*_):
        monkeypatch.setattr(termios, "tcsetattr", real)
        raise termios.error(errno.EIO, "Input/output error")

    return lambda: monkeypatch.setattr(termios, "tcsetattr", fail)


def test_a_device_that_refuses_its_settings_is_named(pty, failing_once):
    failing_once()
    with pytest.raises(InputError, match="cannot open the port: Input/output error"):
        SerialLine(pty[1], 115_200)


def test_reopening_outlasts_a_device_that_refuses_its_settings(pty, failing_once, monkeypatch):
    monkeypatch.setattr(lines, "REOPEN_S", 0.01)
    with closing(SerialLine(pty[1], 115_200)) as line:
        failing_once()
        line._lost()
        deadline = time.monotonic() + 20
        while not line.is_open and time.monotonic() < deadline:
            time.sleep(0.01)
        assert line.is_open
        line.write(b"back")
        assert os.read(pty[0], 99) == b"back"


def test_reading_a_terminal_never_waits_in_select_and_still_sees_it_go(require, monkeypatch):
    require(sys.platform == "linux", "only Linux's select waits for a kernel thread")
    master, slave = os.openpty()
    with closing(SerialLine(os.ttyname(slave), 115_200)) as line:
        with monkeypatch.context() as patch:
            patch.delattr(lines.select, "select")
            assert line.read() == b""
            os.write(master, b"x")
            deadline = time.monotonic() + 20
            while not (data := line.read()) and time.monotonic() < deadline:
                time.sleep(0.001)
        assert data == b"x"
        os.close(master)
        os.close(slave)
        assert (line.read(), line.is_open) == (b"", False)


def test_a_port_has_one_user(pty):
    with closing(SerialLine(pty[1], 115_200)), pytest.raises(InputError, match="another host"):
        SerialLine(pty[1], 115_200)


@pytest.mark.parametrize(
    ("number", "cause"), [(errno.EBUSY, "is using it"), (errno.EACCES, "tickguard doctor")]
)
def test_a_device_that_will_not_open_says_what_to_do(number, cause, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        with pytest.raises(InputError, match=cause):
            SerialLine(str(tmp_path / "ttyACM0"), 115_200)


def test_a_socket_holds_no_frame_back_and_gives_up_on_a_silent_peer(monkeypatch):
    monkeypatch.setattr(lines, "GREETING_S", 0.01)
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"socket://127.0.0.1:{server.getsockname()[1]}"
        with closing(SerialLine(url, 115_200)) as line:
            option = line._port.getsockopt
            assert option(socket.IPPROTO_TCP, socket.TCP_NODELAY)
            assert not os.get_blocking(line._port.fileno())
            if hasattr(socket, "TCP_USER_TIMEOUT"):
                assert option(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT) == 2000


def test_a_tunnel_that_hangs_up_is_not_taken_for_a_silent_governor(monkeypatch):
    monkeypatch.setattr(lines, "GREETING_S", 60)
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=lambda on: on.accept()[0].close(), args=[server]).start()
        with pytest.raises(InputError, match="it hung up"):
            SerialLine(f"socket://127.0.0.1:{server.getsockname()[1]}", 115_200)


@pytest.mark.parametrize("url", ["loop://", "socket://127.0.0.1", "socket://127.0.0.1:port"])
def test_a_url_that_is_no_socket_is_named(url):
    with pytest.raises(InputError, match=f"{url}: cannot open the port"):
        SerialLine(url, 115_200)
