"""What `bench wide` measures. Every command and public function is in `CASES` or in `UNSIZED`.

To add one, give its name, the small size and its unit, the work, and a maker from `made_up` if it
needs an input. The large size is ten times the small.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import tickguard
from tickguard.hil.benchmarks import made_up
from tickguard.hil.benchmarks.made_up import ROBOT
from tickguard.protocol.arrays import Floats


class Job(NamedTuple):
    input: Any  # what the case's maker returned
    size: int
    out: Path  # a free name


class Case(NamedTuple):
    name: str
    """A command or a public name. After a comma, what sets this case apart from its others."""
    size: int
    unit: str
    work: str | Callable[[Job], object]
    """A function, or the command's arguments with `{input}`, `{size}` and `{out}`."""
    make: Callable[[Path, int], object] = lambda path, size: None


HOLD = tickguard.FunctionPolicy(lambda seen: np.tile(seen.state[-1], (20, 1)), rate_hz=30)


def _run(job: Job) -> None:
    tickguard.run(ROBOT, HOLD, seconds=job.size, out=job.out, virtual_time=True)


def _evaluate(path: Path, episodes: int) -> Path:
    hold = tickguard.FunctionPolicy(lambda seen: seen.state[-1], rate_hz=10)
    options: dict[str, Any] = {"seconds": 0.1, "spread": 0, "virtual_time": True}
    tickguard.evaluate(ROBOT, hold, episodes=episodes, success=bool, out=path, **options)
    return path


def _predict(job: Job) -> None:
    policy = tickguard.load_policy(job.input, ROBOT)
    for _ in range(20):
        policy.predict(tickguard.Observation(state=tickguard.load_profile(ROBOT).home[None]))


def _planner(**tuning: Any) -> "tickguard.Planner":
    return tickguard.Planner(ROBOT, tickguard.load_profile(ROBOT).home + 0.01, **tuning)


def _plan(job: Job) -> None:
    planner = _planner(rollouts=job.size)
    planner.predict(tickguard.Observation(state=planner.goal[None] - 0.01))


def _map(job: Job) -> None:
    """A wall 1.5 m ahead, in a frame of that many pixels, and as many points."""
    side = round(job.size**0.5)
    seen, lens = tickguard.ClearanceMap((0, 0, 1), (1, 1, 2)), np.diag([side / 2, side / 2, 1])
    lens[:2, 2] = side / 2
    seen.integrate(np.full((side, side), 1.5), lens, np.eye(4), 0.0)
    seen.clearance(points := np.random.default_rng(0).uniform(0, 2, (job.size, 3)), 0.0)
    seen.occupancy(points), seen.signed_distance(points), seen.age(points, 0.0), seen.cells(0.0)


def _forecaster(path: Path, count: int) -> tuple[Path, Floats]:
    """A folder, which all sizes share, and that many histories for it."""
    if not (folder := path.with_name("forecaster")).exists():
        tickguard.train_forecaster(*made_up.walks(path, 300), folder, step_s=0.4, steps=20)
    return folder, made_up.walks(path, count)[0]


def _forecast(job: Job) -> None:
    tickguard.Forecaster(job.input[0]).forecast(job.input[1])


def _train_forecaster(job: Job) -> None:
    tickguard.train_forecaster(job.input[0], job.input[1], job.out, step_s=0.4, steps=20)


ARM = f"--robot {ROBOT}"
VIRTUAL = "--virtual-time --out {out}"
LIMITS = "--max-acceleration 20 --max-jerk 2000"
RECOVERS = "'always(moving implies eventually[0,1](state == TRACK or time > 0))'"
RECORDED = "s of a run"

