import pytest

from tickguard.protocol.robot.profile import Profile


@pytest.fixture(scope="session")
def arm():
    """Makes a profile with joints of the given names."""

    def make(*names, unit="rad", reach=2):
        limits = {"min": -reach, "max": reach, "max_velocity": 2 * reach}
        limits |= {"max_acceleration": 30 * reach, "max_jerk": 3000 * reach}
        joints = [{"name": name, "unit": unit, **limits} for name in names]
        return Profile.model_validate({"name": "arm", "joint": joints})

    return make
