"""A residual MLP over the whole chunk."""

from torch import Tensor, nn

from tickguard.app_processor.training.networks.base import TIME_WAVES, Network, Shape, perceptron


class ChunkMlp(Network):
    """Residual blocks, each shifted by the features and the time."""

    def __init__(self, shape: Shape, channels: int) -> None:
        super().__init__(shape, channels)
        width, modes = shape.width, len(self.basis)
        self.time = nn.Linear(2 * TIME_WAVES, width)
        self.first = nn.Linear(modes * shape.joints, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), *perceptron(width, width, width))
            for _ in range(shape.depth)
        )
        self.last = nn.Linear(width, modes * channels)

    def coefficients(self, features: Tensor, sample: Tensor, waves: Tensor) -> Tensor:
        context = features + self.time(waves)
        hidden = self.first((self.basis @ sample).flatten(1))
        for block in self.blocks:
            hidden = hidden + block(hidden + context)
        output: Tensor = self.last(hidden + context)
        return output.reshape(sample.shape[0], -1, self.channels)
