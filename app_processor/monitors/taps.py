"""The built-in taps. Each gives samples through an episode, whose mean and spread are its row.

Each is designed to respond to one cause: the noise taps barely respond to motion or to edges, and
an image's layout does not depend on its brightness.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image as PilImage

from tickguard.app_processor.policies.base import Observation
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats, Image, Ints
from tickguard.protocol.errors import InputError
from tickguard.protocol.messages import State
from tickguard.protocol.robot.envelope import Envelope

RECENT_STATES = 6  # STATE messages that are sampled with each prediction
POLICY_TAPS = ("actions", "features", "corrections", "state.pose")  # each policy has its own
MAX_USER_VALUES = 4096
LAYOUT = (4, 4)  # cells that an image is averaged into
LINES = 48  # an image is subsampled to about this many rows and columns
SMOOTH_SHARE = 0.7  # of an image's pixels: the smoothest, which are assumed to hold no edge
CORRECTED = (
    wire.LIMITED_ACCELERATION
    | wire.LIMITED_VELOCITY
    | wire.LIMITED_POSITION
    | wire.LIMITED_OVERSHOOT
)


class Episode:
    """Running sums of each tap's samples, so that memory does not grow with an episode's length."""

    def __init__(self) -> None:
        self._origins: dict[str, Floats] = {}
        self._sums: dict[str, Floats] = {}

    def add(self, samples: dict[str, Floats]) -> None:
        """`samples` holds, by tap, [samples, values]."""
        for tap, rows in samples.items():
            if len(rows):
                offsets = rows - self._origins.setdefault(tap, rows[0])
                sums = np.stack([np.ones_like(offsets), offsets, offsets**2]).sum(axis=1)
                self._sums[tap] = self._sums.get(tap, 0.0) + sums

    def rows(self) -> dict[str, Floats]:
        """By tap, the mean of each value and then the standard deviation of each."""
        rows = {}
        for tap, (count, total, squares) in sorted(self._sums.items()):
            spread = np.sqrt(np.maximum(squares / count - (total / count) ** 2, 0))
            rows[tap] = np.concatenate([self._origins[tap] + total / count, spread])
        return rows


def state_taps(measured: Floats) -> dict[str, Floats]:
    """From evenly spaced positions, [samples, joints]. The third difference measures noise."""
    return {"state.pose": measured, "state.noise": np.abs(np.diff(measured, 3, axis=0))}


def action_taps(positions: Floats) -> dict[str, Floats]:
    """Where a chunk or an episode asks the joints to be, and how fast it moves them."""
    steps = np.abs(np.diff(positions, axis=0, prepend=positions[:1]))
    return {"actions": np.hstack([positions, steps])}


def correction_taps(limited: Ints) -> dict[str, Floats]:
    """Whether the governor held each joint back, from its `LIMITED` words: [samples, joints]."""
    return {"corrections": (limited & CORRECTED != 0).astype(np.float64)}


def picture_taps(
    camera: str, frame: Image, layout: tuple[int, int] = LAYOUT, lines: int = LINES
) -> dict[str, Floats]:
    """What one RGB frame shows. It is subsampled, so a large one costs little more."""
    kept = frame[:: max(len(frame) // lines, 1), :: max(frame.shape[1] // lines, 1)]
    small = PilImage.fromarray(np.ascontiguousarray(kept))
    bands = (band.convert("F").resize(layout, PilImage.Resampling.BOX) for band in small.split())
    cells = np.array([np.asarray(band) for band in bands], np.float64).reshape(1, -1)
    brightness = cells.mean(keepdims=True)
    return {
        f"image.{camera}.layout": cells / (brightness + 1e-3),
        f"image.{camera}.brightness": brightness,
    }


def image_taps(camera: str, frame: Image) -> dict[str, Floats]:
    """`picture_taps`, and the sensor's noise."""
    lines = frame[:: max(len(frame) // LINES, 1)]
    second_differences = np.abs(np.diff(lines[..., 1].astype(np.int16), 2, axis=1)).ravel()
    smooth = np.sort(second_differences, kind="stable")[
        : max(int(SMOOTH_SHARE * len(second_differences)), 1)
    ]
    noise = np.array([[smooth.sum() / max(len(smooth), 1)]])
    return picture_taps(camera, frame) | {f"image.{camera}.noise": noise}


def live_taps(
    envelope: Envelope, states: Sequence[State], positions: Floats, features: Floats | None
) -> dict[str, Floats]:
    """From one prediction. Actions that are not finite are never sent, so they are left out."""
    words = np.array([state.words[wire.STATUS_WORDS :] for state in states[-RECENT_STATES:]])
    samples = state_taps(envelope.to_units(words[:, wire.MEASURED :: wire.JOINT_WORDS]))
    samples |= correction_taps(words[:, wire.LIMITED :: wire.JOINT_WORDS] & wire.LIMITS_MASK)
    if np.isfinite(positions).all():
        samples |= action_taps(positions)
        if features is not None:
            samples["features"] = np.asarray(features, np.float64).reshape(1, -1)
    return samples


def own_tap(name: str, function: Callable[[Observation], ArrayLike], seen: Observation) -> Floats:
    try:
        values = np.array(function(seen), np.float64).reshape(1, -1)
    except Exception as error:  # the user's code must not end the monitors
        raise InputError(f"tap '{name}': its function failed: {error!r:.200}") from None
    if not 1 <= values.size <= MAX_USER_VALUES or not np.isfinite(values).all():
        raise InputError(
            f"tap '{name}': its function must give 1 to {MAX_USER_VALUES} finite numbers"
        )
    return values
