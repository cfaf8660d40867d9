"""A diffusion transformer over patches of rows, conditioned by adaptive layer norm."""

from torch import Tensor, nn

from tickguard.app_processor.training.networks.base import TIME_WAVES, Network, Shape, perceptron
from tickguard.app_processor.training.networks.transformer import Attention, Patches


class ChunkDit(Network):
    """`depth` blocks over tokens that are half as wide as the features."""

    def __init__(self, shape: Shape, channels: int) -> None:
        super().__init__(shape, channels)
        width = shape.width // 2
        self.time = nn.Linear(2 * TIME_WAVES, shape.width)
        self.patches = Patches(shape.horizon, shape.joints, width)
        self.first = nn.Linear(shape.width, width)
        self.blocks = nn.ModuleList(_Block(width, shape.width) for _ in range(shape.depth))
        self.last = nn.Linear(width, self.patches.rows * channels)

    def coefficients(self, features: Tensor, sample: Tensor, waves: Tensor) -> Tensor:
        context = features + self.time(waves)
        tokens = self.patches(sample) + self.first(context)[:, None]
        for block in self.blocks:
            tokens = block(tokens, context)
        rows: Tensor = self.last(tokens).reshape(sample.shape[0], -1, self.channels)
        return self.basis @ rows[:, : self.shape.horizon]


class _Block(nn.Module):
    def __init__(self, width: int, context: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width, elementwise_affine=False)
        self.attend, self.mix = Attention(width), perceptron(width, 2 * width, width)
        self.adapt = nn.Linear(context, 6 * width)
        # With zero gates (adaLN-Zero) a block starts as the identity.
        nn.init.zeros_(self.adapt.weight)
        nn.init.zeros_(self.adapt.bias)

    def forward(self, tokens: Tensor, context: Tensor) -> Tensor:
        gains = self.adapt(context)[:, None].chunk(6, dim=2)
        for layer, (scale, shift, gate) in ((self.attend, gains[:3]), (self.mix, gains[3:])):
            tokens = tokens + gate * layer(self.norm(tokens) * (1 + scale) + shift)
        return tokens
