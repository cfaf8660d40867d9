import math

import pytest

from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Joint
from tickguard.protocol.robot.units import conversion


def joint(unit, low=-1.0, high=3.0, **keys):
    rates = {"max_velocity": 1, "max_acceleration": 10, "max_jerk": 100}
    return Joint(**{"name": "elbow", "unit": unit, "min": low, "max": high} | rates | keys)


@pytest.mark.parametrize(
    ("value", "unit", "target", "expected"),
    [
        (180, "deg", joint("rad"), math.pi),
        (180, " DEG ", joint("rad"), math.pi),
        (math.pi / 2, "rad", joint("deg"), 90),
        (250, "mm", joint("m"), 0.25),
        (0.25, "m", joint("mm"), 250),
        (42, "normalized", joint("normalized", 0, 50), 42),
        (-100, "normalized", joint("rad"), -1),
        (0, "normalized", joint("rad"), 1),
        (100, "normalized", joint("rad"), 3),
        (0, "normalized", joint("rad", gripper=True), -1),
        (100, "normalized", joint("rad", gripper=True), 3),
        (0, "normalized", joint("rad", name="gripper"), -1),
    ],
)
def test_a_declared_unit_becomes_the_joints_own(value, unit, target, expected):
    scale, offset = conversion(unit, target)
    assert value * scale + offset == pytest.approx(expected)


@pytest.mark.parametrize(("unit", "own"), [("m", "rad"), ("deg", "mm"), ("rad", "normalized")])
def test_units_of_another_kind_are_refused(unit, own):
    with pytest.raises(InputError, match=f"joint 'elbow' is in {own}, which {unit} cannot become"):
        conversion(unit, joint(own))


def test_an_unknown_unit_gets_the_nearest_one():
    with pytest.raises(InputError, match="unknown unit 'degs'; did you mean 'deg'"):
        conversion("degs", joint("rad"))