QUICK = (
    Case("tickguard.run", 1, "s", _run),
    Case(
        "tickguard.replay",
        2000,
        "episodes, to play one",
        lambda job: tickguard.replay(job.input, ROBOT, episode=7, out=job.out, virtual_time=True),
        made_up.dataset,
    ),
    Case(
        "tickguard.load_policy",
        1_000_000,
        "weights",
        lambda job: tickguard.load_policy(job.input, ROBOT),
        made_up.policy,
    ),
    Case("Policy.predict", 300_000, "weights", _predict, made_up.policy),
    Case(
        "tickguard.load_profile",
        3,
        "spheres",
        lambda job: tickguard.load_profile(job.input),
        made_up.cell,
    ),
    Case("profile show", 3, "spheres", "{input} --out {out}.html", made_up.cell),
    Case("profile copy", 3, "spheres", "{input} --out {out}.toml", made_up.cell),
    Case("profile from-urdf", 100, "links", f"{{input}} {LIMITS} --out {{out}}.toml", made_up.urdf),
    Case("profile join", 3, "spheres", "{input} so101 --at 0,2,0 --out {out}.toml", made_up.cell),
    Case("profile attach", 20_000, "triangles", "so101 {input} --out {out}.toml", made_up.mesh),
    Case("touch", 30, "touches", "--robot so101 --touches {input} --out {out}", made_up.touches),
    Case("campaign frames", 2000, "frames", "--count {size}"),
    Case("stats bound", 10**6, "trials", "--failures 30 --trials {size}"),
    Case("stats plan", 100, "failures", "--probability 1e-5 --failures {size}"),
    Case(
        "stats sequential",
        2000,
        "trials at most",
        "--bad 0.001 --good 0.0005 --max-trials {size} --plot {out}.html",
    ),
    Case(
        "stats tail",
        50_000,
        "rows",
        "{input} --column latency --plot {out}.html",
        made_up.latencies,
    ),
    Case("report", 30, RECORDED, "{input}", made_up.run),
    Case("export", 30, RECORDED, "{input} --csv {out}", made_up.run),
    Case("check", 30, RECORDED, "{input}", made_up.run),
    Case("check, of a formula", 30, RECORDED, f"{{input}} --spec {RECOVERS}", made_up.run),
    Case(
        "tickguard.open_run",
        30,
        RECORDED,
        lambda job: tickguard.open_run(job.input).summary,
        made_up.run,
    ),
    Case(
        "Run.episodes",
        30,
        RECORDED,
        lambda job: tickguard.open_run(job.input).episodes(),
        made_up.run,
    ),
    Case("tickguard.ClearanceMap", 200_000, "pixels and points", _map),
    Case("Run.ticks", 30, RECORDED, lambda job: tickguard.open_run(job.input).ticks(), made_up.run),
    Case(
        "monitor",
        30,
        RECORDED,
        "--reference {input} --stream {input} --episode-s 1 --false-alarm 1e-9",
        made_up.run,
    ),
    Case(
        "monitor, of a dataset",
        200,
        "episodes",
        "--reference {input} --stream {input} --false-alarm 1e-9",
        made_up.dataset,
    ),
    Case(
        "tickguard.monitor",
        200,
        "episodes",
        lambda job: tickguard.monitor(*job.input),
        made_up.taps,
    ),
    Case(
        "Tubes.levels",
        100,
        "forecasts",
        lambda job: job.input.levels(job.input.means[:, 0]),
        made_up.tubes,
    ),
    Case(
        "Tubes.take",
        1000,
        "forecasts",
        lambda job: job.input.take(np.arange(job.size)).widths,
        made_up.tubes,
    ),
    Case(
        "Tubes.obstacles",
        100,
        "forecasts",
        lambda job: job.input.obstacles(job.input.means[:, 0, 0], 0.1, seconds=0.4, deviations=1),
        lambda path, count: replace(made_up.tubes(path, count, axes=3), times=np.arange(1.0, 13)),
    ),
    Case("tickguard.Planner", 400, "rollouts", _plan),
    Case(
        "Planner.points", 20_000, "poses", lambda job: _planner().points(job.input), made_up.poses
    ),
)
SLOW = (  # `--quick` has no time for these
    Case("demo", 1, "s", f"--seconds {{size}} {VIRTUAL}"),
    Case("run", 1, "s", f"--robot so101 --policy demo --sim --seconds {{size}} {VIRTUAL}"),
    Case("replay", 1000, "rows at 1 kHz", f"{{input}} {ARM} {VIRTUAL}", made_up.log),
    Case(
        "train", 50, "episodes", f"{{input}} {ARM} --steps 20 --out {{out}}", made_up.demonstrations
    ),
    Case(
        "calibrate-hold",
        10,
        "episodes",
        f"{{input}} {ARM} --policy python:{__name__}:HOLD --out {{out}}",
        made_up.demonstrations,
    ),
    Case(
        "tickguard.calibrate_hold",
        10,
        "episodes",
        lambda job: tickguard.calibrate_hold(ROBOT, HOLD, job.input, out=job.out),
        made_up.demonstrations,
    ),
    Case("tune", 60, "s of data", f"{{input}} {ARM} --out {{out}}.toml", made_up.following),
    Case("budget", 300_000, "weights", f"{ARM} --policy {{input}} --calls 30", made_up.policy),
    Case("audit", 30_000, "weights", f"{{input}} {ARM}", made_up.policy),
    Case(
        "eval",
        2,
        "episodes",
        f"--robot so101 --policy demo --sim --scene pillar --episodes {{size}} {VIRTUAL}",
    ),
    Case("tickguard.evaluate", 3, "episodes", lambda job: _evaluate(job.out, job.size)),
    Case(
        "tickguard.open_evaluation",
        3,
        "episodes",
        lambda job: tickguard.open_evaluation(job.input).summary,
        _evaluate,
    ),
    Case(
        "Evaluation.write_report",
        3,
        "episodes",
        lambda job: tickguard.open_evaluation(job.input).write_report(),
        _evaluate,
    ),
    Case("campaign", 4, "trials", f"{ARM} --trials {{size}} --jobs 1 --out {{out}}"),
    Case("campaign merge", 4, "trials", "{input}/1 {input}/2 --out {out}", made_up.shards),
    Case("report, among spheres", 3, "spheres", "{input}", made_up.run_in_cell),
    Case(
        "Run.export_csv",
        30,
        RECORDED,
        lambda job: tickguard.open_run(job.input).export_csv(job.out),
        made_up.run,
    ),
    Case(
        "Run.export_lerobot",
        30,
        RECORDED,
        lambda job: tickguard.open_run(job.input).export_lerobot(job.out),
        made_up.run,
    ),
    Case(
        "Run.write_report",
        30,
        RECORDED,
        lambda job: tickguard.open_run(job.input).write_report(),
        made_up.run,
    ),
    Case("tickguard.train_forecaster", 300, "examples", _train_forecaster, made_up.walks),
    Case("Forecaster.forecast", 100, "contexts", _forecast, _forecaster),
)
CASES = QUICK + SLOW

