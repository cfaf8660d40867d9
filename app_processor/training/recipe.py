"""A recipe: every choice that decides a trained policy's weights. docs/training.md lists them."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from tickguard.app_processor.policies.manifest import (
    MAX_HISTORY,
    MAX_HORIZON,
    MAX_RATE_HZ,
    MAX_STEPS,
)
from tickguard.app_processor.training.tubes.keys import TubeKeys
from tickguard.protocol.config.tables import Folded, Table
from tickguard.protocol.errors import InputError

Word = Annotated[str, Folded]
"""A key of one of the tables of algorithms, heads, networks, priors or losses."""
Passes = Annotated[int, Field(ge=1, le=MAX_STEPS)]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=1e6)]


class CloningKeys(Table):
    head: Word = "regression"
    components: int = Field(default=4, ge=2, le=64)
    tokens: int = Field(default=4, ge=1, le=32)
    bins: int = Field(default=8, ge=2, le=256)
    candidates: int = Field(default=1024, ge=2, le=16_384)


class DiffusionKeys(Table):
    prediction: Literal["epsilon", "sample", "velocity"] = "sample"
    sampler: Literal["ddim", "ddpm"] = "ddim"
    schedule: Literal["cosine", "linear"] = "cosine"
    train_steps: int = Field(default=100, ge=25, le=MAX_STEPS)
    steps: Passes = 10

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.steps > self.train_steps:
            raise ValueError(f"steps: {self.steps} is more than train_steps ({self.train_steps})")
        return self


class FlowKeys(Table):
    prediction: Literal["sample", "velocity"] = "sample"
    solver: Literal["euler", "heun", "rk4"] = "euler"
    steps: Passes = 10
    times: Literal["uniform", "logit-normal", "beta"] = "uniform"
    logit_mean: float = Field(default=0.0, ge=-10, le=10)
    logit_std: float = Field(default=1.0, gt=0, le=10)
    beta: tuple[PositiveFloat, PositiveFloat] = (1.5, 1.0)
    sigma: Share = 0.0
    reverse: bool = False


class LatentKeys(Table):
    posterior: Word | None = None
    prior: Word | None = None
    size: int = Field(default=2, ge=1, le=256)
    weight: Weight | None = None
    mixing: Share = 0.0
    components: int = Field(default=8, ge=1, le=256)
    codebooks: int = Field(default=2, ge=1, le=16)
    codes: int = Field(default=4, ge=2, le=4096)


class Recipe(Table):
    version: Literal[1] = 1
    algorithm: Word = "flow"
    network: Word = "mlp"
    loss: Word | None = None
    gripper_loss: Literal["bce"] | None = None

    width: int = Field(default=192, ge=16, le=2048, multiple_of=16)
    depth: int = Field(default=3, ge=1, le=24)
    modes: int | None = Field(default=None, ge=1, le=MAX_HORIZON)
    spectral_norm: float | None = Field(default=None, ge=0.01, le=100)

    rate_hz: float | None = Field(default=None, ge=1, le=MAX_RATE_HZ)
    horizon: int | None = Field(default=None, ge=2, le=MAX_HORIZON)
    history: int = Field(default=2, ge=1, le=MAX_HISTORY)
    actions: Literal["relative", "absolute"] = "relative"
    image_size: int = Field(default=96, ge=16, le=512)
    image_channels: int = Field(default=16, ge=4, le=256)
    image_shift: float = Field(default=0.04, ge=0, le=0.25)

    steps: int = Field(default=5000, ge=1, le=100_000_000)
    batch: int = Field(default=128, ge=2, le=16_384)
    learning_rate: PositiveFloat = 2e-3
    validation: float = Field(default=0.1, ge=0, le=0.5)
    half_life: float | None = Field(default=None, ge=0.01)
    correction_weight: float = Field(default=1.0, ge=0.001, le=1000)
    seed: int = Field(default=0, ge=0, lt=1 << 63)
    threads: int = Field(default=1, ge=1, le=256)

    bc: CloningKeys = CloningKeys()
    diffusion: DiffusionKeys = DiffusionKeys()
    flow: FlowKeys = FlowKeys()
    tubes: TubeKeys = TubeKeys()
    latent: LatentKeys = LatentKeys()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.latent != LatentKeys() and self.latent.posterior is None:
            raise ValueError("latent: posterior: missing; the table has no effect without one")
        if self.latent.posterior and self.algorithm == "tubes":
            raise ValueError("latent: tubes have a discrete mode of their own, and take no other")
        return self


def flatten(table: Mapping[str, Any]) -> dict[str, Any]:
    """Tables within a table as dotted keys: `{"flow": {"steps": 4}}` is `{"flow.steps": 4}`."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{inner}": each for inner, each in value.items()}
        else:
            flat[key] = value
    return flat


def nest(keys: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `flatten`."""
    table: dict[str, Any] = {}
    for key, value in sorted(keys.items()):
        outer, dot, inner = key.partition(".")
        if not dot:
            table[key] = value
        elif isinstance(table.setdefault(outer, {}), dict):
            table[outer][inner] = value
        else:
            raise InputError(f"{key}: '{outer}' is also given a value of its own")
    return table


def parse_settings(words: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` words as dotted keys. A value stays text; commas make it a list."""
    keys: dict[str, Any] = {}
    for word in words:
        key, equals, value = (part.strip() for part in word.partition("="))
        if not (key and equals and value):
            raise InputError(f"--set {word}: should be KEY=VALUE, such as flow.solver=heun")
        keys[key.lower().replace("-", "_")] = value.split(",") if "," in value else value
    return keys
