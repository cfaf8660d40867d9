"""Camera frames in the size, layout and scale that a network was trained on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickguard.app_processor.policies.base import Observation
from tickguard.app_processor.policies.manifest import Camera
from tickguard.app_processor.policies.mapping import last_rows
from tickguard.protocol.arrays import Image
from tickguard.protocol.errors import InputError


def frames(camera: Camera, observation: Observation, history: int) -> NDArray[Any]:
    """The camera's newest `history` frames, oldest first, as the manifest describes them."""
    if camera.name not in observation.images:
        raise InputError(
            f"the policy needs camera '{camera.name}'; give it with --camera {camera.name}=SOURCE"
        )
    captured = observation.images[camera.name]
    if captured.dtype != np.uint8 or captured.shape[3:] != (3,) or not captured.size:
        raise InputError(
            f"camera '{camera.name}': frames should be uint8 [history, height, width, 3], "
            f"not {captured.dtype} {list(captured.shape)}"
        )
    pixels: NDArray[Any] = np.stack(
        [fit_frame(frame, camera) for frame in last_rows(captured, history)]
    )
    if camera.mirror:
        pixels = pixels[:, :, ::-1]
    channels: tuple[int, ...] = (3,)
    if camera.layout == "chw":
        pixels, channels = pixels.transpose(0, 3, 1, 2), (3, 1, 1)
    pixels = np.ascontiguousarray(pixels, camera.dtype)
    if camera.dtype == "float32":
        pixels /= np.float32(255)
        if camera.mean is not None:
            pixels -= np.array(camera.mean, np.float32).reshape(channels)
            pixels /= np.array(camera.std, np.float32).reshape(channels)
    return pixels


def fit_frame(frame: Image, camera: Camera) -> Image:
    """Resize to the camera's `size`, by stretching or with black borders."""
    if camera.size is None or frame.shape[:2] == camera.size:
        return frame
    from PIL import Image as Picture

    height, width = camera.size
    rows, columns = height, width
    if camera.fit == "pad":
        shrink = max(frame.shape[0] / height, frame.shape[1] / width)
        rows, columns = (max(int(side / shrink), 1) for side in frame.shape[:2])
    top, left = (height - rows) // 2, (width - columns) // 2
    fitted = np.zeros((height, width, 3), np.uint8)
    resized = Picture.fromarray(frame).resize((columns, rows), Picture.Resampling.BILINEAR)
    fitted[top : top + rows, left : left + columns] = np.asarray(resized)
    return fitted
