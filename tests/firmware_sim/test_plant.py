import subprocess
import sys

import numpy as np
import pytest

from tests.firmware_sim.units import make_plant, run
from tickguard.firmware_sim.arm.plant import TOP_SPEED
from tickguard.protocol import wire
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import load_profile


def without_geometry(profile):
    joints = tuple(joint.model_copy(update={"origin": None}) for joint in profile.joints)
    return profile.model_copy(update={"joints": joints})


@pytest.fixture(params=["so101", "panda", "arm8", "servos"])
def profile(request):
    if request.param == "servos":
        return without_geometry(load_profile("so101"))
    return load_profile(request.param)


def limits(profile, key):
    return np.array([getattr(joint, key) for joint in profile.joints])


@pytest.mark.parametrize("powered", [False, True])
def test_it_stands_still_unpowered_and_holding(profile, powered):
    start = profile.home + 0.2 * (profile.upper - profile.home)
    command = start if powered else profile.lower
    plant = make_plant(profile, start)
    nearest = plant.envelope.to_units(plant.envelope.to_counts(start))
    assert (run(plant, [command] * 1000, powered) == nearest).all()


def test_it_keeps_up_with_full_acceleration_and_velocity(profile):
    speed, acceleration = limits(profile, "max_velocity"), limits(profile, "max_acceleration")
    rng = np.random.default_rng(0)
    velocity, commands = 0 * speed, [profile.home]
    for sign in np.repeat(rng.choice([-1, 1], (20, len(speed))), 150, axis=0):
        inward = 1.0 * (commands[-1] < profile.lower) - (commands[-1] > profile.upper)
        push = np.where(inward, inward, sign) * acceleration
        velocity = np.clip(velocity + push * 1e-3, -speed, speed)
        commands.append(commands[-1] + velocity * 1e-3)
    errors = abs(run(make_plant(profile, profile.home), commands) - commands)
    assert (errors < 0.01 * limits(profile, "max_following_error")).all()


def test_a_jam_holds_the_joints_and_they_catch_up_without_a_jump(profile):
    plant = make_plant(profile, profile.home)
    speed = limits(profile, "max_velocity") * 1e-3
    ramp = profile.home + speed * np.arange(150)[:, None]
    stuck = run(plant, ramp[:20])[-1]
    plant.jammed = True
    assert (run(plant, ramp[20:]) == stuck).all()
    plant.jammed = False
    freed = run(plant, [ramp[-1]] * 300)
    assert (abs(np.diff([stuck, *freed], axis=0)) < 1.5 * TOP_SPEED * speed).all()
    assert freed[-1] == pytest.approx(ramp[-1], abs=1e-6)


def test_it_coasts_to_rest_when_the_power_goes_in_mid_motion(profile):
    plant = make_plant(profile, profile.home)
    speed = limits(profile, "max_velocity") * 1e-3
    ramp = profile.home + speed * np.arange(300)[:, None]
    last = run(plant, ramp[:50])[-1]
    assert (abs(run(plant, ramp[50:], powered=False) - last) < 3 * speed).all()


def test_it_may_start_outside_the_range(profile):
    start = profile.upper * 1.1 + 0.01
    assert run(make_plant(profile, start), [start] * 100)[-1] == pytest.approx(start)


@pytest.mark.parametrize(("angle", "count"), [(-50.0, 0), (50.0, wire.MAX_POSITION)])
def test_a_joint_thrown_far_out_measures_what_the_wire_can_carry(angle, count):
    so101 = load_profile("so101")
    plant = make_plant(so101, so101.home)
    plant.data.qpos[0] = angle
    plant.step(plant.measured, True)
    assert plant.measured[0] == count


def test_servos_without_geometry_leave_mujoco_unloaded():
    script = f"""
import sys
from tickguard.firmware_sim.arm.rig import Rig, World
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.profile import Profile
profile = Profile.model_validate_json({without_geometry(load_profile("so101")).to_json()!r})
rig = Rig(Envelope(profile), World(start=tuple(profile.home)))
rig.advance(rig.measure(), 1, 1)
print("mujoco" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


@pytest.mark.parametrize("start", [np.zeros(5), np.full(6, np.nan)])
def test_a_bad_start_is_refused(start):
    with pytest.raises(InputError, match="the start must be 6 finite numbers"):
        make_plant(load_profile("so101"), start)


def test_a_scene_needs_a_known_name_and_geometry():
    so101 = load_profile("so101")
    with pytest.raises(InputError, match="unknown scene 'pilar'; did you mean 'pillar'"):
        make_plant(so101, so101.home, scene="pilar")
    with pytest.raises(InputError, match="the scene 'pillar' needs geometry"):
        make_plant(without_geometry(so101), so101.home, scene="pillar")


@pytest.mark.parametrize(("lift", "touches"), [(0.0, True), (-0.5, False)])
def test_contacts_with_the_pillar_are_counted(lift, touches):
    so101 = load_profile("so101")
    start = so101.home + np.array([0, lift, 0, 0, 0, 0])
    plant = make_plant(so101, start, scene="pillar")
    run(plant, start - np.outer(np.linspace(0, 0.7, 700), [1, 0, 0, 0, 0, 0]))
    assert (plant.pillar_contacts > 0) == touches
    assert np.isfinite(plant.data.qpos).all()
