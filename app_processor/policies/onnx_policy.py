"""A policy folder's ONNX graphs, sampled under ONNX Runtime."""

import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx

from tickguard.app_processor.policies import samplers
from tickguard.app_processor.policies.base import InspectedPolicy, Observation
from tickguard.app_processor.policies.manifest import MAX_STEPS, Manifest
from tickguard.app_processor.policies.network import Network, NetworkSpec
from tickguard.app_processor.policies.seams import guidance_weights
from tickguard.app_processor.policies.sessions import Port, Session, Tensors, choose_device
from tickguard.app_processor.policies.signature import Signature
from tickguard.app_processor.policies.speed.graph import Graph
from tickguard.app_processor.policies.speed.int8 import check_support, quantised_networks
from tickguard.app_processor.policies.speed.stages import Stages
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Profile

# How far a rewritten network's output may differ, as a share of its largest value.
REWRITE_TOLERANCE = 1e-3
LEAST_SPANNED = 0.85  # of a diffusion's timesteps, by its steps together
# Of `int8_tolerance`: what the trials aim for, since other inputs may move an action further.
INT8_MARGIN = 0.75
TRIALS = 8  # chunks that are compared, for int8 weights or another count of steps


class OnnxPolicy(InspectedPolicy):
    """A flow, diffusion or direct network. `path` is that of its `policy.toml`."""

    horizon: int

    def __init__(
        self,
        path: Path,
        manifest: Manifest,
        profile: Profile,
        *,
        device: str = "cpu",
        steps: int | None = None,
        guided: bool = True,
        int8: bool = False,
        threads: int = 1,
    ) -> None:
        self.manifest, self._guided = manifest, guided and manifest.iterative
        self._steps = _steps(manifest, steps, str(path))
        device = choose_device(device)
        self._path, self._profile, self._threads = path, profile, threads
        self.folder = path.parent

        def start(name: str) -> Session:
            return Session(path.parent / name, str(path.parent / name), device, threads)

        assert manifest.model is not None
        model = start(manifest.model)
        self.encoder = start(manifest.encoder) if manifest.encoder else None
        self.signature = Signature(manifest, profile, model, self.encoder, str(path))
        self._map = self.signature.map
        self.velocity_joints = self._map.velocity_joints

        self._rng = np.random.default_rng(0)
        self._noise: Tensors = {}
        self._noise_time = 0.0
        example = self.encode(self.signature.example(self._rng))
        step_inputs = _step_inputs(manifest, model, self._steps, self.signature.shape)
        output = model.run(example | step_inputs[0])[self.signature.output]
        self.signature.check_actions("output", Port(output.shape, output.dtype.name))
        if not np.isfinite(output).all():
            for name in filter(None, (manifest.encoder, manifest.model)):
                _check_weights(path.parent / name)
        sample = manifest.inputs.sample if manifest.iterative else None
        self._spec = NetworkSpec(example, step_inputs, sample, self.signature.output)
        self._graph = path.parent / manifest.model
        self.network = Network(model, self._spec)

        self.rate_hz, self.history = manifest.rate_hz, self.signature.history
        self.horizon = self.signature.shape[1] - manifest.action.first_row
        self.cameras = tuple(camera.name for camera in manifest.cameras)
        self.device = model.device
        self.steps = sum(not step.stage for step in self._steps)
        """Sampling steps. Each is one pass through the network, or more under Heun and RK4."""
        limits = {"flow": MAX_STEPS, "diffusion": min(manifest.diffusion.train_steps, MAX_STEPS)}
        self.step_limit = limits.get(manifest.kind, 1)
        """The most that `steps` can be."""
        self.own_steps = _own_steps(manifest)
        """The count that the policy takes without `--steps`."""
        self.timing = (0.0, 0.0)
        """Seconds that the last chunk spent on the observation, and on all its passes."""
        self.int8 = False
        """Whether int8 weights met `int8_tolerance`, and are in use."""
        self.int8_error: float | None = None
        """If int8 was tried: the most it moved an action, as a share of the joint's range."""
        del model  # so that its memory is freed once a faster form has replaced it
        takes_images = bool(self.cameras) and not self.encoder
        gains = manifest.iterative or (takes_images and self.device == "cpu")
        stages = self._rewrite() if manifest.rewrite and gains else None
        if int8:
            self._try_int8(stages)
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._rng, self._noise = np.random.default_rng(seed), {}
        self._sample_rng = np.random.default_rng([seed, 1])

    def predict(self, observation: Observation) -> Floats:
        started = time.perf_counter()
        self.network.observe(feeds := self.encode(observation))
        if self.encoder:
            outputs = [feeds[name].ravel() for name in self.encoder.outputs]
            self.features = np.concatenate(outputs, dtype=np.float64)
        encoded = time.perf_counter()
        guide = self._guide(observation)
        with np.errstate(over="ignore", invalid="ignore"):
            actions = samplers.sample(
                self._steps, self.network, self.signature.shape, self._rng, guide
            )
        self.timing = (encoded - started, time.perf_counter() - encoded)
        chunk = self._map.positions(actions[0], observation)
        self.note, self.moves_tool, self.way = self._map.note, self._map.moves_tool, self._map.way
        return chunk

    def sample(self, observation: Observation, count: int) -> Floats:
        rng, drawn = self._sample_rng, list[Floats]()
        for _ in range(count):
            if (noise := self._fresh_noise(rng)) or not drawn:
                self.network.observe(self.encode(observation, noise))
            with np.errstate(over="ignore", invalid="ignore"):
                actions = samplers.sample(self._steps, self.network, self.signature.shape, rng)
            drawn.append(self._map.shares(actions[0]))
        return np.array(drawn)

    def check_start(self, pose: Floats) -> None:
        self._map.check_start(pose)
        if not self.manifest.action.statistics:
            # Without statistics, only a trial output can reveal wrong units.
            rng, self._rng = self._rng, np.random.default_rng(0)
            self.predict(replace(self.signature.example(self._rng), state=pose[None]))
            self._rng = rng
            self._map.check_chunk()

    def trials_at(self, steps: int) -> Floats:
        """Chunks that this policy gives in so many steps, each time from the same inputs and noise.

        DDIM stands in for DDPM, whose fresh noise would make any two counts differ.
        """
        diffusion = self.manifest.diffusion.model_copy(update={"sampler": "ddim"})
        manifest = self.manifest.model_copy(update={"diffusion": diffusion, "rewrite": False})
        with warnings.catch_warnings(action="ignore"):  # loading this policy gave them already
            other = OnnxPolicy(
                self._path,
                manifest,
                self._profile,
                device=self.device,
                steps=steps,
                threads=self._threads,
            )
        return other._trials()

    def _trials(self) -> Floats:
        """[trials, rows, joints], in shares of each joint's range."""
        self.reset(0)
        examples = [self.signature.example(self._rng) for _ in range(TRIALS)]
        chunks: Floats = np.array([self.predict(example) for example in examples])
        return chunks / (self._profile.upper - self._profile.lower)

    def _stages(self) -> Stages | None:
        graph = Graph(self._graph, self._spec.example | self._spec.steps[0])
        return None if graph.opaque else Stages(graph, self._spec, self.device, self._threads)

    def _rewrite(self) -> Stages | None:
        """Switch to the staged network, if that gives the outputs of the original."""
        try:
            if stages := self._stages():
                self._check_agreement(staged := stages.network())
                self.network = staged
        except Exception as error:  # A failed speed-up must not stop a graph that runs.
            text = f"{self._graph}: running as exported, since {_cause(error)}"
            warnings.warn(text, stacklevel=2)
            return None
        return stages

    def _check_agreement(self, staged: Network) -> None:
        feeds = self.encode(self.signature.example(self._rng))
        self.network.observe(feeds)
        staged.observe(feeds)
        for step in sorted({0, len(self._steps) - 1}):
            noise = self._rng.standard_normal(self.signature.shape)
            expected, found = self.network(noise, step), staged(noise, step)
            size = np.abs(expected[np.isfinite(expected)]).max(initial=0)
            if not np.allclose(found, expected, 0, REWRITE_TOLERANCE * size, equal_nan=True):
                raise InputError("its faster form gives other outputs")

    def _try_int8(self, stages: Stages | None) -> None:
        """Switch to int8 weights, if whole chunks stay within the manifest's tolerance."""
        exact, tolerance = self.network, self.manifest.int8_tolerance
        try:
            check_support(self.device)
            if not (stages := stages or self._stages()):
                raise InputError("the graph cannot be rewritten")
            expected = self._trials()
            for network in quantised_networks(stages):
                self.network = network
                self.int8_error = moved = float(np.abs(self._trials() - expected).max())
                if moved <= INT8_MARGIN * tolerance:
                    break
            self.int8 = moved <= tolerance
            cause = (
                f"moves an action by {moved:.2%} of its joint's range; "
                f"int8_tolerance allows {tolerance:.2%}"
            )
        except Exception as error:  # As in `_rewrite`.
            cause = f"cannot be applied: {_cause(error)}"
        if not self.int8:
            self.network = exact
            warnings.warn(f"{self._graph}: keeping float32, since int8 {cause}", stacklevel=2)

    def encode(self, observation: Observation, noise: Tensors | None = None) -> Tensors:
        """The inputs of the model that come from an observation."""
        feeds = self.signature.feeds(observation) | (noise or self._draw_noise(observation))
        return feeds | self.encoder.run(feeds) if self.encoder else feeds

    def _draw_noise(self, observation: Observation) -> Tensors:
        """The noise input. While the arm moves it is reused, so the policy keeps to one route.

        It is redrawn after one chunk's duration: otherwise noise that means "wait" would never end.
        """
        rows = (observation.time - self._noise_time) * self.manifest.rate_hz
        if not self._noise or observation.planned is None or rows >= self.signature.shape[1]:
            self._noise, self._noise_time = self._fresh_noise(self._rng), observation.time
        return self._noise

    def _fresh_noise(self, rng: np.random.Generator) -> Tensors:
        name, port = self.manifest.inputs.noise, self.signature.noise
        if name is None or port is None:
            return {}
        return {name: rng.standard_normal([size or 1 for size in port.shape]).astype(port.dtype)}

    def _guide(self, observation: Observation) -> samplers.Guide | None:
        if not self._guided or observation.planned is None:
            return None
        # The last row is always the policy's own: otherwise a short chunk could never move on.
        planned = self._map.actions(observation.planned, observation)[: self.horizon - 1]
        weights = guidance_weights(len(planned), observation.delay_rows, self.manifest.seam_rows)
        first = self.manifest.action.first_row
        rows = slice(first, first + len(weights))
        guide = samplers.Guide(np.zeros(self.signature.shape), np.zeros(self.signature.shape))
        guide.target[0, rows] = planned[: len(weights)]
        guide.weight[0, rows][:, self._map.guided] = weights[:, None]
        return guide


