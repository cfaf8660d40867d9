"""Seeded episodes of the box task through the map and the governor, and without a camera.

The arm is the realistic one. MuJoCo measures from its shapes to the box, at its measured poses.
"""

import os
from collections import Counter
from functools import cache, partial
from typing import Any, NamedTuple

import mujoco
import numpy as np

from tickguard.app_processor.cameras import Cameras
from tickguard.app_processor.cameras.spec import parse_source
from tickguard.app_processor.mapping.mapper import MapBuilder, Mapper
from tickguard.app_processor.mapping.watch import with_slots
from tickguard.app_processor.policies import FunctionPolicy
from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.app_processor.runtime.sources import PolicySource
from tickguard.firmware_sim.arm.dynamics import build_realistic
from tickguard.firmware_sim.arm.rig import World
from tickguard.hil import box
from tickguard.hil.benchmarks.result import Result
from tickguard.hil.depth import SimulatedDepth
from tickguard.hil.faults.cameras import spoil
from tickguard.hil.parallel import map_in_children
from tickguard.hil.virtual import simulate
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.barriers import Barrier
from tickguard.protocol.robot.envelope import Envelope, load_profile

EPISODES, QUICK_EPISODES, BLIND_EPISODES = 1000, 12, 100
SECONDS, LATENCY_MS = 8.0, 60.0
CAMERAS = tuple(f"sim-depth:{name},size=96x72,fps=10" for name in ("top", "top", "front"))
FAULTS = ("none", "freeze", "none", "unplug", "none", "lag")
SIZES = ((0.08, 0.08, 0.14), (0.06, 0.12, 0.08), (0.05, 0.05, 0.22))
STRIDE = 10  # ticks between judged poses, in which the tool covers about 3 mm
MOVING = 0.05  # rad/s
FAR, FASTEST = 0.2, 0.003  # m, and m a tick: to which gaps are measured, and how fast they close
EPISODE_S = 600.0


class Ending(NamedTuple):
    fault: str
    gap: float  # m: the least while the arm moved
    touched: bool  # moving or not
    seconds: float | None  # until it arrived


def measure(quick: bool) -> Result:
    count = QUICK_EPISODES if quick else EPISODES
    jobs = min(os.cpu_count() or 1, 8)
    items = [(seed, True) for seed in range(count)]
    items += [(seed, False) for seed in range(min(count, BLIND_EPISODES))]
    endings = list(map_in_children(Episodes, (), "play", items, jobs, EPISODE_S))
    ours, blind = score(endings[:count]), score(endings[count:])
    faults = {kind: score([e for e in endings[:count] if e.fault == kind]) for kind in FAULTS}
    return Result(
        ours=100 * ours["contacts_moving"] / ours["episodes"],
        peer=100 * blind["contacts_moving"] / blind["episodes"],
        unit="% of episodes in which the moving arm touches the box",
        peer_name="without a camera",
        details=ours | {"by_fault": faults, "without_a_camera": blind},
    )


def score(endings: list[Ending]) -> dict[str, Any]:
    times = [each.seconds for each in endings if each.seconds is not None]
    counts = Counter[str]()
    for each in endings:
        counts.update(contacts_moving=each.gap <= 0, contacts_at_rest=each.touched and each.gap > 0)
    return {
        "episodes": len(endings),
        **{key: int(count) for key, count in counts.items()},
        "finished": len(times),
        "least_gap_mm": 1000 * min(each.gap for each in endings),
        "median_s": float(np.median(times)) if times else None,
    }


