import pytest

from tickguard.protocol.robot.profile import Profile


@pytest.fixture(scope="session")
def arm():
    """Makes a profile with joints of the given names."""

    def make(*names, unit="rad"):
        limits = {"min": -2, "max": 2, "max_velocity": 4, "max_acceleration": 60, "max_jerk": 6000}
        joints = [{"name": name, "unit": unit, **limits} for name in names]
        return Profile.model_validate({"name": "arm", "joint": joints})

    return make
