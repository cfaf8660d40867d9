"""Matching a graph's inputs and outputs to its manifest, and naming whatever does not match."""

from collections.abc import Mapping

import numpy as np

from tickguard.app_processor.policies.base import Observation
from tickguard.app_processor.policies.images import frames
from tickguard.app_processor.policies.manifest import MAX_HISTORY, Camera, Manifest
from tickguard.app_processor.policies.mapping import JointMap
from tickguard.app_processor.policies.sessions import Port, Session, Tensors
from tickguard.protocol.errors import InputError, suggest
from tickguard.protocol.robot.profile import Profile

FLOATS = ("float16", "float32", "float64")


class Signature:
    """What the model and its encoder are fed, once checked against the manifest."""

    def __init__(
        self,
        manifest: Manifest,
        profile: Profile,
        model: Session,
        encoder: Session | None,
        source: str,
    ) -> None:
        self._source = source
        names = manifest.inputs
        encoded = encoder.outputs if encoder else {}
        stepped = (names.sample, names.time) if manifest.iterative else ()
        self._ports = {
            name: port for name, port in model.inputs.items() if name not in (*encoded, *stepped)
        } | (encoder.inputs if encoder else {})
        if manifest.iterative and names.sample not in model.inputs:
            raise InputError(
                f"{source}: inputs: sample: the graph has no input '{names.sample}'; "
                f"{suggest(names.sample, model.inputs)}"
            )
        self.noise = self._noise(names.noise)
        """The input that takes standard normal numbers, if there is one."""
        state_keys = list(manifest.state.split or [manifest.state.key])
        self._check_known([*state_keys, *(c.input for c in manifest.cameras)], stepped)

        self.history = self._history(manifest, state_keys)
        self.map = JointMap(manifest.model_copy(update={"history": self.history}), profile, source)
        self.cameras = [self._camera(camera) for camera in manifest.cameras]
        assert manifest.horizon is not None
        self.shape = (1, manifest.horizon, self.map.width)
        """[1, horizon, width]: the shape of the sample and of the model's output."""

        self.output = manifest.action.key or next(iter(model.outputs))
        if self.output not in model.outputs:
            raise InputError(
                f"{source}: action: key: the graph has no output '{self.output}'; "
                f"{suggest(self.output, model.outputs)}"
            )
        if manifest.iterative:
            self.check_actions(f"input '{names.sample}'", model.inputs[names.sample])
        if model.outputs[self.output].shape:
            self.check_actions(f"output '{self.output}'", model.outputs[self.output])

    def feeds(self, observation: Observation) -> Tensors:
        """The observation as graph inputs. An input without a history axis gets the newest row."""
        stacks = [(key, rows, 3) for key, rows in self.map.state(observation).items()]
        stacks += [(c.input, frames(c, observation, self.history), 5) for c in self.cameras]
        feeds = {}
        for key, stack, rank in stacks:
            if port := self._ports.get(key):
                has_history = len(port.shape) == rank
                array = (
                    stack[None, -(port.shape[1] or self.history) :] if has_history else stack[-1:]
                )
                if not port.fits(array.shape):
                    raise InputError(
                        f"{self._source}: the graph's input '{key}' is {port}, but the manifest "
                        f"makes it {list(array.shape)}"
                        + "; declare any padding as width under [state]"
                        * (rank == 3)
                    )
                feeds[key] = np.ascontiguousarray(array, dtype=port.dtype)
        return feeds

    def example(self, rng: np.random.Generator) -> Observation:
        """A random observation of the right shapes, for trying the graph out."""
        images = {
            camera.name: rng.integers(0, 256, (1, *(camera.size or ()), 3), dtype=np.uint8)
            for camera in self.cameras
        }
        return Observation(state=self.map.random_poses(rng, 1), images=images)

    def check_actions(self, what: str, port: Port) -> None:
        """Refuse a sample or output that is not [1, horizon, width]."""
        _, horizon, width = self.shape
        if len(port.shape) != 3 or port.shape[0] not in (None, 1) or port.dtype not in FLOATS:
            raise InputError(
                f"{self._source}: model: the graph's {what} is {port.dtype} {port}, "
                f"not float [1, {horizon}, {width}]"
            )
        _, rows, columns = port.shape
        if rows not in (None, horizon):
            raise InputError(
                f"{self._source}: horizon: {horizon}, but the graph's {what} has {rows} rows"
            )
        if columns is not None and columns != width:
            mismatch = self.map.width_mismatch(f"the graph's {what} has", columns)
            raise InputError(f"{self._source}: {mismatch}")

    def _noise(self, name: str | None) -> Port | None:
        if name is None:
            return None
        place = f"{self._source}: inputs: noise"
        if name not in self._ports:
            raise InputError(f"{place}: the graph has no input '{name}'")
        port = self._ports.pop(name)
        if port.dtype not in FLOATS or None in port.shape[1:]:
            raise InputError(f"{place}: '{name}' is {port.dtype} {port}, not floats of fixed shape")
        return port

    def _check_known(self, keys: list[str], stepped: tuple[str, ...]) -> None:
        for name, port in self._ports.items():
            if name not in keys:
                raise InputError(
                    f"{self._source}: nothing feeds the graph's input '{name}' {port}; the "
                    f"manifest names {', '.join([*stepped, *keys])}. Set the name under [inputs], "
                    "or as the key of [state] or a [[camera]]"
                )

    def _history(self, manifest: Manifest, state_keys: list[str]) -> int:
        lengths: Mapping[str, int] = {
            name: port.shape[1]
            for name, port in self._ports.items()
            if len(port.shape) == (3 if name in state_keys else 5) and port.shape[1]
        }
        if not lengths:
            return manifest.history or 1
        name = max(lengths, key=lengths.__getitem__)
        if manifest.history not in (None, lengths[name]) or lengths[name] > MAX_HISTORY:
            raise InputError(
                f"{self._source}: history: {manifest.history or f'at most {MAX_HISTORY}'}, but "
                f"the graph's input '{name}' has {lengths[name]} rows"
            )
        return lengths[name]

    def _camera(self, camera: Camera) -> Camera:
        """The camera with the size that the graph gives it."""
        key, place = camera.input, f"{self._source}: camera '{camera.name}'"
        if key not in self._ports:
            raise InputError(f"{place}: the graph has no input '{key}'")
        port = self._ports[key]
        if len(port.shape) not in (4, 5) or (port.dtype == "uint8") != (camera.dtype == "uint8"):
            raise InputError(
                f"{place}: the graph's input '{key}' is {port.dtype} {port}, "
                f"not {camera.dtype} images"
            )
        height, width = port.shape[-2:] if camera.layout == "chw" else port.shape[-3:-1]
        if camera.size is not None:
            return camera
        if not height or not width:
            raise InputError(f"{place}: size: missing, and the graph's input {port} leaves it open")
        return camera.model_copy(update={"size": (height, width)})
