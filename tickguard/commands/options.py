"""Flags that several commands share."""

from collections.abc import Callable, Mapping
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Context, Option

from tickguard.commands.output import reserve_stdout
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.drive_kinds import KINDS as DRIVE_KINDS

if TYPE_CHECKING:
    from tickguard.app_processor.datasets.demonstrations import Selection

SIMULATION = "Simulation and faults"
POLICY = "The policy"
ARM = "A real arm"
LEADER = "The leader"
READING = "The data"

ROBOTS = "so101, so101_pair, panda, ur5e, xarm7 or arm8"
Robot = Annotated[
    str, Option("--robot", metavar="ROBOT", help=f"A profile's TOML file, or {ROBOTS}.")
]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="A run's folder.")]
Out = Annotated[
    Path | None, Option(metavar="RUN", help="A new folder for the run. Default: one under runs/.")
]
Sim = Annotated[bool, Option("--sim", help="Simulate the arm.")]
Port = Annotated[
    str | None, Option(metavar="URL", help="A governor's serial port, or socket://HOST:PORT.")
]
Plant = Annotated[
    str | None,
    Option(metavar="URL", help="With --port: a board's second line, to an arm simulated here."),
]
Drives = Annotated[
    list[str] | None,
    Option(
        "--drive",
        metavar="KIND:PORT",
        help=" or ".join(f"{name}:{kind.port}" for name, kind in DRIVE_KINDS.items())
        + ", one for each of the profile's drives; or `profile`, for all of them as it has them.",
        rich_help_panel=ARM,
    ),
]
Calibrations = Annotated[
    list[Path] | None,
    Option(
        "--calibration",
        metavar="FILE",
        help="LeRobot's calibration, one for each servo bus.",
        rich_help_panel=ARM,
    ),
]
DryRun = Annotated[
    bool, Option("--dry-run", help="Read the arm, and write nothing to it.", rich_help_panel=ARM)
]
Speed = Annotated[
    float, Option(help="A share of full speed, 0.25 for a first run.", rich_help_panel=ARM)
]
Yes = Annotated[bool, Option("--yes", help="Do not wait for Enter.", rich_help_panel=ARM)]
Acknowledge = Annotated[
    bool,
    Option("--acknowledge", help="Clear a latched fault first.", rich_help_panel=ARM),
]
Socket = Annotated[
    Path | None,
    Option(help="The daemon's control socket. Default: $TICKGUARD_SOCKET, or this user's own."),
]
Config = Annotated[
    Path | None, Option(metavar="FILE", help="The daemon's settings, as TOML. A flag overrides it.")
]
Json = Annotated[
    bool, Option("--json", callback=reserve_stdout, help="Print one JSON object and nothing else.")
]
HostFilter = Annotated[
    bool,
    Option(help="Fit chunks to limits and barriers here. The governor does so either way."),
]
AtBarrier = Annotated[
    str, Option(metavar="slide|brake", help="Slide along a barrier, or brake along the path.")
]
Policy = Annotated[
    str,
    Option(
        "--policy",
        metavar="POLICY",
        help="A policy's folder, a server's URL, python:FILE:NAME, or demo.",
    ),
]
Task = Annotated[
    str, Option(help="The instruction, for a policy that takes one.", rich_help_panel=POLICY)
]
Cameras = Annotated[
    list[str] | None,
    Option(
        "--camera",
        metavar="NAME=SOURCE",
        help="The policy's name for it, and a device's number or path, a video file, or sim:VIEW. "
        "With depth: realsense, sim-depth:VIEW or a depth.txt. Repeatable.",
        rich_help_panel=POLICY,
    ),
]
Video = Annotated[bool, Option(help="Keep the cameras' frames in the run's folder.")]
Monitor = Annotated[
    Path | None,
    Option(metavar="FILE", help="Watch for drift, as this TOML file says.", rich_help_panel=POLICY),
]
Holds = Annotated[
    list[Path] | None,
    Option(
        "--hold",
        metavar="FILE",
        help="When to hold still, from calibrate-hold; one for each policy. "
        "Default: the hold.npz in its folder, if there is one.",
        rich_help_panel=POLICY,
    ),
]
Device = Annotated[
    str, Option(help="Where it runs: cpu, cuda, tensorrt, coreml or mps.", rich_help_panel=POLICY)
]
Threads = Annotated[int, Option(help="CPU threads for an ONNX policy.", rich_help_panel=POLICY)]
Steps = Annotated[
    int | None,
    Option(help="Sampling steps in a call. Default: the policy's.", rich_help_panel=POLICY),
]
Seams = Annotated[
    str | None,
    Option(
        help="How a chunk joins the last: guide, blend, ensemble or none. Default: the policy's.",
        rich_help_panel=POLICY,
    ),
]
Int8 = Annotated[
    bool,
    Option("--int8", help="Use int8 weights, if they keep the actions.", rich_help_panel=POLICY),
]
LEADERS = "feetech:PORT or dynamixel:PORT, one for each arm; lerobot:TYPE; or keyboard."
Leaders = Annotated[
    list[str] | None,
    Option(
        "--leader",
        metavar="LEADER",
        help=f"What an operator takes over with: python:FILE:NAME; {LEADERS}",
        rich_help_panel=LEADER,
    ),
]
LeaderCalibrations = Annotated[
    list[Path] | None,
    Option(
        metavar="FILE",
        help="LeRobot's calibration, one for each servo bus.",
        rich_help_panel=LEADER,
    ),
]
LeaderOptions = Annotated[
    list[str] | None,
    Option(
        metavar="KEY=VALUE",
        help="As LeRobot's --teleop.KEY=VALUE. Repeatable.",
        rich_help_panel=LEADER,
    ),
]
TakeOver = Annotated[
    str | None,
    Option(
        metavar="python:FILE:NAME",
        help="A function of the observation: while it is true, the leader has the arm.",
        rich_help_panel=LEADER,
    ),
]
VirtualTime = Annotated[
    bool,
    Option(
        "--virtual-time",
        help="Run in lockstep, as fast as it will go, the same every time.",
        rich_help_panel=SIMULATION,
    ),
]
Seed = Annotated[
    int, Option(help="For the policy's and the line's noise.", rich_help_panel=SIMULATION)
]
Governor = Annotated[
    str,
    Option(
        help="What runs it: python, micropython or rp2040-emulator.", rich_help_panel=SIMULATION
    ),
]
Faults = Annotated[
    list[str] | None,
    Option(
        "--fault",
        metavar="FAULT",
        help="KIND@START[+DURATION][:VALUE], in seconds, such as stall@2+0.8. Repeatable. Kinds: "
        "stall, nan, crash, kill, freeze, cut, bitflip, drop, delay, repeat, reorder, jam, "
        "estop, feedback; of cameras, unplug and lag; on a board, late and reset.",
        rich_help_panel=SIMULATION,
    ),
]
Model = Annotated[
    Path | None, Option(help="Your own MJCF or URDF to simulate.", rich_help_panel=SIMULATION)
]
Ideal = Annotated[
    bool,
    Option(
        "--ideal",
        help="Simulate an arm without weight or lag, which meets every command.",
        rich_help_panel=SIMULATION,
    ),
]
Latency = Annotated[
    float | None,
    Option(
        metavar="MS",
        help="How long a call of the policy takes in virtual time. Default: 20.",
        rich_help_panel=SIMULATION,
    ),
]


