"""The conditions that a simulated evaluation draws for each round, and how they act."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.app_processor.runtime.sources import MotionRequest
from tickguard.app_processor.runtime.workers import Answer, Worker
from tickguard.firmware_sim.arm.rig import World
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, suggest
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.kinematics import Chain
from tickguard.protocol.robot.profile import Profile

PAYLOAD_SHARE = 0.05  # of the links' mass: the heaviest that is drawn by default
# Of the tool's distance from the base: how far out posts stand, their radius, and their room.
POST_FIELD, POST_RADIUS, POST_ROOM = 1.5, 0.05, 0.4
POST_TRIES = 100

Ranges = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Condition:
    usual: tuple[float, float]
    most: float
    needs: str  # one of `acting` in `read_ranges`


CONDITIONS = {
    "payload_kg": Condition((0.0, PAYLOAD_SHARE), 1000, "an arm with masses, and no --ideal"),
    "friction": Condition((0.7, 1.3), 100, "an arm with masses, and no --ideal"),
    "latency_ms": Condition((0.0, 40.0), 60_000, ""),
    "light": Condition((0.6, 1.4), 10, "a simulated camera"),
    "obstacles": Condition((0, 1), 50, "a robot with geometry"),
}


def read_ranges(
    given: Mapping[str, object] | str, profile: Profile, weighs: bool, sees: bool
) -> Ranges:
    """The usual range of each condition that can act here, or the one `given`; `none` for none."""
    acts = dict(zip(CONDITIONS, (weighs, weighs, True, sees, profile.has_geometry), strict=True))
    if isinstance(given, str):
        if given.lower() != "none":
            raise InputError(f"--condition {given}: write NAME=LOW:HIGH, or none")
        return {}
    ranges = {name: each.usual for name, each in CONDITIONS.items() if acts[name]}
    if weighs:
        mass = sum(joint.mass or 0 for joint in profile.joints)
        ranges["payload_kg"] = 0.0, round(PAYLOAD_SHARE * mass, 3)
    for name, value in given.items():
        flag = f"--condition {name}"
        if (condition := CONDITIONS.get(name)) is None:
            raise InputError(f"{flag}: no such condition; {suggest(str(name), CONDITIONS)}")
        if not acts[name]:
            raise InputError(f"{flag}: it would not act; it needs {condition.needs}")
        try:
            low, high = np.broadcast_to(np.asarray(value, float), 2).tolist()
        except (TypeError, ValueError):
            raise InputError(f"{flag}: should be a number, or a range LOW:HIGH") from None
        if not 0 <= low <= high <= condition.most:
            raise InputError(f"{flag}: should be from low to high, within 0 to {condition.most:g}")
        if name == "obstacles" and (low % 1 or high % 1):
            raise InputError(f"{flag}: it is a count, so whole numbers")
        ranges[name] = low, high
    return ranges


@dataclass(frozen=True)
class Drawn:
    """One round's conditions. The governor and the policy are told of none of them."""

    values: dict[str, float] = field(default_factory=dict)
    posts: tuple[str, ...] = ()

    def scene(self, base: str | None) -> str | None:
        """As `firmware_sim.arm.scenes.add_scene` reads it."""
        light = [f"light@{self.values['light']}"] if "light" in self.values else []
        return "+".join(filter(None, [base, *self.posts, *light])) or None

    def alter(self, world: World, profile: Profile) -> World:
        payload = profile.contact.payload_kg + self.values.get("payload_kg", 0.0)
        friction = self.values.get("friction", 1.0)
        return replace(world, scene=self.scene(world.scene), payload=payload, friction=friction)

    def delay_policy(self, loop: HostLoop) -> None:
        if delay_ms := self.values.get("latency_ms"):
            make = loop.make_worker
            loop.make_worker = lambda warm: (
                make(warm) if warm is loop.override else _Delayed(make(warm), delay_ms)
            )


def draw(ranges: Ranges, envelope: Envelope, way: Floats, rng: np.random.Generator) -> Drawn:
    """Obstacles stand clear of the arm on its `way` to the start, [poses, joints]."""
    shares = dict(zip(CONDITIONS, rng.random(len(CONDITIONS)).tolist(), strict=True))
    values = {name: low + shares[name] * (high - low) for name, (low, high) in ranges.items()}
    posts: list[str] = []
    if "obstacles" in ranges:
        low, high = ranges["obstacles"]
        posts = _posts(int(low + shares["obstacles"] * (high + 1 - low)), envelope, way, rng)
        values["obstacles"] = len(posts)
    return Drawn({name: round(value, 4) for name, value in values.items()}, tuple(posts))


def _posts(count: int, envelope: Envelope, way: Floats, rng: np.random.Generator) -> list[str]:
    """Anywhere round the base, and as tall as the arm is at its start."""
    joints = Chain(envelope.profile).frames(way)[:, :, :3, 3]
    if (tools := [envelope.tool_pose(pose) for pose in way])[0] is not None:
        joints = np.concatenate([joints, np.array(tools)[None, :, :3, 3]])
    links = np.linspace(joints[:-1], joints[1:], 5).reshape(-1, 3) if len(joints) > 1 else joints[0]
    reach = max(math.hypot(*joints[-1, -1]), 0.1)
    places = rng.uniform(-1, 1, (POST_TRIES * count, 2)) * POST_FIELD * reach
    room = np.linalg.norm(places[:, None] - links[:, :2], axis=2).min(axis=1, initial=math.inf)
    radius = POST_RADIUS * reach
    height = max(links[:, 2].max(), 0) + radius
    free = places[room > POST_ROOM * reach][:count]
    return [f"post@{x:.4f},{y:.4f},{radius:.4f},{height:.4f}" for x, y in free]


class _Delayed(Worker):
    """Hands on each answer later."""

    def __init__(self, inner: Worker, delay_ms: float) -> None:
        self._inner, self._delay_ms = inner, delay_ms
        self._answer: Answer | None = None
        self._due = 0.0

    def ask(self, request: MotionRequest, now: float) -> None:
        self._inner.ask(request, now)

    def answer(self, now: float) -> Answer | None:
        if self._answer is None:
            self._answer, self._due = self._inner.answer(now), now + self._delay_ms
        if now < self._due:
            return None
        answer, self._answer = self._answer, None
        return answer

    def close(self) -> None:
        self._inner.close()

    def join(self) -> None:
        self._inner.join()
