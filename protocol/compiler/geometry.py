"""The host's geometry as a shared library. An install imports this module, and has no numpy."""

import ast
import ctypes
import struct
from collections.abc import Sequence
from functools import cache
from typing import Any

from tickguard.protocol.compiler.store import Library, module_path

KERNEL = "tickguard.protocol.robot.kernel"
COMPILER = [f"tickguard.protocol.compiler.{n}" for n in ("floats", "translate", "toolchain")]
ENTRIES = "carry", "survey", "measure", "project"


def compile_kernel(
    target: str = "native", modules: Sequence[str] = (KERNEL,), entries: Sequence[str] = ENTRIES
) -> bytes:
    from tickguard.protocol.compiler.floats import FloatTranslator
    from tickguard.protocol.compiler.toolchain import shared_library

    source = ast.parse("".join(module_path(each).read_text("utf-8") for each in modules))
    return shared_library(FloatTranslator(source).translate(entries), target)


GEOMETRY = Library("geometry", lambda: [KERNEL, *COMPILER, __name__], compile_kernel)
load = cache(GEOMETRY.load)


class Call:
    """One of the ENTRIES, with its tuples. It takes the rest: contiguous arrays, then numbers."""

    library = staticmethod(load)

    def __init__(self, name: str, *tuples: tuple[Any, ...]) -> None:
        self._name, self._tuples, self._function = name, tuples, getattr(self.library(), name)
        self._blocks = [ctypes.create_string_buffer(_pack(arrays)) for arrays in tuples]
        self._head = _pack(tuple(map(ctypes.addressof, self._blocks)))

    def __call__(self, *given: Any) -> None:
        self._function(self._head + _pack(given))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has its arrays at other addresses."""
        return type(self), (self._name, *self._tuples)


def _pack(values: tuple[Any, ...]) -> bytes:
    words: list[int] = []
    for value in values:
        if isinstance(value, int):
            words.append(value)
        elif isinstance(value, float):
            words += struct.unpack("N", struct.pack("d", value))
        elif value.size and value.flags.writeable:  # the quicker way, which also checks the layout
            words += ctypes.addressof(ctypes.c_char.from_buffer(value)), len(value)
        else:
            words += value.ctypes.data, len(value)
    return struct.pack(f"{len(words)}N", *words)