Flags = dict[str, tuple[object, object]]
"""By parameter name, each flag's annotation and default."""
PLACE: Flags = {"port": (Port, None), "drive": (Drives, None), "calibration": (Calibrations, None)}
ARMING: Flags = {"acknowledge": (Acknowledge, False)}
STREAM: Flags = {
    "speed": (Speed, 1.0),
    "host_filter": (HostFilter, True),
    "at_barrier": (AtBarrier, "slide"),
    "seed": (Seed, 0),
}
BENCH: Flags = {
    "virtual_time": (VirtualTime, False),
    "ideal": (Ideal, False),
    "governor": (Governor, "python"),
    "faults": (Faults, None),
}
LOADING: Flags = {
    "task": (Task, ""),
    "camera": (Cameras, None),
    "device": (Device, "cpu"),
    "steps": (Steps, None),
    "seams": (Seams, None),
    "int8": (Int8, False),
    "threads": (Threads, 1),
}
LEADING: Flags = {
    "leader": (Leaders, None),
    "leader_calibration": (LeaderCalibrations, None),
    "leader_option": (LeaderOptions, None),
    "take_over": (TakeOver, None),
}
VIDEO: Flags = {"video": (Video, True)}
HOLDS: Flags = {"hold": (Holds, None)}
DATA: Flags = {
    name: (Annotated[kind | None, Option(help=text, metavar=value, rich_help_panel=READING)], None)
    for name, kind, value, text in (
        ("units", str, "U", "One unit, or one a joint. Default: the robot's."),
        ("rate", float, "HZ", "Replaces the time stamps."),
        ("columns", str, "A,B", "The action of each joint."),
        ("state_columns", str, "A,B", "The measured position of each joint."),
        ("episodes", str, "0-39,45", "Those to read. Default: all."),
    )
}
Command = TypeVar("Command", bound=Callable[..., None])


