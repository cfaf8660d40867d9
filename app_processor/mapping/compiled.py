"""The map's kernels as a shared library. An install imports this module, and has no numpy."""

from functools import cache, partial

from tickguard.protocol.compiler import geometry
from tickguard.protocol.compiler.store import Library

KERNELS = [f"{__package__}.kernels.{name}" for name in ("pixels", "cells", "distances", "solids")]
ENTRIES = "drop_spray", "bridge", "pool", "fuse", "spread", "query", "touch", "survey_cells", "grow"

MAPPING = Library(
    "map",
    lambda: [*KERNELS, *geometry.COMPILER, geometry.__name__, __name__],
    partial(geometry.compile_kernel, "native", KERNELS, ENTRIES),
    brief=False,
)


class Call(geometry.Call):
    """Other threads run meanwhile."""

    library = staticmethod(cache(MAPPING.load))
