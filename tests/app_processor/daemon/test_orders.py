"""One daemon, and what an operator does to it. Each test leaves it able to serve the next."""

import json
import os
import signal
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import msgpack
import pytest

from tests.app_processor.policies.folders import fixed_direct
from tests.command import tickguard
from tests.daemon_kit import assemble, running, wait, write_policy
from tests.stalling_proxy import StallingProxy
from tickguard import Client, InputError, TickguardError
from tickguard.app_processor.record import open_run


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with running(tmp_path_factory.mktemp("d"), "--task", "draw a circle") as daemon:
        daemon.first = daemon.stays_still()
        yield daemon


def test_it_starts_disarmed_behind_a_socket_that_is_its_owners_alone(daemon):
    assert (daemon.first["state"], daemon.first["arming"]) == ("DISARMED", 0)
    assert daemon.first["policy"]["task"] == "draw a circle"
    assert stat.S_IMODE(daemon.client.socket.stat().st_mode) == 0o600


def test_the_commands_arm_stop_and_disarm_it(daemon):
    def order(name):
        return json.loads(tickguard(name, "--socket", daemon.client.socket, "--json").stdout)

    assert order("arm")["armed"]
    daemon.moving()
    assert "TRACK" in tickguard("status", "--socket", daemon.client.socket).stdout
    assert [order("stop")[key] for key in ("state", "cause", "torque")] == ["HOLD", "stop", True]
    daemon.stays_still()
    assert [order("disarm")[key] for key in ("state", "torque")] == ["DISARMED", False]


def test_a_fault_has_to_be_acknowledged_and_that_moves_nothing(daemon):
    daemon.moving()
    governor = daemon.client.status()["governor"]["pid"]
    os.kill(governor, signal.SIGUSR2)
    assert daemon.until(lambda s: s["state"] == "FAULT")["text"] == "the emergency stop opened"
    with pytest.raises(TickguardError, match="will not arm: the emergency stop is open"):
        daemon.client.arm(acknowledge=True)
    os.kill(governor, signal.SIGUSR2)
    daemon.until(lambda s: s["hazard"] is None)
    with pytest.raises(TickguardError, match="a fault is latched: the emergency stop opened"):
        daemon.client.arm()
    assert daemon.stays_still()["state"] == "FAULT"
    assert daemon.client.acknowledge()["state"] == "DISARMED"
    daemon.stays_still()


def test_an_arming_needs_no_stamp_on_the_socket_and_may_give_a_fresh_one(daemon):
    daemon.client.stop()
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(daemon.client.socket))
        connection.sendall(msgpack.packb({"command": "arm"}))
        assert msgpack.unpackb(connection.makefile("rb").read())["result"]["armed"]
    assert daemon.client.request("arm", answers=daemon.client.stop()["stamp"])["armed"]


def test_an_order_clears_no_fault_that_came_after_the_status_that_it_answers(daemon):
    seen = daemon.moving()
    os.kill(seen["governor"]["pid"], signal.SIGUSR2)
    daemon.until(lambda s: s["state"] == "FAULT")
    os.kill(seen["governor"]["pid"], signal.SIGUSR2)
    daemon.until(lambda s: s["hazard"] is None)
    orders = {"acknowledge": {}, "arm": {"acknowledge": True}, "swap": {"policy": "demo"}}
    for command, fields in orders.items():
        with pytest.raises(TickguardError, match=f"did not {command}: a fault came after"):
            daemon.client.request(command, answers=seen["stamp"], **fields)
    assert daemon.stays_still()["state"] == "FAULT"


def test_a_clients_arming_that_a_stop_has_overtaken_is_refused(daemon, tmp_path):
    proxy = StallingProxy(str(tmp_path / "s"), str(daemon.client.socket))
    with ThreadPoolExecutor() as threads, closing(proxy):
        proxy.stall()
        arming = threads.submit(Client(proxy.address).arm, acknowledge=True)
        wait(proxy.held.is_set)
        before = daemon.client.stop()
        proxy.flow()
        with pytest.raises(TickguardError, match="a stop came after"):
            arming.result()
    assert daemon.stays_still()["arming"] == before["arming"]


def test_a_policy_that_dies_is_restarted_and_keeps_its_task(daemon):
    daemon.client.set_task("draw a rounder circle")
    before = daemon.moving()
    os.kill(before["policy"]["pid"], signal.SIGKILL)
    after = daemon.until(lambda s: s["policy"]["restarts"] > before["policy"]["restarts"])
    assert after["policy"]["task"] == "draw a rounder circle"
    assert os.sched_getscheduler(after["policy"]["pid"]) == os.SCHED_OTHER
    assert any("signal 9" in event["text"] for event in after["events"])
    assert daemon.moving()["arming"] == before["arming"]  # within resume_ms it goes on by itself