def _check_weights(path: Path) -> None:
    """Refuse a graph whose training diverged. Infinities are allowed: masks contain them."""
    for tensor in onnx.load(path, format="protobuf").graph.initializer:
        weights = onnx.numpy_helper.to_array(tensor)
        if weights.dtype.kind == "f" and np.isnan(weights).any():
            raise InputError(f"{path}: weight '{tensor.name}' holds NaN; did its training diverge?")


def _cause(error: Exception) -> str:
    """An unexpected exception keeps its type, so that a bug in a rewrite is recognisable."""
    return str(error) if isinstance(error, InputError) else f"rewriting it raised {error!r:.300}"


def _own_steps(manifest: Manifest) -> int:
    if not manifest.iterative:
        return 1
    return manifest.steps or min(manifest.diffusion.train_steps, MAX_STEPS)


def _steps(manifest: Manifest, asked: int | None, source: str) -> list[samplers.Step]:
    if asked is not None and not 1 <= asked <= MAX_STEPS:
        raise InputError(f"steps: should be 1 to {MAX_STEPS}, not {asked}")
    if not manifest.iterative:
        return [samplers.Step(time=0, clean=(0, 1), advance=(0, 0, 1), pull=0)]
    diffusion, trained = manifest.diffusion, _own_steps(manifest)
    count = asked or trained
    if manifest.kind == "flow":
        return samplers.flow_steps(manifest.flow, count)
    if count > diffusion.train_steps:
        raise InputError(
            f"{source}: steps: {count}, but the network was trained on {diffusion.train_steps} "
            "(train_steps under [diffusion])"
        )
    if count < trained:
        # Leading spacing would start a few steps far below the noise that the sample has.
        diffusion = diffusion.model_copy(update={"sampler": "ddim", "spacing": "trailing"})
    stride, total = diffusion.train_steps // count, diffusion.train_steps
    if count != trained and count * stride < LEAST_SPANNED * total:
        warnings.warn(
            f"steps: {count} steps of {stride} span only {count * stride} of the {total} "
            f"timesteps, which leaves noise in the actions; choose a count that divides {total}",
            stacklevel=2,
        )
    return samplers.diffusion_steps(diffusion, count)


def _step_inputs(
    manifest: Manifest, model: Session, steps: list[samplers.Step], shape: tuple[int, ...]
) -> list[Tensors]:
    """For each step, the inputs that are not part of the observation; all share one sample."""
    names = manifest.inputs
    if not manifest.iterative:
        return [{}]
    sample = {names.sample: np.zeros(shape, model.inputs[names.sample].dtype)}
    port = model.inputs.get(names.time)
    if port is None:  # Exporters drop an input that the network does not use.
        return [sample for _ in steps]
    whole = all(abs(step.time - round(step.time)) < 1e-6 for step in steps)
    if not port.dtype.startswith("float") and not (port.dtype.startswith("int") and whole):
        raise InputError(
            f"{model.source}: input '{names.time}' is {port.dtype}, which cannot hold this "
            "sampler's times; check kind, or set time_scale under [flow]"
        )
    ones = (1,) * len(port.shape)
    times = [step.time if port.dtype.startswith("float") else round(step.time) for step in steps]
    return [sample | {names.time: np.full(ones, time, port.dtype)} for time in times]
