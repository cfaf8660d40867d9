"""From an observation to one vector of features. It runs once a chunk."""

import torch
from torch import Tensor, nn
from torch.nn.functional import affine_grid, grid_sample

from tickguard.app_processor.training.networks.base import Observations, perceptron

MOTION_GAIN = 5.0  # rows of history differ by a small share of the states' spread
KEYPOINT_GAIN = 4.0  # keypoints move over a small share of the image
PATCH = 4  # pixels a side, for the first convolution
MIN_MAP_SIDE = 16  # an image is downsampled until its longer side is under twice this
MAX_BACKGROUND_IMAGES = 256  # averaged into the background image
MIN_CONTRAST = 4.0  # of 255
SHARPNESS = 2.0  # inverse temperature of the spatial softmax


class Encoder(nn.Module):
    """An MLP over the state, plus one over the keypoints that a small CNN finds in each camera."""

    def __init__(
        self,
        inputs: int,
        width: int,
        sizes: list[tuple[int, int]],
        channels: int,
        shift: float,
    ) -> None:
        super().__init__()
        self.state = nn.Sequential(*perceptron(inputs, width, width), nn.SiLU())
        self.cameras = nn.ModuleList(_Keypoints(size, channels, shift) for size in sizes)
        self.sight = perceptron(2 * channels * len(sizes), width, width) if sizes else None

    def prepare(self, observed: Observations) -> None:
        for camera, images in zip(self.cameras, observed.images, strict=True):
            assert isinstance(camera, _Keypoints)
            camera.prepare(images)

    def forward(self, observed: Observations) -> Tensor:
        return self.join(observed.state, self.keypoints(observed.images))

    def keypoints(self, images: list[Tensor]) -> Tensor | None:
        """[batch, 2 * channels * cameras]: the row and column of each, from -1 to 1."""
        found = [camera(image) for camera, image in zip(self.cameras, images, strict=True)]
        return torch.cat(found, dim=1) if found else None

    def join(self, state: Tensor, keypoints: Tensor | None) -> Tensor:
        newest, older = state[:, -1:], state[:, :-1]
        rows = torch.cat([newest, (newest - older) * MOTION_GAIN], dim=1)
        features: Tensor = self.state(rows.flatten(1))
        if self.sight is not None and keypoints is not None:
            features = features + self.sight(keypoints * KEYPOINT_GAIN)
        return features


class _Keypoints(nn.Module):
    """Convolutions, then a spatial softmax: where in the picture each channel responds.

    Its input is the difference from the mean training image. The static background then gives no
    response, and a small object stands out from the first step on.
    """

    places: Tensor
    background: Tensor
    contrast: Tensor

    def __init__(self, size: tuple[int, int], channels: int, shift: float) -> None:
        super().__init__()
        self.shift, hidden = shift, 2 * channels
        patch = min(PATCH, max(max(size) // MIN_MAP_SIDE, 1), *size)
        height, width = (side // patch for side in size)
        layers: list[nn.Module] = [nn.Conv2d(3, hidden, patch, patch), nn.ReLU()]
        while max(height, width) >= 2 * MIN_MAP_SIDE:
            layers += [nn.Conv2d(hidden, hidden, 3, 2, 1), nn.ReLU()]
            height, width = (height + 1) // 2, (width + 1) // 2
        self.layers = nn.Sequential(*layers, nn.Conv2d(hidden, channels, 3, padding=1))
        places = torch.cartesian_prod(torch.linspace(-1, 1, height), torch.linspace(-1, 1, width))
        self.register_buffer("places", places, persistent=False)
        self.register_buffer("background", torch.zeros(*size, 3))
        self.register_buffer("contrast", torch.tensor(MIN_CONTRAST))

    def prepare(self, images: Tensor) -> None:
        pixels = images[:: len(images) // MAX_BACKGROUND_IMAGES + 1].float()
        self.background.copy_(pixels.mean(dim=0))
        self.contrast.copy_((pixels - self.background).std().clamp(min=MIN_CONTRAST))

    def forward(self, image: Tensor) -> Tensor:
        pixels = image.float()
        if self.training and self.shift:
            pixels = _shifted(pixels.permute(0, 3, 1, 2), self.shift).permute(0, 2, 3, 1)
        maps: Tensor = self.layers(((pixels - self.background) / self.contrast).permute(0, 3, 1, 2))
        return ((SHARPNESS * maps.flatten(2)).softmax(dim=2) @ self.places).flatten(1)


def _shifted(pixels: Tensor, share: float) -> Tensor:
    """Each picture moved by up to `share` of its sides, as a bumped camera would move it."""
    moves = torch.eye(2, 3, device=pixels.device).repeat(len(pixels), 1, 1)
    moves[:, :, 2].uniform_(-2 * share, 2 * share)
    grid = affine_grid(moves, list(pixels.shape), align_corners=True).clamp(-1, 1)
    return grid_sample(pixels, grid, align_corners=True)
