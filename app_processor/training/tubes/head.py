"""The precision head, and its distillation from the curvature of the backbone's score."""

import torch
from torch import Tensor, nn

from tickguard.app_processor.training.algorithms.modes import Given, ModeDiffusion
from tickguard.app_processor.training.networks.base import Network, perceptron
from tickguard.app_processor.training.tubes.keys import TubeKeys
from tickguard.app_processor.training.tubes.optimize import Progress, optimize

# An anchor is a decoded mode, at which the head is fitted to the backbone's curvature.
BATCHES, BATCH_NUMBERS = (8, 64), 4096  # anchors and numbers a batch; the cost is cubic in size
ANCHORS = 4096  # observations whose modes are decoded once, before the distillation
MAX_LOG_SCALE = 3.0  # the largest log ratio between a step's noise and that of the whole data
SHORT = 36  # numbers in a trajectory; longer ones get a lower learning rate and a variance penalty
MAX_VARIANCE = 25.0  # of the banded part, relative to the data's; more than this is penalised
MIN_CURVATURE = 0.02  # a floor on the loss's metric, in which the whole data has a curvature of 1


class Head(nn.Module):
    """Gives the parts of a `Precision`, as corrections to those that fit the data as a whole."""

    regression: Tensor
    roots: Tensor
    whitener: Tensor
    """Whitens the steps before each one, so that all outputs matter about equally."""
    inverse: Tensor
    triangle: Tensor

    def __init__(self, backbone: ModeDiffusion, keys: TubeKeys) -> None:
        super().__init__()
        shape, self.keys = backbone.shape, keys
        steps, axes = self.sides = shape.horizon, shape.joints
        # A part that is switched off keeps the least size, and is 0: ONNX mishandles empty ones.
        self.window, self.rank = max(keys.bandwidth, 1) * axes, max(keys.rank, 1)
        self.body = perceptron(shape.width + 2 * backbone.size, shape.width, shape.width)
        self.coupling, self.shear, self.stretch, self.low_rank = (
            nn.Parameter(torch.randn(shape.width + 1, *sizes) * 0.05 / shape.width**0.5)
            for sizes in (
                (steps, axes, self.window),
                (steps, axes, axes),
                (steps, axes),
                (self.rank, backbone.size),
            )
        )

        root = backbone.root.double()
        covariance = torch.block_diag(torch.eye(self.window), root @ root.T)
        fits = []
        for step in range(steps):
            near = slice(step * axes, self.window + (step + 1) * axes)
            fits.append(_regress(covariance[near, near], self.window, keys.bandwidth > 0))
        for name, parts in zip(("regression", "roots", "whitener"), zip(*fits), strict=True):  # noqa: B905
            self.register_buffer(name, torch.stack(parts).float())
        self.register_buffer("inverse", backbone.inverse * (keys.rank > 0))
        self.register_buffer("triangle", torch.ones(axes, axes).tril(-1))

    def forward(self, condition: Tensor, scale: Tensor, anchor: Tensor) -> tuple[Tensor, ...]:
        steps, axes = self.sides
        hidden = nn.functional.silu(self.body(torch.cat([condition, scale.log(), anchor], 1)))
        regression, shear, stretch, low_rank = (
            torch.addmm(rows[-1], hidden, rows[:-1]).reshape(-1, steps, *shape)
            for rows, shape in zip(
                self._last_layer(),
                ((axes, self.window), (axes, axes), (1, axes), (axes, self.rank)),
                strict=True,
            )
        )
        roots = self.roots * (MAX_LOG_SCALE * stretch.tanh()).exp() + shear
        return self.regression + regression, roots, low_rank

    def _last_layer(self) -> list[Tensor]:
        """Weights, then a row of biases. Whitening these, not the outputs, adds no run time."""
        coupling = torch.einsum("tab,ntbv,tvw->ntaw", self.roots, self.coupling, self.whitener)
        shear = torch.einsum("tab,ntbc->ntac", self.roots, self.shear * self.triangle)
        low_rank = (self.low_rank @ self.inverse).transpose(1, 2)
        return [x.flatten(1) for x in (coupling / 4, shear, self.stretch / MAX_LOG_SCALE, low_rank)]

    def factor(self, regression: Tensor, roots: Tensor) -> Tensor:
        """L', dense and lower triangular: [batch, size, size]."""
        steps, axes = self.sides
        band = torch.cat([-regression, torch.eye(axes).expand_as(roots)], -1)
        band = torch.linalg.solve_triangular(roots, band, upper=False)
        columns = axes * torch.arange(steps)[:, None, None] + torch.arange(self.window + axes)
        rows = band.new_zeros(*band.shape[:-1], self.window + steps * axes)
        placed: Tensor = rows.scatter(-1, columns.expand_as(band), band)
        return placed[..., self.window :].flatten(1, 2)


