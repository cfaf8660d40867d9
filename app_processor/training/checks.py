"""Checks before the first step: of the folder, the data, a checkpoint and a policy to fine-tune."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tickguard.app_processor.datasets.demonstrations import Episode
from tickguard.app_processor.datasets.plausibility import CALIBRATION_SHARE
from tickguard.app_processor.policies import manifest
from tickguard.app_processor.record import check_new
from tickguard.app_processor.training import checkpoint
from tickguard.app_processor.training.checkpoint import Header
from tickguard.app_processor.training.data import Examples
from tickguard.app_processor.training.loop import Trainer
from tickguard.app_processor.training.model import Model
from tickguard.app_processor.training.recipe import Recipe, flatten
from tickguard.app_processor.training.scaling import Scaling, moving_joints
from tickguard.protocol.arrays import Ints
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Profile

RARE_SHARE = 0.001  # of the actions may lie outside the range without a warning
REST_SPEED = 0.05  # ranges a second
OFFSET_SHARE = 0.01  # of a joint's range: twice the usual gap at rest of real SO-101 and Koch arms
OFFSET_EPISODES = 0.25  # the share of episodes that have to show an offset
# The keys that fine-tuning may change. Any other would change what the weights mean.
TUNABLE = {
    *("steps", "batch", "learning_rate", "validation", "half_life", "seed", "threads"),
    *("loss", "image_shift", "latent.weight", "latent.mixing", "correction_weight"),
    *("diffusion.sampler", "diffusion.steps", "flow.solver", "flow.steps", "flow.sigma"),
    *("flow.times", "flow.logit_mean", "flow.logit_std", "flow.beta"),
}


def check_folder(folder: Path, resume: bool) -> None:
    """Refuse any folder but a new one or, to resume, one whose training was cut short."""
    try:
        if (folder / manifest.FILE_NAME).exists():
            raise InputError(
                f"{folder}: already holds a policy, and nothing is ever overwritten; "
                "choose a new folder, with --init to train that policy further"
            )
        unfinished = any(folder.glob(f"*{checkpoint.FILE_NAME}*"))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    if unfinished and not resume:
        raise InputError(f"{folder}: holds an unfinished training; add --resume to go on with it")
    if not unfinished:
        try:
            check_new(folder)
        except InputError as error:
            raise InputError(str(error).replace("hold a run", "hold a policy")) from None


def resume_from(folder: Path, fresh: Header, trainer: Trainer) -> Header:
    """Restore `trainer` from the folder's checkpoint, if that has the same recipe and data."""
    header, tensors = checkpoint.read_checkpoint(folder)
    for key, (was, now) in _changes(header.recipe, fresh.recipe).items():
        raise InputError(f"{folder}: {key}: {now}, but this training began with {was}")
    if (header.data, header.scaling) != (fresh.data, fresh.scaling):
        raise InputError(f"{folder}: this training began with other data, or another --init")
    with checkpoint.reporting_damage(folder):
        trainer.restore(tensors, header.step)
    return header


def check_tunable(before: Recipe, after: Recipe) -> None:
    for key, (was, now) in _changes(before, after).items():
        if key not in TUNABLE:
            raise InputError(f"{key}: {now}, but the policy to fine-tune has {was}")


def load_pretrained(model: Model, start: Model, examples: Examples) -> None:
    """Give `model` the weights of `start`, if that was made for examples of this form."""
    check_tunable(start.recipe, model.recipe)
    old, profile = start.scaling, examples.profile
    units = {joint.name: joint.unit for joint in profile.joints if joint.name not in old.hold}
    for what, was, now in (
        ("joints", sorted(old.joints + old.hold), sorted(profile.names)),
        ("units", dict(zip(old.joints, old.units, strict=True)), units),
        ("rate_hz", old.rate_hz, examples.rate_hz),
        ("history", old.history, examples.states.shape[1]),
        ("horizon", old.horizon, examples.actions.shape[1]),
        ("cameras", old.cameras, {name: x.shape[1:3] for name, x in examples.images.items()}),
    ):
        if was != now:
            raise InputError(f"{what}: the data has {now}, but the policy to fine-tune has {was}")
    model.load_state_dict(start.state_dict())


def warn_of_data(examples: Examples, rows: Ints, recipe: Recipe, scaling: Scaling) -> None:
    """Warn of flaws in the data or the recipe that would make the policy worse."""
    profile, actions, notes = examples.profile, examples.actions[rows, :1], []
    margin = CALIBRATION_SHARE * (profile.upper - profile.lower)
    outside = ((actions < profile.lower - margin) | (actions > profile.upper + margin)).mean((0, 1))
    moving, sensed = (moving_joints(profile, x) for x in (actions, examples.states[rows, -1:]))
    for name, moves, follows, share in zip(profile.names, moving, sensed, outside, strict=True):
        if name in scaling.hold:
            data = "the first training's data" if moves else "the data"
            notes.append(f"'{name}' is constant in {data}; the policy leaves it where it stands")
            continue
        if moves and not follows:
            notes.append(
                f"the state of '{name}' is constant although its actions vary; if that is a dead "
                "sensor or the wrong column, the policy will go astray once the joint moves"
            )
        if share > RARE_SHARE:
            notes.append(
                f"{100 * share:.2g}% of the actions of '{name}' lie outside its range, "
                "where the governor will not follow"
            )
    if recipe.validation and len(rows) == len(examples):
        cause = (
            "there is one episode only" if not examples.ages.any() else "no older episode is new"
        )
        notes.append(f"{cause}, so none is held out to validate the policy on")
    if (scaling.horizon - 1) / scaling.rate_hz < profile.timing.lease_ms / 1000:
        notes.append(
            f"a chunk of {scaling.horizon} rows at {scaling.rate_hz:g} Hz ends before the lease "
            f"of {profile.timing.lease_ms} ms; a late one will stop the arm sooner"
        )
    for name, frames in examples.images.items():
        if all(np.array_equal(frame, frames[0]) for frame in frames):
            notes.append(f"camera '{name}' shows one picture throughout")
    for note in notes:
        warnings.warn(note, stacklevel=2)


def warn_of_offsets(episodes: Sequence[Episode], profile: Profile) -> None:
    """Warn of a joint whose actions, at rest, keep to one side of its state."""
    for index, joint in enumerate(profile.joints):
        rested, offsets = 0, []
        for episode in episodes:
            pairs = np.column_stack([episode.actions[:, index], episode.states[:, index]])
            speeds = np.abs(np.diff(pairs, axis=0)).max(axis=1) * episode.rate_hz
            gaps = (pairs[1:, 0] - pairs[1:, 1])[speeds < REST_SPEED * joint.span]
            if len(gaps):
                rested += 1
                # Friction, or a gripper that holds something, leaves a gap only part of the time.
                low, middle, high = np.percentile(gaps, [10, 50, 90])
                offsets += [middle] if max(low, -high) > OFFSET_SHARE * joint.span else []
        if offsets and len(offsets) >= OFFSET_EPISODES * rested:
            warnings.warn(
                f"at rest the actions of '{joint.name}' are {np.median(np.abs(offsets)):.2g} "
                f"{joint.unit} from its state, in {len(offsets)} of {len(episodes)} episodes, so "
                "the policy may keep driving it that way; calibrate leader and follower alike, or "
                "take that offset out of the actions",
                stacklevel=2,
            )


def _changes(before: Recipe, after: Recipe) -> dict[str, tuple[object, object]]:
    old, new = flatten(before.model_dump()), flatten(after.model_dump())
    return {key: (old[key], new[key]) for key in old if old[key] != new[key]}
