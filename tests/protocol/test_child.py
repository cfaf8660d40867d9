import os
import signal
import subprocess
import sys
import time
import warnings
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from tests.daemon_kit import has_ended, wait
from tickguard.protocol.child import Child, ChildError, Process, run_tool
from tickguard.protocol.errors import InputError, TickguardError

HERE = {"PYTHONPATH": str(Path(__file__).parents[2])}


class Servant:
    def __init__(self, seconds=0):
        time.sleep(seconds)

    def echo(self, value):
        warnings.warn("mind this", stacklevel=1)
        print("stray output")
        return value

    def refuse(self):
        raise InputError("no")

    def crash(self):
        return 1 / 0

    def freeze(self):
        os.kill(os.getpid(), signal.SIGSTOP)


def servant(*arguments):
    return Child("it", Servant, *arguments, environment=HERE)


def test_results_warnings_and_our_errors_come_back_and_output_stays_off_ours(capfd):
    with closing(servant().started()) as child:
        with pytest.raises(InputError, match="no"):
            child.call("refuse", within_s=60)
        with pytest.warns(UserWarning, match="mind this"):
            assert child.call("echo", bytes(5_000_000), within_s=60) == bytes(5_000_000)
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize(
    ("method", "cause"), [("crash", "it raised ZeroDivisionError"), ("freeze", "it hung for 2 s")]
)
def test_a_child_that_crashes_or_freezes_is_killed_and_the_cause_is_named(method, cause):
    with closing(servant().started()) as child:
        with pytest.raises(ChildError, match=f"it: {cause}"):
            child.call(method, within_s=2)
        assert child.wait(60) == -signal.SIGKILL


def test_a_slow_start_is_remarked_on_and_then_given_up():
    child = servant(600)
    with pytest.warns(UserWarning, match="not started after"), pytest.raises(ChildError):
        child.started(0.5, remark_s=0.1)
    assert child.wait() is not None


def test_neither_sending_to_a_stopped_process_nor_closing_it_waits_for_ever():
    for act in (lambda it: it.close(0.1), lambda it: it.send(bytes(50_000_000), 0.1)):
        process = Process("it", ["sh", "-c", "kill -STOP $$"])
        wait(lambda it=process: psutil.Process(it.pid).status() == psutil.STATUS_STOPPED)
        try:
            act(process)
        except ChildError as error:
            assert "hung" in error.cause  # noqa: PT017
        assert process.wait(60) == -signal.SIGKILL
        process.close()


def test_a_child_ends_with_its_parent_even_while_it_hangs():
    code = f"from {__name__} import *; print(servant(600).pid, flush=True); time.sleep(600)"
    command = [sys.executable, "-c", code]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | HERE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    wait(lambda: has_ended(child))


def test_a_tool_that_hangs_is_named():
    with pytest.raises(TickguardError, match="the tool did not finish within 0\\.1 s"):
        run_tool("the tool", ["sleep", "600"], 0.1)
