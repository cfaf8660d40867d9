import socket
import threading
from contextlib import ExitStack

import msgpack
import pytest
from hypothesis import given, settings, strategies as st

from tickguard.app_processor.daemon import server
from tickguard.app_processor.daemon.client import Client
from tickguard.app_processor.daemon.commands import Arm
from tickguard.app_processor.daemon.server import Command, ControlServer, check_socket
from tickguard.protocol.errors import InputError, TickguardError

VALUES = st.recursive(
    st.none() | st.integers(-(2**63), 2**63) | st.floats() | st.text() | st.binary(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text() | st.binary(), inner),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def control(tmp_path_factory):
    obeyed = []
    commands = {"arm": Command(Arm, obeyed.append, moves=True)}
    control = ControlServer(tmp_path_factory.mktemp("c") / "s", commands)
    control.obeyed = obeyed
    yield control
    control.close()


def refusal(control, data, finish=True):
    control.obeyed.clear()
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(control.path))
        connection.sendall(data)
        if finish:
            connection.shutdown(socket.SHUT_WR)
        reply = msgpack.unpackb(connection.recv(1 << 16))
    assert (reply["ok"], control.obeyed) == (False, [])
    return reply["error"]


def test_a_good_request_is_obeyed_once(control):
    control.obeyed.clear()
    Client(control.path).request("arm", acknowledge=True, answers="a@1")
    assert control.obeyed == [Arm(acknowledge=True, answers="a@1")]


def test_a_request_starts_no_thread_since_that_would_have_no_priority(control, monkeypatch):
    control.obeyed.clear()
    monkeypatch.delattr(threading.Thread, "start")
    Client(control.path).request("arm", answers="a@1")
    assert control.obeyed == [Arm(answers="a@1")]


def test_silent_callers_on_every_ready_thread_keep_nobody_waiting(control, monkeypatch):
    monkeypatch.setattr(server, "READ_S", 600)
    control.obeyed.clear()
    with ExitStack() as silent:
        for _ in range(server.READY_THREADS):
            silent.enter_context(socket.socket(socket.AF_UNIX)).connect(str(control.path))
        Client(control.path).request("arm", answers="a@1")
    assert control.obeyed == [Arm(answers="a@1")]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "ends early"),
        (msgpack.packb({"command": "arm"})[:-1], "ends early"),
        (b"\xdf\xff\xff\xff\xff", "past its limits"),  # a map of four billion keys
        (b"\x91" * 5000, "past its limits"),
        (b"\x81\xa7command\xa1\xff", "not valid msgpack"),
        (b"\x81\xa1t\xc7\x0c\xff" + b"\xff" * 12, "not valid msgpack"),  # a time stamp
        (msgpack.packb({"command": "arm"}) * 2, "one msgpack map"),
        (msgpack.packb({"command": "arn"}), "did you mean 'arm'"),
        (msgpack.packb({"command": "arm", "x": "x" * 17_000}), "limit of 16 KiB"),
    ],
    ids=range(9),
)
def test_a_refusal_names_its_cause(control, data, words):
    assert words in refusal(control, data)


@settings(max_examples=60)
@given(st.sampled_from(["acknowledge", "version", "other", b"command"]), VALUES)
def test_no_wrong_field_gets_through(control, key, value):
    if (key, value) != ("version", 1):
        assert refusal(control, msgpack.packb({"command": "arm", key: value}))


def test_a_caller_that_stalls_is_dropped_and_holds_up_no_other(control, monkeypatch):
    with socket.socket(socket.AF_UNIX) as silent:
        silent.connect(str(control.path))
        Client(control.path).request("arm", answers="a@1")
    monkeypatch.setattr(server, "READ_S", 0.05)
    assert "not whole" in refusal(control, b"\x81", finish=False)


def test_an_arm_that_nobody_waits_for_any_more_is_dropped(control):
    control.obeyed.clear()
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(msgpack.packb({"command": "arm"}))
        ours.close()
        with pytest.raises(TickguardError, match="nobody is waiting"):
            control._obey(theirs)
    assert control.obeyed == []


def test_only_a_dead_daemons_socket_is_cleared(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match="not a socket"):
        check_socket(tmp_path / "notes")
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(tmp_path / "s"))
    with pytest.raises(InputError, match="no daemon answers"):
        Client(tmp_path / "s").status()
    check_socket(tmp_path / "s")
    assert [path.name for path in tmp_path.iterdir()] == ["notes"]
