"""The realistic arm's MuJoCo model: its masses, servos, end stops and contacts."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import mujoco
import numpy as np

from tickguard.firmware_sim.arm import model as models
from tickguard.firmware_sim.arm.capsules import HIDDEN, add_shapes
from tickguard.firmware_sim.arm.scenes import add_scene
from tickguard.firmware_sim.arm.servo_models import SERVOS, ServoModel
from tickguard.firmware_sim.arm.solids import SOLIMP, SOLREF, add_contacts, add_solids
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Joint, Profile

if TYPE_CHECKING:
    from tickguard.firmware_sim.arm.rig import World

TOOL = "tickguard tool"  # the name of its site
PAYLOAD_RADIUS = 0.02  # m, for its inertia alone
STICKING = 0.9999  # the impedance of friction; at MuJoCo's default a joint at rest creeps
GYRATION = 0.03  # m: the radius of gyration of a link whose inertia is not given

# A joint that names no servo has a stiff one, as industrial arms do.
STIFF_RAD, STIFF_M = 0.025, 0.002  # the error of its greatest effort, by default
STIFF_ROTOR_S = 0.01  # its armature is its stiffness times the square of this
STIFF_FRICTION = 0.005  # of its greatest effort
STIFF_DAMPING = 0.7  # of the critical one


@dataclass(frozen=True)
class Actuator:
    """A joint's drive, in the model's units."""

    effort: float  # at a load of 1
    stiffness: float
    servo: ServoModel | None = None
    damping: float | None = None  # of a stiff servo


def build_realistic(profile: Profile, world: "World") -> tuple[models.RobotModel, list[Actuator]]:
    source = str(world.model or profile.name)
    with models.loading(source):
        spec = models.read_spec(profile, world.model)
        if world.model is None:
            for joint in profile.joints:
                _add_mass(spec.joint(joint.name).parent, joint)
        robot = models.add_servos(profile, spec, source)
        declared = profile.contact.payload_kg
        _add_tool(spec, profile, declared if world.payload is None else world.payload)
        _add_surroundings(spec, profile, world)
        bare, robot = robot.model, replace(robot, model=models.compile_spec(spec))
    model = robot.model
    actuators = [_fit_servo(robot, bare, *each, world) for each in enumerate(profile.joints)]
    if world.model is None:
        for index, joint in enumerate(profile.joints):
            if not joint.continuous:
                _add_end_stops(robot, index, joint, world.start[index])
    model.actuator_forcelimited[robot.servos] = True
    mujoco.mj_setConst(model, mujoco.MjData(model))
    return robot, actuators


def _add_mass(body: Any, joint: Joint) -> None:
    """A link without one weighs what its capsules would in water."""
    if joint.mass:
        body.explicitinertial, body.mass, body.ipos = True, joint.mass, joint.center_of_mass
        body.fullinertia = joint.inertia or (*[joint.mass * GYRATION**2] * 3, 0, 0, 0)


def _add_tool(spec: Any, profile: Profile, payload: float) -> None:
    """At the profile's tool, or else at its last joint."""
    point = next((point for point in profile.points if point.name == profile.tool), None)
    link = spec.joint(point.joint if point else profile.names[-1])
    body = link.parent.add_body(pos=link.pos + (point.offset if point else 0))
    body.add_site(name=TOOL, group=3)
    if not 0 <= payload < math.inf:
        raise InputError(f"a payload of {payload:g} kg: it must be 0 or more")
    body.add_geom(size=(PAYLOAD_RADIUS, 0, 0), mass=payload, **HIDDEN)


def _add_surroundings(spec: Any, profile: Profile, world: "World") -> None:
    moving = [geom for geom in spec.geoms if _moves(geom.parent)]
    parts = [geom for geom in moving if geom.contype or geom.conaffinity]
    if world.model is None and profile.shapes:
        parts = add_shapes(spec, profile)
    before = len(spec.worldbody.geoms)
    if world.scene is not None:
        add_scene(spec, world.scene)
    solids = [geom for geom in spec.worldbody.geoms[before:] if geom.contype]
    for geom in solids + moving * (world.model is None):  # only pairs make them touch
        geom.contype = geom.conaffinity = 0
    add_contacts(spec, parts, solids + add_solids(spec, (*profile.barriers, *world.obstacles)))


def _moves(body: Any) -> bool:
    return body is not None and (bool(body.joints) or _moves(body.parent))


def _fit_servo(
    robot: models.RobotModel, bare: Any, index: int, joint: Joint, world: "World"
) -> Actuator:
    """The model's own actuator, or else the servo that the profile names, or else a stiff one."""
    model, servo, found = robot.model, robot.servos[index], robot.model.joint(joint.name)
    dof, own = found.dofadr[0], not robot.added[index]
    if not own:
        model.dof_solref[dof], model.dof_solimp[dof, :2] = SOLREF, STICKING
    if joint.servo and not own:
        named = SERVOS[joint.servo]
        named = replace(
            named,
            gain=named.gain / world.droop,
            load_friction=named.load_friction * world.friction,
            friction=named.friction * world.friction,
            backlash=named.backlash if world.backlash is None else world.backlash,
        )
        model.dof_armature[dof], model.dof_frictionloss[dof] = named.armature, named.friction
        models.set_gains(model, servo, named.stall_torque * named.gain)
        return Actuator(named.stall_torque, named.stall_torque * named.gain, named)
    slides = found.type[0] == mujoco.mjtJoint.mjJNT_SLIDE
    limits = [joint.max_effort, bare.jnt_actfrcrange[found.id, 1]]
    limits.append(bare.actuator_forcerange[servo, 1] if own else 0)
    # Without a limit it can lift the whole arm at full stretch, and accelerate it.
    pull = 9.81 / (1 if slides else bare.stat.extent) + joint.max_acceleration * robot.scale[index]
    ample = 2 * models.swung_inertia(model, joint.name) * pull
    effort = float(min(filter(None, limits), default=ample))
    if own:
        model.dof_frictionloss[dof] *= world.friction
        return Actuator(effort, model.actuator_gainprm[servo, 0])
    stiffness = joint.stiffness or effort / (STIFF_M if slides else STIFF_RAD)
    rotor = max(stiffness * STIFF_ROTOR_S**2 - model.dof_armature[dof], 0)
    model.dof_armature[dof] += rotor
    friction = model.dof_frictionloss[dof] or STIFF_FRICTION * effort
    model.dof_frictionloss[dof] = friction * world.friction
    stiffness /= world.droop
    damping = 2 * STIFF_DAMPING * math.sqrt(stiffness * (model.dof_M0[dof] + rotor))
    models.set_gains(model, servo, stiffness, damping)
    return Actuator(effort, stiffness, damping=damping)


def _add_end_stops(robot: models.RobotModel, index: int, joint: Joint, start: float) -> None:
    """They are at the ends of its range, or as far beyond as it starts."""
    ends = joint.min, joint.max, *(joint.travel or ()), start
    stops = np.array([min(ends), max(ends)])
    found = robot.model.joint(joint.name)
    found.range, found.limited = stops * robot.scale[index] + robot.offset[index], True
    robot.model.jnt_solref[found.id], robot.model.jnt_solimp[found.id] = SOLREF, SOLIMP
