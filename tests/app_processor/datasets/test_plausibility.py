"""What replay and training both refuse, and what they let through."""

import re
import warnings

import numpy as np
import pytest

import tickguard
from tests.command import tickguard as command
from tickguard import InputError
from tickguard.app_processor.datasets import read_motion
from tickguard.app_processor.datasets.demonstrations import Selection, read_demonstrations
from tickguard.app_processor.training.from_files import read_examples
from tickguard.app_processor.training.recipe import Recipe
from tickguard.protocol.robot.profile import Profile

TIMES = np.arange(60) / 30
SO101 = tickguard.load_profile("so101")


def turntable(unit="rad", reach=3.2):
    limits = {"max_velocity": reach, "max_acceleration": 20 * reach, "max_jerk": 2000 * reach}
    joint = {"name": "a", "unit": unit, "min": -reach, "max": reach, **limits}
    return Profile.model_validate({"name": "arm", "joint": [joint]})


def save(path, values, header="a", times=TIMES):
    np.savetxt(path, np.column_stack([times, values]), delimiter=",", header=f"time,{header}")
    return path


def wrapped(angles, low=-np.pi):
    return (angles - low) % (2 * np.pi) + low


@pytest.fixture(params=["replay", "train"])
def read(request, tmp_path):
    def read(values, robot=None, units=None, **options):
        path, robot = save(tmp_path / "log.csv", values, **options), robot or turntable()
        if request.param == "replay":
            return read_motion(path, robot, units=units).positions
        return read_demonstrations([path], robot, Selection(units=units))[0].actions

    return read


WRONG = {
    "degrees": (15 * TIMES, {}, r"row 22, column 'a': 10 is far outside .*--units"),
    "one spike": (np.eye(60)[7] * -1e300, {}, r"row 9, .* far outside"),
    "another zero": (3.3 + TIMES, {}, "column 'a': always outside .* at 3.3 to 5.267"),
    "wrap": (wrapped(3 + TIMES), {}, r"row 7, .*2 pi.*3.133 to -3.117, .*unwrap"),
    "fast wrap": (wrapped(-12 * TIMES), {}, "row 10, .*2 pi"),
    "wrap in the last row": (wrapped(1.19 + TIMES), {}, "row 61, .*2 pi"),
    "flicker at pi": (wrapped(np.pi + 1e-3 * (-1) ** np.arange(60)), {}, "row 3, .*2 pi"),
    "wrap at 0": (wrapped(0.21 - TIMES, 0), {"robot": turntable(reach=1)}, "row 9, .*2 pi"),
    "wrap in degrees": (np.degrees(wrapped(3 + TIMES)), {"units": "deg"}, "row 7, .*2 pi"),
    "on a robot in degrees": (
        wrapped(3 + TIMES),
        {"units": "rad", "robot": turntable("deg", 180)},
        "2 pi",
    ),
    "wrap among lost rows": (
        wrapped(2.1 + TIMES + (TIMES > 1) / 2),
        {"times": TIMES + (TIMES > 1) / 2},
        "row 33, .*2 pi",
    ),
}
RIGHT = {
    "partly outside": 9 * np.sin(TIMES),
    "at a limit, but for rounding": np.full(60, 3.2001),
    "a step of nearly a turn": np.where(TIMES < 1, -3.1, 3.1),
    "chatter": 3 * (-1.0) ** np.arange(60),
    "noise": np.random.default_rng(0).uniform(-np.pi, np.pi, 60),
}


@pytest.mark.parametrize("case", WRONG)
def test_plainly_wrong_data_is_refused_with_its_cause(read, case):
    values, options, message = WRONG[case]
    with pytest.raises(InputError, match=message):
        read(values, **options)


@pytest.mark.parametrize("case", RIGHT)
def test_other_data_is_read_as_it_is(read, case):
    assert read(RIGHT[case])[:, 0] == pytest.approx(RIGHT[case])


def test_a_length_does_not_wrap(read):
    assert np.ptp(read(wrapped(3 + TIMES), turntable("mm"))) > 6


@pytest.mark.parametrize(
    ("prefix", "first", "last"), [("main_", 185, 40), ("main_", 80, 40), ("", 175, 125)]
)
def test_lerobots_old_zero_is_named_and_its_mend_works(read, prefix, first, last):
    values = np.zeros((60, 6))
    values[:, 1:3] = np.linspace(first, last, 60)[:, None] - [0, 10]
    options = {"robot": SO101, "units": "deg"}
    with pytest.raises(InputError, match=r"LeRobot's old zero.*90 - x"):
        read(values, header=",".join(prefix + name for name in SO101.names), **options)
    values[:, 1:3] = (values[:, 1:3] - 90) * [-1, 1]
    assert read(values, header=",".join(SO101.names), **options) == pytest.approx(
        np.radians(values)
    )


def test_a_refused_replay_exits_with_2_and_leaves_no_run(tmp_path):
    path = save(tmp_path / "log.csv", np.outer(30 * TIMES, np.ones(6)), ",".join(SO101.names))
    done = command("replay", path, "--robot", "so101", "--out", tmp_path / "run", status=2)
    assert re.fullmatch("error: .*--units\n", done.stderr)
    assert not (tmp_path / "run").exists()


def said_in_training(path, robot, **selection):
    with warnings.catch_warnings(record=True, action="always") as said:
        read_examples([path], robot, Recipe(), Selection(**selection))
    return "\n".join(str(each.message) for each in said)


@pytest.mark.parametrize(
    ("gap", "warned"), [(-0.2, True), (0.02, False), (0.4 * (TIMES > 0.5), False)]
)
def test_training_warns_of_an_offset_at_rest_but_not_of_lag_or_a_grasp(tmp_path, gap, warned):
    state, ahead = (2 * (TIMES + lead).clip(0.5, 1) for lead in (0, 0.1))
    path = save(tmp_path / "log.csv", np.column_stack([ahead + gap, state]), "a,q")
    said = said_in_training(path, turntable(), state_columns=["q"])
    assert ("at rest the actions of 'a' are 0.2 rad from its state" in said, bool(said)) == (
        warned,
        warned,
    )


def test_real_teleoperation_shows_no_offset(shared, arm):
    for name, robot in (
        ("so101_teleop/episodes.arrow", SO101),
        ("lerobot_v21_koch", arm(*SO101.names[:5])),
    ):
        assert "at rest" not in said_in_training(shared / "data" / name, robot, units="normalized")
