import contextlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.kit import profile_of
from tickguard.firmware_sim.arm.render import Renderer
from tickguard.protocol.errors import InputError

# A red ball on a 1 m arm, seen from 4 m above with x to the right and y up.
MODEL = """<mujoco><worldbody>
  <light pos="0 0 4"/><camera name="above" pos="0 0 4" fovy="90"/>
  <body><joint name="a"/><geom pos="1 0 0" size="0.2" rgba="1 0 0 1"/></body>
</worldbody></mujoco>"""


@pytest.fixture
def model(tmp_path):
    (tmp_path / "arm.xml").write_text(MODEL)
    return tmp_path / "arm.xml"


def test_a_pose_lands_where_a_pinhole_camera_puts_it_from_any_thread(model):
    profile = profile_of(1, {"unit": "deg", "min": -180, "max": 180})
    with contextlib.closing(Renderer(profile, "above", (120, 80), model)) as renderer:
        first = renderer.draw(np.array([0.0]))
        with ThreadPoolExecutor(1) as other:
            second = other.submit(renderer.draw, np.array([90.0])).result()
    assert first.shape == (80, 120, 3)
    # Half the height is 4 m at that distance, so 1 m is 10 pixels.
    for picture, row_and_column in ((first, [39.5, 69.5]), (second, [29.5, 59.5])):
        red = (picture[..., 0] > 60) & (picture[..., 2] < picture[..., 0] / 2)
        assert np.argwhere(red).mean(axis=0) == pytest.approx(row_and_column, abs=1)


def test_an_unknown_camera_is_refused_with_the_nearest(model):
    with pytest.raises(InputError, match="did you mean 'above'"):
        Renderer(profile_of(1), "abov", path=model)


def test_a_robot_without_geometry_cannot_be_drawn():
    with pytest.raises(InputError, match="no geometry"):
        Renderer(profile_of(1))