class Episodes:
    def __init__(self) -> None:
        self.envelope = Envelope(profile := with_slots(load_profile(box.ROBOT)))
        self._camera = cache(lambda source: SimulatedDepth(parse_source(source), profile))
        self._judge = cache(partial(Judge, self.envelope))

    def play(self, episode: tuple[int, bool]) -> Ending:
        """A seed, and whether there is a camera."""
        (seed, sees), envelope = episode, self.envelope
        random, fault = np.random.default_rng(seed), FAULTS[seed % len(FAULTS)]
        start, goal = random.permutation(box.ENDS) + random.uniform(-0.1, 0.1, box.ENDS.shape)
        # Its bearing, distance and speed, and when it arrives and leaves. The arm is there at 1 s.
        drawn = random.uniform((-0.3, 0.17, 0.15, -0.5, 1.2), (0.3, 0.23, 0.5, 1.0, 1.7)).tolist()
        visit = box.Visit(SIZES[random.integers(len(SIZES))], *drawn)
        rows = 1 if random.random() < 0.1 else box.ROWS
        struck, lasts, lag = random.uniform((-0.1, 0.3, 0.05), (0.8, 1.0, 0.6))
        feed = self._camera(CAMERAS[random.integers(len(CAMERAS))])
        feed.restart(seed)
        cameras, active = Cameras({"desk": feed}), dict[str, float]()
        spoil(cameras, active)
        arrivals: list[float] = []

        def watch(loop: HostLoop) -> None:
            if sees and not loop.obstacles.fed:
                # By the governor's clock, since the box moves before the start is known.
                feed.props = lambda seconds: visit.at(seconds + (loop.start_tick or 0) / 1000)
                MapBuilder(envelope, cameras, Mapper(loop).poll).start(loop)
            if loop.start_tick is not None and not arrivals:
                seconds = (loop.state.tick - loop.start_tick) / 1000
                active.clear()
                active.update({fault: lag} if 0 <= seconds - struck < lasts else {})
                if np.abs(loop.pose - goal).max() < box.THERE:
                    arrivals.append(seconds)
                    loop.interrupt()

        policy = FunctionPolicy(partial(box.head_for, goal, rows), box.RATE_HZ)
        source = PolicySource(policy, envelope)
        timing: dict[str, Any] = {"seconds": SECONDS, "latency_ms": LATENCY_MS * (rows > 1)}
        run = simulate(envelope, source, start=start, seed=seed, watch=watch, **timing)
        times = run.trace.ticks / 1000
        gap, touched = self._judge(visit.size).gaps(visit, times, run.trace.measured)
        return Ending(fault, gap, touched, arrivals[0] if arrivals else None)


class Judge:
    def __init__(self, envelope: Envelope, size: tuple[float, float, float]) -> None:
        block = Barrier(kind="block", center=(0, 0, 1), size=size)
        profile = envelope.profile.model_copy(update={"barriers": ()})
        world = World(start=tuple(profile.home), obstacles=(block,))
        self._rig, _ = build_realistic(profile, world)
        self._model = model = self._rig.model
        self._data = mujoco.MjData(model)
        self._box = int(np.argmax(model.geom_pos[:, 2]))
        self._rest = model.geom_quat[self._box].copy()
        model.geom_sameframe[self._box] = 0
        self._pairs = list(zip(model.pair_geom1, model.pair_geom2, model.pair_margin, strict=True))

    def gaps(self, visit: box.Visit, times: Floats, poses: Floats) -> tuple[float, bool]:
        """The least while the arm moves, and whether the two ever touch."""
        model, data, rig = self._model, self._data, self._rig
        turn = np.array([np.cos(visit.bearing / 2), 0, 0, np.sin(visit.bearing / 2)])
        mujoco.mju_mulQuat(model.geom_quat[self._box], turn, self._rest)
        least, touched, row = FAR, False, STRIDE
        while row < len(poses) - STRIDE:
            model.geom_pos[self._box] = visit.at(times[row])[0].center
            data.qpos[rig.addresses] = poses[row] * rig.scale + rig.offset
            mujoco.mj_kinematics(model, data)
            gap = min(
                mujoco.mj_geomDistance(model, data, one, other, 1.0, None) - rounding
                for one, other, rounding in self._pairs
            )
            speed = np.abs(poses[row + STRIDE] - poses[row - STRIDE]).max() * 500 / STRIDE
            least, touched = min(least, gap) if speed > MOVING else least, touched or gap <= 0
            row += max(STRIDE, int((gap - least) / FASTEST))
        return float(least), bool(touched)
