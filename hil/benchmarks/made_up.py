"""Inputs of any size for the benchmarks, made from formulas and fresh random numbers.

Each maker of a file or folder takes a path that is free and a size, and returns the input's path.
"""

from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from tickguard.app_processor.forecasting.tubes.mixture import Tubes
from tickguard.app_processor.importer.meshes import directions, hull
from tickguard.app_processor.record import RunWriter
from tickguard.app_processor.touch.teaching import Request, Teaching
from tickguard.app_processor.touch.touches import Touches
from tickguard.hil.benchmarks.usage import command
from tickguard.hil.touch import Person
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.envelope import LOWER, Envelope, load_profile
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.trace import row_words

CHUNK_TICKS = 60  # between two proposals, as in a run
ROWS, RATE_HZ = 20, 30  # of a proposal
LAG_S = 0.05  # of the measured arm
ROBOT = "panda"
EPISODE_ROWS = 300

random = np.random.default_rng()  # unseeded, so that nothing can be tuned to these inputs
RATES = random.uniform(0.5, 2, wire.MAX_JOINTS)  # of the sway, in rad/s


def sway(profile: Profile, times: Floats) -> Floats:
    """[times, joints]: each joint swings about its home, at a rate of its own."""
    home = profile.home
    room = np.minimum(home - profile.lower, profile.upper - home)
    return np.asarray(home + room / 20 * np.sin(times[:, None] * RATES[: len(home)]))


def run(folder: Path, seconds: int, robot: str | Path = ROBOT) -> Path:
    """Record a sway as a virtual-time run would, without the cost of simulating it."""
    envelope = Envelope(profile := load_profile(robot))
    writer = RunWriter(folder, profile, {"simulated": True}, background=False)
    writer.event(0, "start", "the first row is due")
    for second in range(seconds):
        ticks = np.arange(1000) + 1000 * second
        for tick in ticks[ticks % CHUNK_TICKS == 0].tolist():
            rows = sway(profile, np.arange(ROWS) / RATE_HZ + tick / 1000)
            writer.proposal(tick, tick, 1000 / RATE_HZ, rows, 20.0)
        words = np.zeros((len(ticks), row_words(len(profile.joints))), "<u4")
        words[:, wire.TICK] = words[:, wire.SENSED] = ticks
        words[:, wire.EVIDENCE] = ticks - ticks % CHUNK_TICKS
        words[:, wire.HEARD] = ticks // 15
        words[:, wire.ACTIVE] = words[:, wire.ADMITTED] = ticks // CHUNK_TICKS
        words[:, wire.ARMING] = words[:, wire.POWER] = 1
        words[:, wire.STATE] = np.where(ticks < 1000 * seconds - 1, wire.TRACK, wire.BRAKE)
        joints = words[:, wire.STATUS_WORDS :].reshape(len(ticks), -1, wire.JOINT_WORDS)
        counts = (sway(profile, ticks / 1000) - profile.lower) / envelope.count_size + LOWER
        exact = np.rint(counts * envelope.window)
        joints[..., wire.COMMAND], joints[..., wire.FRACTION] = np.divmod(exact, envelope.window)
        joints[..., wire.MEASURED] = envelope.to_counts(sway(profile, ticks / 1000 - LAG_S))
        writer.rows(words.tobytes())
    writer.finish({"ended_by": "time"})
    return folder


def cell(path: Path, spheres: int) -> Path:
    """The robot's profile, with that many spheres on a ring around it."""
    profile = load_profile(ROBOT).model_dump(mode="json", by_alias=True, exclude_none=True)
    for angle in random.uniform(0, 2 * np.pi, spheres).tolist():
        center = [1.1 * np.cos(angle).item(), 1.1 * np.sin(angle).item(), 0.4]
        profile["barrier"].append({"kind": "sphere", "center": center, "radius": 0.05})
    (path := path.with_suffix(".toml")).write_text(tomli_w.dumps(profile))
    return path


def run_in_cell(folder: Path, spheres: int) -> Path:
    return run(folder, 60, cell(folder, spheres))


def touches(path: Path, count: int) -> Path:
    teaching = Teaching(load_profile("so101"), "table")
    person = Person(teaching, 0)
    poses = np.array([person.touch(Request("anywhere")) for _ in range(count)])
    Touches(teaching.profile, path).keep(poses)
    return path


