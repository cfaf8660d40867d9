"""A checkpoint's normalisation, checked and converted to the keys of `policy.toml`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tickguard.protocol.errors import InputError

# For each of LeRobot's modes, the statistics that it reads and their keys in `policy.toml`.
MODES = {
    "MEAN_STD": {"mean": "mean", "std": "std"},
    "MIN_MAX": {"min": "min", "max": "max"},
    "QUANTILES": {"q01": "q01", "q99": "q99"},
    "QUANTILE10": {"q10": "min", "q90": "max"},
    "IDENTITY": {},
}
EPSILON = 1e-8

Statistics = Mapping[str, list[float]]


def read_statistics(normaliser: Any, key: str, width: int, source: str) -> Statistics:
    """What one of LeRobot's normalising steps applies to the feature `key`.

    LeRobot passes a feature through unscaled when its statistics are missing; here it is refused.
    """
    if key not in normaliser.features:
        raise InputError(f"{source}: the processor and config.json disagree: it has no '{key}'")
    mode = getattr(normaliser.norm_map.get(normaliser.features[key].type), "value", "IDENTITY")
    if mode not in MODES:
        raise InputError(f"{source}: '{key}': unknown normalisation {mode}")
    held, found = (normaliser.stats or {}).get(key, {}), {}
    for theirs, ours in MODES[mode].items():
        place = f"{source}: the statistic '{theirs}' of '{key}'"
        if theirs not in held:
            raise InputError(f"{place} is missing")
        values = np.asarray(held[theirs], dtype=np.float64).ravel()
        if not np.isfinite(values).all():
            raise InputError(f"{place} is not finite; was it saved without the dataset's own?")
        if len(values) != width:
            raise InputError(f"{place} has {len(values)} numbers, but the feature has {width}")
        found[ours] = values.tolist()
    return found


def as_mean_and_std(statistics: Statistics) -> Statistics:
    """The same scaling in the one form that a `[[camera]]` table takes."""
    if not statistics:
        return {}
    first, second = (np.array(values) for values in statistics.values())
    if "mean" not in statistics:
        first, second = (first + second) / 2, (second - first) / 2
    return {"mean": first.tolist(), "std": (second + EPSILON).tolist()}
