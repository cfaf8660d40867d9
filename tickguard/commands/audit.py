"""`audit`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tickguard.app_processor.progress import show_progress
from tickguard.commands import options as flag, output
from tickguard.commands.train import require_extra
from tickguard.protocol.errors import InputError

if TYPE_CHECKING:
    from tickguard.protocol.arrays import Floats, Ints
    from tickguard.protocol.robot.profile import Profile

CLASSES = "Class outputs"


@flag.taking(flag.DATA)
def audit(
    policy: Annotated[str, Argument(help="A policy's folder, python:FILE:NAME, or demo.")],
    robot: flag.Robot,
    noise: Annotated[
        str | None,
        Option(metavar="N", help="Of the encoders, in the robot's units: one, or one a joint."),
    ] = None,
    data: Annotated[
        list[Path] | None,
        flag.in_panel(CLASSES, "Episodes, for a policy from `train`. Repeatable.", metavar="PATH"),
    ] = None,
    labels: Annotated[
        Path | None,
        flag.in_panel(CLASSES, "An .npz file of held-out states and labels.", metavar="FILE"),
    ] = None,
    logits: Annotated[
        str | None, flag.in_panel(CLASSES, "The graph's output for --labels.", metavar="NAME")
    ] = None,
    plot: Annotated[
        Path | None,
        flag.in_panel(CLASSES, "Default: calibration.html in the policy's folder.", metavar="FILE"),
    ] = None,
    task: flag.Task = "",
    as_json: flag.Json = False,
    **flags: Any,
) -> None:
    """Say how far sensor noise can move a policy's commands, and whether its confidence is earned.

    Nothing moves. For example:

    tickguard audit my_policy --robot so101
    """
    from tickguard.app_processor.audit import calibration, sensitivity
    from tickguard.app_processor.audit.labels import read_labelled
    from tickguard.app_processor.policies import load_policy
    from tickguard.protocol.robot.envelope import load_profile

    if data and labels:
        raise InputError("give --data or --labels, not both")
    if (logits and not labels) or (plot and not (labels or data)):
        raise InputError("--logits needs --labels, and --plot needs --labels or --data")
    profile, fitted = load_profile(robot), None
    sizes = sensitivity.parse_noise(noise, profile)
    with show_progress("auditing"), closing(load_policy(policy, profile, seams="none")) as loaded:
        folder = getattr(loaded, "folder", Path())
        if data:
            fitted = calibration.calibrate(*_held_out(folder, data, profile, flags))
        elif labels:
            fitted = calibration.calibrate(*read_labelled(labels, loaded, len(sizes), logits))
        facts = sensitivity.measure(loaded, profile, sizes, task)
    lines, facts["calibration"] = sensitivity.describe(facts), None
    if fitted:
        fitted.plot(page := plot or folder / "calibration.html", ours=plot is None)
        facts["calibration"] = fitted.facts() | {"plot": str(page)}
        lines.append(
            "\nOn {examples:,} held-out examples it is {confidence:.1%} sure and {accuracy:.1%} "
            "right: a calibration error of {error:.1%}.\nAt the temperature {temperature:.3g} that "
            "becomes {error_at_temperature:.1%}. Plot: {plot}".format(**facts["calibration"])
        )
    output.show(as_json, facts, *lines)


def _held_out(
    folder: Path, data: list[Path], profile: "Profile", flags: dict[str, Any]
) -> tuple["Floats", "Ints"]:
    require_extra("--data")
    from tickguard.app_processor.training import checkpoint, from_files, validation

    model = checkpoint.load_model(folder)
    selection = flag.selection(flags, None)
    examples = from_files.read_examples(data, profile, model.recipe, selection, model)
    return validation.held_out_classes(model, examples)