def mesh(path: Path, triangles: int) -> Path:
    """An egg, as an OBJ file."""
    corners = hull(directions(triangles // 2 + 2) * (0.01, 0.01, 0.015)).reshape(-1, 3)
    lines = [f"v {x} {y} {z}" for x, y, z in corners.tolist()]
    lines += [f"f {n} {n + 1} {n + 2}" for n in range(1, len(corners), 3)]
    (path := path.with_suffix(".obj")).write_text("\n".join(lines))
    return path


def urdf(path: Path, links: int) -> Path:
    """A chain of six joints, with that many more links fixed to it."""
    joints = (
        f'<joint name="j{n}" type="{"revolute" if n < 6 else "fixed"}"><child link="l{n + 1}"/>'
        f'<parent link="l{n if n < 6 else random.integers(1, n)}"/><origin xyz="0 0.001 0.01"/>'
        '<limit lower="-2" upper="2" velocity="2"/></joint>'
        for n in range(6 + links)
    )
    (path := path.with_suffix(".urdf")).write_text(f"<robot>{''.join(joints)}</robot>")
    return path


def log(path: Path, rows: int, rows_of_episode: int = 0, rate_hz: float = 1000) -> Path:
    """A CSV file of a sway, as one recording or in episodes."""
    profile, times = load_profile(ROBOT), np.arange(rows) / rate_hz
    columns = {"time": times} | dict(zip(profile.names, sway(profile, times).T, strict=True))
    if rows_of_episode:
        columns["episode"] = np.arange(rows) // rows_of_episode
    return _csv(path, columns)


def demonstrations(path: Path, episodes: int) -> Path:
    return log(path, episodes * EPISODE_ROWS, EPISODE_ROWS, RATE_HZ)


def latencies(path: Path, rows: int) -> Path:
    return _csv(path, {"cycle": np.arange(rows), "latency": random.lognormal(3, 0.5, rows)})


def _csv(path: Path, columns: dict[str, Any]) -> Path:
    table, path = np.column_stack([*columns.values()]), path.with_suffix(".csv")
    np.savetxt(path, table, "%.9g", ",", header=",".join(columns), comments="")
    return path


def dataset(path: Path, episodes: int) -> Path:
    """One table in LeRobot's layout, with episodes of a second."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    profile, rows = load_profile(ROBOT), np.arange(episodes * RATE_HZ)
    poses = sway(profile, rows % RATE_HZ / RATE_HZ)
    poses += random.normal(0, 1e-3, poses.shape)
    column = pa.FixedSizeListArray.from_arrays(poses.ravel(), poses.shape[1])
    columns = {"action": column, "observation.state": column, "episode_index": rows // RATE_HZ}
    columns["timestamp"] = rows % RATE_HZ / RATE_HZ
    pq.write_table(pa.table(columns), path := path.with_suffix(".parquet"))
    return path


def following(path: Path, seconds: int) -> Path:
    """One episode in LeRobot's layout, of an arm that trails a wide sway."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    profile, times = load_profile(ROBOT), np.arange(seconds * RATE_HZ) / RATE_HZ
    columns: dict[str, Any] = {"timestamp": times, "episode_index": [0] * len(times)}
    for name, lag_s in (("action", 0), ("observation.state", LAG_S)):
        columns[name] = (10 * sway(profile, times - lag_s) - 9 * profile.home).tolist()
    pq.write_table(pa.table(columns), path := path.with_suffix(".parquet"))
    return path


def taps(_: Path, episodes: int) -> list[dict[str, Floats]]:
    """A reference and a stream."""
    return [{tap: random.normal(size=(episodes, 16)) for tap in "abc"} for _ in range(2)]


def policy(folder: Path, weights: int) -> Path:
    """A policy's folder, with a network of one hidden layer that holds the arm nearly still."""
    import onnx

    joints = len(names := load_profile(ROBOT).names)
    hidden = weights // (joints * (1 + ROWS))
    model = onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["" : 18]> g (float[1,1,{joints}] state) => '
        f"(float[1,{ROWS},{joints}] out) {{ h = MatMul(state, first) a = Tanh(h) "
        "flat = MatMul(a, second) rows = Reshape(flat, shape) out = Add(rows, state) }"
    )
    first, second = (
        random.normal(0, 1e-4, shape).astype(np.float32)
        for shape in ((joints, hidden), (hidden, ROWS * joints))
    )
    constants = {"first": first, "second": second, "shape": np.array([1, ROWS, joints])}
    model.graph.initializer.extend(onnx.numpy_helper.from_array(v, k) for k, v in constants.items())
    folder.mkdir()
    onnx.save(model, folder / "model.onnx")
    manifest = {"kind": "direct", "model": "model.onnx", "horizon": ROWS, "rate_hz": RATE_HZ}
    (folder / "policy.toml").write_text(tomli_w.dumps(manifest | {"joints": names}))
    return folder


def shards(folder: Path, trials: int) -> Path:
    for shard in (1, 2):
        line = f"campaign --robot {ROBOT} --trials {trials} --shard {shard}/2 --jobs 1 --json"
        command(line + " --out {out}", out=folder / str(shard))
    return folder


def walks(_: Path, count: int) -> tuple[Floats, Floats]:
    """The histories and the futures of walkers."""
    paths = random.normal(0.3, 0.1, (count, 20, 2)).cumsum(axis=1)
    return paths[:, :8], paths[:, 8:]


def tubes(_: Path, count: int, axes: int = 2) -> Tubes:
    return Tubes(
        times=np.linspace(0.4, 4.8, 12),
        weights=random.dirichlet(np.ones(3), count),
        means=random.normal(size=(count, 3, 12, axes)),
        covariances=np.eye(axes) * random.uniform(0.1, 1, (count, 3, 12, 1, 1)),
        entropy=np.ones(count),
    )


def poses(_: Path, count: int) -> Floats:
    return sway(load_profile(ROBOT), random.uniform(0, 100, count))