def _regress(covariance: Tensor, window: int, banded: bool) -> tuple[Tensor, Tensor, Tensor]:
    """A step's regression on the `window` before it, its noise, and that window's whitening."""
    whitener = torch.linalg.inv(torch.linalg.cholesky(covariance[:window, :window])) * banded
    shared = covariance[window:, :window] @ whitener.T
    left = covariance[window:, window:] - shared @ shared.T
    return shared @ whitener, torch.linalg.cholesky(left), whitener


def curvature(
    backbone: ModeDiffusion,
    network: Network,
    given: Given,
    anchor: Tensor,
    probe: Tensor,
    level: float,
) -> Tensor:
    """The teacher Hv = (d noise / d sample) v / level at `anchor`, by one backward pass."""
    sample = anchor.detach().requires_grad_()
    noise = backbone.noise_in(network, given, sample, torch.full((len(sample),), level))
    return torch.autograd.grad(noise, sample, probe)[0] / level


def distil(
    backbone: ModeDiffusion,
    network: Network,
    features: Tensor,
    keys: TubeKeys,
    steps: int,
    progress: Progress | None = None,
) -> Head:
    """Minimise E|Bv - Hv|² over random probes v, at the modes that a forecast would keep.

    The teacher sees the data blurred by noise of level s, so B is P as blurred: B⁻¹ = P⁻¹ + s².
    Matching P itself would double the variance of a mode that is as narrow as s.

    Probes and errors are measured in the metric of B. Unweighted, the loss would fit only the
    stiffest directions, while the width of a tube lies in the softest.
    """
    with torch.no_grad():
        features = features[torch.randperm(len(features))[: min(ANCHORS, 8 * steps)]]
        kept = backbone.embedding[backbone.prior(features).topk(keys.keep).indices]
        pool = backbone.given_by((features[:, None] + kept).flatten(0, 1))
        anchors = backbone.decode(network, pool)
    head, identity, blur = Head(backbone, keys), torch.eye(backbone.size), keys.teacher_noise**2
    batch = min(max(BATCH_NUMBERS // backbone.size, BATCHES[0]), BATCHES[1])
    max_variance = MAX_VARIANCE * backbone.root.square().sum(1).mean()

    def loss() -> Tensor:
        rows = torch.randint(len(anchors), (batch,))
        regression, roots, low_rank = head(pool.condition[rows], pool.scale[rows], anchors[rows])
        # P = half' half. The rest is in the backbone's whitened coordinates, as the teacher is.
        factor = head.factor(regression, roots)
        half = torch.cat([factor, low_rank.flatten(1, 2).mT], 1)
        with torch.no_grad():
            whitened = half @ backbone.root
            damping = torch.linalg.inv_ex(identity + blur * whitened.mT @ whitened).inverse
            blurred = (identity - damping) / blur
            metric = torch.linalg.cholesky_ex(blurred + MIN_CURVATURE * identity).L
        draws = torch.randn(batch, backbone.size, keys.probes)
        probes = torch.linalg.solve_triangular(metric.mT, draws, upper=True)
        each = rows.repeat_interleave(keys.probes)
        given, flat = Given(*(x[each] for x in pool)), probes.mT.flatten(0, 1)
        teacher = curvature(backbone, network, given, anchors[each], flat, keys.teacher_noise)
        # Bv, with dB = damping dP damping written out, so that backward needs only vectors.
        product = half.mT @ (half @ (backbone.root @ (damping @ probes)))
        product = damping @ (backbone.root.T @ product)
        error = (
            blurred @ probes + (product - product.detach()) - teacher.unflatten(0, (batch, -1)).mT
        )
        weighed: Tensor = torch.linalg.solve_triangular(metric, error, upper=False)
        # Off a peak the curvature can be negative, and would widen a tube without end. The
        # logarithm keeps those few anchors from dominating the loss.
        fit = weighed.square().mean((1, 2)).log1p()
        if backbone.size <= SHORT:
            return fit.mean()
        # An unstable autoregression stiffens most directions, so `fit` alone can favour it.
        paths = torch.linalg.solve_triangular(factor.double(), draws.double(), upper=False)
        excess: Tensor = (paths.square().mean((1, 2)) / max_variance).clamp(min=1).log().float()
        return (fit + excess).mean()

    # A change to the regression compounds along the steps, so a long one must change slowly.
    optimize(head, loss, steps, progress, min(SHORT / backbone.size, 1))
    return head