UNSIZED = {
    "It is one message to a daemon.": (
        "status; view; arm; stop; disarm; acknowledge; swap; task; mark; tickguard.Client; "
        "Client.status; Client.arm; Client.stop; Client.disarm; Client.acknowledge; Client.swap; "
        "Client.set_task; Client.mark; Client.request; take-over; hand-back; Client.take_over; "
        "Client.hand_back; Client.set_obstacles"
    ),
    "It lasts until it is told to end. See `bench soak` and `bench jitter`.": "daemon; governor",
    "The arm's speed sets how long it takes.": (
        "home; park; locate; tickguard.locate; reset; Client.reset"
    ),
    "It is a step of a live loop, whose record is written as that of `run` is.": (
        "teleop; tickguard.Arm; Arm.get_observation; Arm.send_action; Arm.sleep; Arm.pace; "
        "Arm.move_to; Arm.stop; Arm.resume; Arm.close; tickguard.ArmEnv; ArmEnv.reset; "
        "ArmEnv.step; ArmEnv.close; Arm.mark; Arm.set_obstacles"
    ),
    "It is the decoding that `train` and `export` do.": "Episode.frames",
    "It is measured with `tickguard.ClearanceMap`.": (
        "ClearanceMap.integrate; ClearanceMap.clearance; ClearanceMap.occupancy; "
        "ClearanceMap.signed_distance; ClearanceMap.age; ClearanceMap.cells"
    ),
    "It asks each device a few questions.": "doctor; cameras",
    "A board's memory caps its input, and the board or its compiler sets the pace.": (
        "firmware build; firmware deploy; firmware selftest; firmware history; firmware emulator"
    ),
    "It is a short formula, or a fixed text.": (
        "stats link; stats deadline; systemd-unit; Obstacle.distance"
    ),
    "It needs LeRobot, and a checkpoint has the size of its architecture.": "import",
    "It is this measurement.": "bench",
    "It only holds what it is given.": (
        "tickguard.FunctionPolicy; tickguard.Observation; tickguard.Frame; tickguard.Tubes; "
        "tickguard.TickguardError; tickguard.InputError; tickguard.Obstacle"
    ),
    "It is what another case returns or loads.": (
        "tickguard.Evaluation; "
        "tickguard.Run; tickguard.Ticks; tickguard.Profile; tickguard.Forecaster; tickguard.Episode"
    ),
    "The user writes it.": (
        "tickguard.Policy; Policy.reset; Policy.check_start; Policy.close; tickguard.Camera; "
        "Camera.read; tickguard.PythonDrive; PythonDrive.read; PythonDrive.write; "
        "PythonDrive.torque; PythonDrive.alarm; PythonDrive.held_goals; PythonDrive.close; "
        "PythonDrive.load_shares; PythonDrive.temperatures_celsius"
    ),
}
"""By the reason why they have no size, the names that are not measured."""
