"""What `tickguard train` does: resolve the recipe, read the data, and cut it into examples."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tickguard.app_processor.datasets.demonstrations import Selection, read_demonstrations
from tickguard.app_processor.policies.manifest import MAX_HORIZON
from tickguard.app_processor.training.checks import check_tunable, warn_of_offsets
from tickguard.app_processor.training.data import Examples
from tickguard.app_processor.training.lessons import choose_lessons
from tickguard.app_processor.training.model import Model, check_recipe
from tickguard.app_processor.training.recipe import Recipe, flatten, nest
from tickguard.protocol.config.tables import check_table, read_toml
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Profile

SPARE_MS = 300  # a chunk outlasts the lease by this much, for a slow inference
MIN_HORIZON, TYPICAL_HORIZON = 8, 24
SHORT_SHARE = 0.25  # of the median episode: a shorter one was probably aborted
MAX_LISTED = 5


def resolve_recipe(
    keys: Mapping[str, Any], file: Path | None, start: Model | None, profile: Profile
) -> Recipe:
    """Dotted `keys` override a recipe `file`, which overrides the policy to fine-tune."""
    merged = {}
    if start is not None:
        afresh = {"correction_weight", "half_life", "steps", "threads"}
        merged = flatten(start.recipe.model_dump(exclude=afresh))
    if file is not None:
        merged |= flatten(read_toml(file, Recipe).model_dump(exclude_unset=True))
    recipe = check_table(nest(merged | dict(keys)), Recipe, "train")
    check_recipe(recipe, recipe.horizon or TYPICAL_HORIZON, len(profile.joints))
    if start is not None:
        check_tunable(start.recipe, recipe)
    return recipe


def read_examples(
    paths: Sequence[Path],
    profile: Profile,
    recipe: Recipe,
    selection: Selection | None = None,
    start: Model | None = None,
) -> Examples:
    """Examples of the form that the recipe asks for, or that `start` was trained on."""
    selection = replace(selection or Selection(), failures=True)  # they may hold corrections
    form = recipe if start is None else start.scaling
    size = recipe.image_size if start is None else start.scaling.cameras
    episodes = read_demonstrations(paths, profile, selection, form.rate_hz, size)
    horizon = form.horizon
    if horizon is None:
        rows = math.ceil((profile.timing.lease_ms + SPARE_MS) / 1000 * episodes[0].rate_hz - 1e-6)
        horizon = min(max(rows, MIN_HORIZON), MAX_HORIZON)

    lessons = choose_lessons(episodes, profile, horizon)
    episodes = [lesson.episode for lesson in lessons]
    lessons = [lesson for lesson in lessons if len(lesson.rows) >= horizon]
    kept = [lesson.episode for lesson in lessons]
    if not kept:
        longest = max(episodes, key=lambda episode: len(episode.actions))
        raise InputError(
            f"{longest.source}: {len(longest.actions)} rows at {longest.rate_hz:g} Hz, and no "
            f"episode is longer; a chunk takes {horizon} (the key `horizon`)"
        )
    usual = np.median([len(episode.actions) for episode in kept])
    short = [each for each in episodes if len(each.actions) < max(horizon, SHORT_SHARE * usual)]
    for episode in short[:MAX_LISTED]:
        rows = len(episode.actions)
        remark = f"left out, as a chunk takes {horizon}" if rows < horizon else "was it cut short?"
        warnings.warn(
            f"{episode.source}: {rows} rows where most have {usual:.0f}; {remark}", stacklevel=2
        )
    if len(short) > MAX_LISTED:
        warnings.warn(f"{len(short) - MAX_LISTED} more episodes are as short", stacklevel=2)
    # A run's actions are the follower's own commands, so its only offset is the droop.
    warn_of_offsets([episode for episode in kept if episode.control is None], profile)
    return Examples.cut(lessons, profile, recipe.history, horizon)
