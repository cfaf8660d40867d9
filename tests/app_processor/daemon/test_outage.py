"""A daemon whose policy is a server that goes away, and comes back."""

from contextlib import ExitStack

from tests.daemon_kit import running, write_robot
from tests.openpi_server import OpenpiServer


def test_an_outage_is_named_in_the_fault_and_its_end_moves_nothing(tmp_path):
    robot = write_robot(tmp_path, resume_ms=500)
    with ExitStack() as stack:
        with OpenpiServer(2, 90) as server:
            daemon = stack.enter_context(
                running(tmp_path, "--robot", robot, "--policy", server.url)
            )
            daemon.moving()
        latched = daemon.until(lambda status: status["state"] == "FAULT")
        assert (latched["cause"], latched["policy"]["state"]) == ("lease", "failing")
        assert f"the policy failed: {server.url}" in latched["text"]

        assert "The policy failed" in daemon.client.arm(acknowledge=True)["advice"]
        stopped = daemon.until(lambda status: not status["armed"] and status["cause"] == "stop")
        assert f"no motion came: the policy failed: {server.url}" in stopped["text"]

        with OpenpiServer(2, 90, port=server.port):
            back = daemon.until(lambda status: status["events"][-1]["event"] == "policy")
            told = [event["level"] for event in back["events"] if event["event"] == "policy"]
            assert (told, back["policy"]["state"]) == (["warning", "info"], "ready")
            daemon.stays_still()
            daemon.moving()
            assert daemon.client.stop()["text"] == "the host asked for a stop"
