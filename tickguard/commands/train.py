"""`tickguard train`: recordings become a policy folder."""

import threading
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tickguard.app_processor.progress import show_progress
from tickguard.commands import options as flag, output
from tickguard.protocol.errors import InputError
from tickguard.protocol.signals import on_signals

METHOD, DATA, TRAINING = "The method", flag.READING, "The training"
NEEDS = ("torch", "onnxscript", "safetensors")


def _option(panel: str, text: str, metavar: str = "NAME") -> object:
    return flag.in_panel(panel, text, metavar=metavar)


def require_extra(asker: str) -> None:
    if lacks := [name for name in NEEDS if find_spec(name) is None]:
        raise InputError(f"{asker}: it needs {lacks[0]}; install tickguard with its 'train' extra")


@flag.taking(flag.DATA)
def train(
    data: Annotated[
        list[Path],
        Argument(help="LeRobot datasets, CSV files, runs, or folders of them; oldest first."),
    ],
    robot: flag.Robot,
    out: Annotated[Path, Option(metavar="POLICY", help="The policy folder to create.")],
    algorithm: Annotated[
        str | None, _option(METHOD, "bc, diffusion, flow or tubes. Default: flow.")
    ] = None,
    head: Annotated[
        str | None, _option(METHOD, "For bc: regression, mixture, tokens or energy.")
    ] = None,
    network: Annotated[str | None, _option(METHOD, "mlp, unet or dit. Default: mlp.")] = None,
    loss: Annotated[
        str | None, _option(METHOD, "Such as mse, l1 or huber. Default: the algorithm's.")
    ] = None,
    posterior: Annotated[str | None, _option(METHOD, "Adds a latent: gaussian, mmd or vq.")] = None,
    prior: Annotated[
        str | None,
        _option(
            METHOD,
            "gaussian, transformer, dit-flow, dit-diffusion or vamp; "
            "for vq, codebook or uniform-codebook.",
        ),
    ] = None,
    spectral_norm: Annotated[
        float | None, _option(METHOD, "Caps each layer's gain, such as at 1. See audit.", "GAIN")
    ] = None,
    recipe: Annotated[
        Path | None, _option(METHOD, "A TOML file of training settings.", "FILE")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="KEY=VALUE",
            help="Any key of a recipe, such as flow.solver=heun. Repeatable.",
            rich_help_panel=METHOD,
        ),
    ] = None,
    cameras: Annotated[
        str | None, _option(DATA, "Those to learn from, or none. Default: all.", "A,B")
    ] = None,
    half_life: Annotated[
        float | None, _option(DATA, "An episode counts half as much as one N later.", "N")
    ] = None,
    correction_weight: Annotated[
        float | None, _option(DATA, "A correction counts W times. Default: 1.", "W")
    ] = None,
    steps: Annotated[int | None, _option(TRAINING, "Gradient steps. Default: 5,000.", "N")] = None,
    seed: Annotated[
        int | None, _option(TRAINING, "The same seed gives the same policy. Default: 0.", "N")
    ] = None,
    init: Annotated[Path | None, _option(TRAINING, "A policy to fine-tune.", "POLICY")] = None,
    resume: Annotated[
        bool,
        Option("--resume", help="Go on from the checkpoint in --out.", rich_help_panel=TRAINING),
    ] = False,
    device: Annotated[str, _option(TRAINING, "auto, cpu, cuda or mps.")] = "auto",
    as_json: flag.Json = False,
    **flags: Any,
) -> None:
    """Train a policy on recordings.

    It writes a folder that `run` takes, and needs the extra `train`. For example:

    tickguard train DATASET --robot so101 --algorithm flow --out policy
    """
    require_extra("train")
    from tickguard.app_processor.policies.torch_device import choose_device
    from tickguard.app_processor.training import checkpoint, checks, from_files, job, plot
    from tickguard.app_processor.training.recipe import parse_settings
    from tickguard.protocol.robot.envelope import load_profile

    named = {"algorithm": algorithm, "bc.head": head, "network": network, "loss": loss}
    named |= {"latent.posterior": posterior, "latent.prior": prior}
    numbers = {"steps": steps, "seed": seed, "half_life": half_life}
    numbers |= {"spectral_norm": spectral_norm, "correction_weight": correction_weight}
    keys = {key: value for key, value in {**named, **numbers}.items() if value is not None}
    selection = flag.selection(flags, flag.camera_names(cameras))
    profile, start = load_profile(robot), checkpoint.load_model(init) if init else None
    plan = from_files.resolve_recipe(parse_settings(settings or []) | keys, recipe, start, profile)
    checks.check_folder(out, resume)
    device = choose_device(device).type
    with show_progress("reading the data"):
        examples = from_files.read_examples(data, profile, plan, selection, start)
    title = f"{plan.algorithm} on {device}"
    stopping = threading.Event()  # it is seen between two steps, where a checkpoint is exact
    with show_progress(title, plan.steps, "steps") as progress, on_signals(stopping.set):

        def show(step: int, loss: float) -> None:
            progress.update(
                step, f"{title}, loss {loss:.4f}" + ", exporting" * (step == plan.steps)
            )

        trained, gap = job.train_policy(
            examples,
            plan,
            out,
            start=start,
            resume=resume,
            device=device,
            progress=show,
            stop=stopping.is_set,
        )

    facts = trained.model.scaling.model_dump(include={"rate_hz", "horizon", "joints", "hold"}) | {
        "policy": str(out),
        "plot": str(out / plot.FILE_NAME),
        "algorithm": plan.algorithm,
        "cameras": list(examples.images),
        "device": device,
        "steps": plan.steps,
        "examples": len(examples),
        "correction_examples": int(examples.is_correction.sum()),
        "episodes": int(examples.ages.max()) + 1,
        "held_out_episodes": trained.held_out,
        "loss": trained.curve[-1][1],
        "held_out_error_percent": trained.errors,
        "parity_error": gap,
    }
    output.show(as_json, facts, _result_text(facts, robot))


def _result_text(facts: dict[str, Any], robot: str) -> str:
    lines = [
        "Wrote {policy}: chunks of {horizon} rows at {rate_hz:g} Hz, "
        "from {examples:,} examples".format(**facts)
        + ", {correction_examples:,} of them corrections".format(**facts)
        * bool(facts["correction_examples"])
        + "."
    ]
    if errors := facts["held_out_error_percent"]:
        text = (
            "On the {held_out_episodes} of {episodes} episodes held out, its chunks miss by "
            "{policy:.2f}% of a joint's range (RMS); holding still misses by {hold_still:.2f}%"
        )
        if "constant_velocity" in errors:
            text += ", and constant velocity by {constant_velocity:.2f}%"
        lines.append(text.format(**facts | errors) + ".")
    hint = output.next_run(robot, facts["policy"], facts["cameras"])
    return "\n".join([*lines, f"Loss plot: {facts['plot']}", hint])
