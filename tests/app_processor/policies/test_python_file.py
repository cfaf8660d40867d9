"""`--policy python:FILE:NAME`."""

import json

import numpy as np
import pytest

import tickguard
from tests.command import tickguard as command
from tests.daemon_kit import running
from tickguard import InputError, Observation, load_policy
from tickguard.app_processor.daemon.settings import read_settings

SOURCE = """
import dataclasses, numpy as np, tickguard
from beside import PAN

def turn(seen):
    if 0.3 < seen.time < 0.4:
        raise KeyError("lost the cube")
    rows = np.tile(seen.state[-1], (20, 1))
    rows[:, 0] = PAN
    return rows

@dataclasses.dataclass
class Turner(tickguard.Policy):
    rate_hz: float = 30
    def predict(self, observation): return turn(observation)

class Rateless(tickguard.Policy):
    def predict(self, observation): ...

policy = tickguard.FunctionPolicy(turn, rate_hz=30)
def make(): return Turner()
def quits(): raise SystemExit(3)
print("loaded")
if __name__ == "__main__":
    raise SystemExit("it was run as a script")
"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "nowhere")  # so that sys.path is put back
    (tmp_path / "my code").mkdir()
    (tmp_path / "my code" / "beside.py").write_text("PAN = 0.25")
    (tmp_path / "my code" / "broken.py").write_text("def (")
    (tmp_path / "my code" / "mine.py").write_text(SOURCE)
    return tmp_path / "my code" / "mine.py"


@pytest.mark.parametrize("name", ["policy", "Turner", "make"])
def test_an_object_a_class_and_a_function_that_makes_one(file, name):
    policy = load_policy(f"python:{file}:{name}", "so101")
    assert policy.predict(Observation(state=np.zeros((1, 6))))[0, 0] == 0.25


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("mine.py", "write python:file.py:NAME"),
        ("gone.py:policy", "gone.py: no such file"),
        ("broken.py:policy", r"SyntaxError.*broken.py, line 1"),
        ("mine.py:polcy", "did you mean 'policy'"),
        ("mine.py:turn", r"FunctionPolicy\(turn, rate_hz"),
        ("mine.py:PAN", "gives a float"),
        ("mine.py:Rateless", "has no rate_hz"),
        ("mine.py:quits", r"SystemExit\(3\) \(.*mine.py, line 22\)"),
    ],
)
def test_what_is_no_policy_is_refused_with_the_mend(file, spec, message):
    with pytest.raises(InputError, match=message):
        load_policy(f"python:{file.parent}/{spec}", "so101")


def test_run_drops_a_call_that_raises_and_keeps_its_json_clean(file, tmp_path):
    flags = ["--robot", "so101", "--sim", "--virtual-time", "--seconds", 1.5, "--out", "run"]
    policy = "python:my code/mine.py:policy"
    done = command("run", "--policy", policy, "--json", *flags, cwd=tmp_path)
    summary = json.loads(done.stdout)
    assert (summary["problems"], summary["answers_dropped"]["error"] > 0) == ([], True)
    assert "lost the cube') (my code/mine.py, line 7)" in done.stderr
    assert tickguard.open_run(tmp_path / "run").ticks().command[-1, 0] == pytest.approx(0.25, 0.01)


def test_a_file_in_the_daemons_settings_is_found_from_their_folder(file):
    for policy, found in (("mine.py", file), ("package.mine", "package.mine")):
        file.with_name("daemon.toml").write_text(f'policy = "python:{policy}:make"')
        assert read_settings(file.with_name("daemon.toml"), {}).policy == f"python:{found}:make"


def test_the_daemon_runs_it_and_a_swap_loads_an_edit(tmp_path, monkeypatch):
    def stands_at(position):
        return lambda status: all(
            abs(joint["command"] - position) < 1e-3 for joint in status["joints"].values()
        )

    source = "import tickguard; go = tickguard.FunctionPolicy(lambda _: [[{0}, {0}]] * 40, 20)"
    (tmp_path / "mine.py").write_text(source.format(0.3))
    with running(tmp_path, "--policy", f"python:{tmp_path}/mine.py:go") as daemon:
        daemon.client.arm()
        daemon.until(stands_at(0.3))
        (tmp_path / "mine.py").write_text(source.format(0.4))
        monkeypatch.chdir(tmp_path)
        daemon.client.swap("python:mine.py:go")
        daemon.until(stands_at(0.4))