def taking(*groups: Flags) -> Callable[[Command], Command]:
    """Give a command these groups of flags too. They arrive in its `**flags`."""

    def add(command: Command) -> Command:
        *parameters, _ = signature(command).parameters.values()
        for name, (annotation, default) in (flag for group in groups for flag in group.items()):
            parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=default))
            command.__annotations__[name] = annotation
        command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        return command

    return add


def keywords(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Flags as the keywords of `tickguard.run`, where one that repeats is plural."""
    from tickguard.app_processor.cameras.spec import parse_cameras

    repeated = "drive", "calibration", "camera", "leader", "leader_calibration", "leader_option"
    plural = {name: f"{name}s" for name in (*repeated, "hold")}
    given = {plural.get(name, name): value for name, value in flags.items() if value is not None}
    return given | ({"cameras": parse_cameras(given["cameras"])} if "cameras" in given else {})


def placed(flags: Mapping[str, Any], sim: bool, dry_run: bool, yes: bool) -> dict[str, Any]:
    """`keywords`, for a command that moves an arm in exactly one place."""
    if sim + (flags["port"] is not None) + bool(flags["drive"]) != 1:
        raise InputError("say where the arm is, with one of --sim, --port URL and --drive")
    return keywords(flags) | {"dry_run": dry_run, "ask": not (sim or yes or dry_run)}


def names(text: str | None) -> list[str] | None:
    return [name.strip() for name in text.split(",")] if text else None


def camera_names(text: str | None) -> list[str] | None:
    return [] if text and text.strip().lower() == "none" else names(text)


def selection(flags: Mapping[str, Any], cameras: list[str] | None) -> "Selection":
    """From the flags of `DATA`."""
    from tickguard.app_processor.datasets.demonstrations import Selection, parse_episodes

    return Selection(
        rate=flags["rate"],
        units=flags["units"],
        columns=names(flags["columns"]),
        state_columns=names(flags["state_columns"]),
        episodes=parse_episodes(flags["episodes"]) if flags["episodes"] else None,
        cameras=cameras,
    )


def in_panel(panel: str, words: str, *names: str, metavar: str | None = None) -> object:
    return Option(*names, help=words, metavar=metavar, rich_help_panel=panel)


def typed(context: Context, *but: str) -> dict[str, Any]:
    """The flags that were typed, as against those left at their defaults."""
    sources = {name: context.get_parameter_source(name) for name in context.params}
    names = [name for name, source in sources.items() if source and source.name != "DEFAULT"]
    return {name: context.params[name] for name in names if name not in but}
