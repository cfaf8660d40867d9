"""Giving a policy that has been loaded the calibration that was made for it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tickguard.app_processor.holds.calibration import FILE_NAME, Calibration
from tickguard.app_processor.policies.loading import folder_of
from tickguard.app_processor.runtime.sources import PolicySource
from tickguard.protocol.config.files import expand_home
from tickguard.protocol.errors import InputError


def guard(source: PolicySource, spec: object, files: str | Path | Sequence[str | Path]) -> bool:
    """Use the first of `files` that fits, or that in the folder of the policy `spec`.

    Return whether there is one. If there are some and none fits, the policy is refused.
    """
    folder = folder_of(spec)
    paths = [*map(expand_home, [files] if isinstance(files, str | Path) else files)]
    paths += [folder / FILE_NAME] if folder and (folder / FILE_NAME).exists() else []
    refusals = []
    for path, calibration in [(path, Calibration.load(path)) for path in paths]:
        if misfit := calibration.misfit(source.steadied, source.envelope, source.cameras.feeds):
            refusals.append(f"{path}: {misfit}")
        else:
            source.holds.judge = partial(calibration.doubt, source.steadied)
            source.holds.file = str(path)
            return True
    if refusals:
        raise InputError(refusals[-1] + " (no other --hold fits either)" * (len(refusals) > 1))
    return False
