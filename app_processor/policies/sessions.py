"""ONNX Runtime sessions with a fixed number of threads, on the device asked for."""

import os
import sys
import warnings
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

# ONNX Runtime sends usage data to Microsoft unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime as ort
from numpy.typing import NDArray

from tickguard.protocol.errors import InputError, suggest

Tensors: TypeAlias = dict[str, NDArray[Any]]

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"
PROVIDERS = {
    "cpu": (),
    "cuda": (CUDA,),
    "tensorrt": ("TensorrtExecutionProvider", CUDA),
    "coreml": ("CoreMLExecutionProvider",),
}
DTYPES = {"float": "float32", "double": "float64"}


@dataclass(frozen=True)
class Port:
    """An input or output of a graph. A dimension that the graph leaves open is None."""

    shape: tuple[int | None, ...]
    dtype: str

    def fits(self, shape: tuple[int, ...]) -> bool:
        return len(shape) == len(self.shape) and all(
            own in (None, given) for own, given in zip(self.shape, shape, strict=True)
        )

    def __str__(self) -> str:
        return f"[{', '.join('?' if size is None else str(size) for size in self.shape)}]"


def choose_device(device: str) -> str:
    """`device` if this build of ONNX Runtime has it; else the next best, with a warning."""
    device = device.strip().lower()
    if device == "mps":
        warnings.warn("device: ONNX Runtime has no mps; trying coreml in its place", stacklevel=2)
        device = "coreml"
    if device not in PROVIDERS:
        raise InputError(f"device: unknown device '{device}'; use {', '.join(PROVIDERS)} or mps")
    available = ort.get_available_providers()
    found = _best(device, available)
    if found != device:
        warnings.warn(
            f"device: this build of ONNX Runtime has no {device} (only {', '.join(available)}); "
            f"falling back to {found.upper()}",
            stacklevel=2,
        )
    return found


def _best(device: str, providers: list[str]) -> str:
    usable = tuple(provider for provider in PROVIDERS[device] if provider in providers)
    return next((name for name, needs in PROVIDERS.items() if needs == usable), "cpu")


def session_options(threads: int = 1) -> Any:
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    # A spinning worker would take the core that heartbeats and the governor need.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4
    return options


class Session:
    """One graph, ready to run. ONNX Runtime releases the GIL while it computes."""

    def __init__(
        self,
        model: Path | bytes,
        source: str,
        device: str = "cpu",
        threads: int = 1,
        weights: Mapping[str, NDArray[Any]] | None = None,
    ) -> None:
        self.source = source
        if isinstance(model, Path) and not model.is_file():
            beside = [path.name for path in model.parent.glob("*.onnx")]
            hint = f"; {suggest(model.name, beside)}" if beside else ""
            raise InputError(f"{source}: no such file{hint}")
        options = session_options(threads)
        values = [ort.OrtValue.ortvalue_from_numpy(array) for array in (weights or {}).values()]
        if weights:
            options.add_external_initializers(list(weights), values)
        try:
            self._session = _start(model, options, device)
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise InputError(f"{source}: not a usable ONNX graph: {_cause(error)}") from None
        self._session.disable_fallback()
        self.device = _best(device, self._session.get_providers())
        if self.device != device:
            warnings.warn(
                f"device: {device} did not start; falling back to {self.device.upper()}",
                stacklevel=2,
            )
        self.inputs = _ports(self._session.get_inputs())
        self.outputs = _ports(self._session.get_outputs())

    def run(self, feeds: Mapping[str, NDArray[Any]]) -> Tensors:
        """All outputs; feeds that the graph does not take are left out."""
        try:
            results = self._session.run(None, {name: feeds[name] for name in self.inputs})
        except Exception as error:
            raise InputError(f"{self.source}: the graph failed: {_cause(error)}") from None
        return dict(zip(self.outputs, results, strict=True))

    def bind(self, feeds: Tensors, results: Tensors) -> Callable[[], None]:
        """A call that reads the current contents of `feeds`, and fills `results`."""
        if self.device != "cpu":
            # An accelerator copies an input when it is bound, and would miss later changes.
            def copy() -> None:
                outputs = self.run(feeds)
                for name, array in results.items():
                    array[...] = outputs[name]

            return copy
        binding = self._session.io_binding()
        values = {
            name: ort.OrtValue.ortvalue_from_numpy(array)
            for name, array in {**{name: feeds[name] for name in self.inputs}, **results}.items()
        }
        for name in self.inputs:
            binding.bind_ortvalue_input(name, values[name])
        for name in results:
            binding.bind_ortvalue_output(name, values[name])

        def call(keep_alive: object = (values, feeds, results)) -> None:
            try:
                self._session.run_with_iobinding(binding)
            except Exception as error:
                raise InputError(f"{self.source}: the graph failed: {_cause(error)}") from None

        return call


def _start(model: Path | bytes, options: Any, device: str) -> Any:
    if device == "cpu":
        # On the CPU the fused kernel takes several times as long as its two parts.
        options.add_session_config_entry(
            "optimization.disable_specified_optimizers", "SkipLayerNormFusion"
        )
        return ort.InferenceSession(model, options, [CPU])
    # Why a provider fails is printed to standard output, which may be carrying JSON.
    with redirect_stdout(sys.stderr):
        if CUDA in PROVIDERS[device] and hasattr(ort, "preload_dlls"):  # since 1.21
            ort.preload_dlls()  # the loader does not find a CUDA that came from pip
        return ort.InferenceSession(model, options, [*PROVIDERS[device], CPU])


def _ports(arguments: list[Any]) -> dict[str, Port]:
    ports = {}
    for argument in arguments:
        kind = argument.type.removeprefix("tensor(").removesuffix(")")
        shape = tuple(size if isinstance(size, int) else None for size in argument.shape)
        ports[argument.name] = Port(shape, DTYPES.get(kind, kind))
    return ports


def _cause(error: Exception) -> str:
    return " ".join(str(error).split(" : ")[-1].split())[:400]