def test_a_governor_that_dies_comes_back_disarmed_in_a_part_of_its_own(daemon):
    before = daemon.moving()
    daemon.client.request("inject", kind="reset")
    daemon.until(lambda s: s["governor"]["restarts"] > before["governor"]["restarts"])
    after = daemon.stays_still()
    assert (after["state"], after["arming"]) == ("DISARMED", 0)
    assert after["record"]["part"] > before["record"]["part"]


def test_a_good_policy_takes_over_at_standstill_and_a_bad_one_never(daemon, tmp_path):
    before = daemon.moving()
    with pytest.raises(InputError, match="wrist"):
        daemon.client.swap(fixed_direct(tmp_path, [[0, 0]] * 8, joints=["wrist", "elbow"]))
    kept = daemon.moving()
    assert kept["policy"]["pid"] == before["policy"]["pid"]

    back = write_policy(tmp_path / "back", speed=-1.0)
    assert daemon.client.swap(back)["policy"]["name"] == str(back)
    assert daemon.moving()["arming"] == before["arming"]

    def take_over():
        run = open_run(daemon.out)
        starts = [e.tick for e in run.events() if e.kind == "start" and e.tick > kept["tick"]]
        trace = run.trace()
        return starts and trace.ticks[-1] > starts[0] and (trace, starts[0])

    trace, start = wait(take_over)
    before_it = trace.command[(kept["tick"] < trace.ticks) & (trace.ticks <= start)]
    assert (before_it[-5:] == before_it[-1]).all()


def test_episode_marks_reach_the_record_and_the_log(daemon):
    for kind in ("success", "failure", "end"):
        assert not any(daemon.client.mark(kind)["episode"].values())
    said = tickguard("mark", "success", "--socket", daemon.client.socket)
    assert "no episode is running" in said.stderr
    daemon.client.mark("start")
    episode = daemon.client.mark("success", "first try")["episode"]
    assert episode == {"number": 1, "running": False, "successes": 1, "failures": 0}
    text = "episode 1: success: first try"
    wait(lambda: text in [event.text for event in open_run(daemon.out).events()])
    wait(lambda: text in (daemon.out / "log.jsonl").read_text())
    entries = map(json.loads, (daemon.out / "log.jsonl").read_text().splitlines())
    assert [e["kind"] for e in entries if e["event"] == "episode"] == ["start", "success"]
    assert sum(event.kind == "episode" for event in open_run(daemon.out).events()) == 2


def test_a_task_or_a_note_neither_commands_the_terminal_nor_forges_a_line(daemon):
    text = "a\x1b]0;title\x07\x9b2J\rb\nFAULT"
    daemon.client.mark("start", text)
    said = tickguard("task", text, "--socket", daemon.client.socket).stdout
    assert said.count(r"a\u001b]0;title\u0007\u009b2J\u000db FAULT") >= 2
    assert all(line.isprintable() for line in said.split("\n"))
    assert daemon.client.status()["policy"]["task"] == text


@pytest.mark.parametrize(
    "data",
    [
        msgpack.packb({"command": "arm", "padding": "x" * 20_000}),
        msgpack.packb({"command": "arm", "acknowledge": "yes"}),
        msgpack.packb({"command": "arm", "version": 2}),
        msgpack.packb({"command": "arm", "answers": "the last one"}),
        msgpack.packb({"command": "arm"}) + b"\0",
        msgpack.packb({"command": "task", "text": "x" * 5000}),
        msgpack.packb({"command": "swap", "policy": "a\0b"}),
        msgpack.packb({"command": "mark", "kind": "finish"}),
        b'{"command": "arm"}',
    ],
    ids=lambda data: str(len(data)),
)
def test_a_bad_message_is_refused_and_changes_nothing(daemon, data):
    def standing(status):
        return [status[key] for key in ("state", "arming", "episode")], status["policy"]["task"]

    before = daemon.client.stop()
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(daemon.client.socket))
        connection.sendall(data)
        reply = msgpack.unpackb(connection.recv(4096))
    assert (reply["ok"], reply["bad_input"]) == (False, True)
    assert standing(daemon.client.status()) == standing(before)


def test_a_second_daemon_gets_neither_the_socket_nor_the_folder(daemon, tmp_path):
    for refusal, places in {
        "using this socket": {"socket": daemon.client.socket, "out": tmp_path / "new"},
        "recording here": {"socket": tmp_path / "s", "out": daemon.out, "append": True},
    }.items():
        with pytest.raises(InputError, match=f"another daemon is {refusal}"):
            assemble(daemon.folder / "robot.toml", sim=True, **places).__enter__()
    assert list(tmp_path.iterdir()) == []
    assert daemon.client.status()["pid"] == daemon.process.pid
