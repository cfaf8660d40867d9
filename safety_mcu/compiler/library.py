"""The core as a shared library, which an install builds.

Its name holds a hash of the source, so one that is out of date is never loaded. A checkout whose
source has changed builds it again at the next start.
"""

import ast
import ctypes
import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from tickguard.protocol.errors import InputError, TickguardError, file_error
from tickguard.safety_mcu.bundle import bundle, bundled_modules, module_path

CORE = "tickguard.safety_mcu.core.governor"
COMPILER = (
    "tickguard.safety_mcu.bundle",
    "tickguard.safety_mcu.compiler.translate",
    "tickguard.safety_mcu.compiler.toolchain",
    __name__,
)
ENTRIES = "run_tick", "receive", "pose_stages", "locate_points", "measure_planes", "measure_spheres"
FOLDER = Path(__file__).with_name("built")
SOURCES = "sources.txt"  # the modules that the library was made from


def compile_core(source: str, target: str = "native") -> bytes:
    """A library with the ENTRIES of a bundle."""
    from tickguard.safety_mcu.compiler.toolchain import shared_library
    from tickguard.safety_mcu.compiler.translate import CheckedTranslator, viper_functions

    c = CheckedTranslator(viper_functions(ast.parse(source))).translate(ENTRIES)
    return shared_library(c, target)


def build(folder: Path = FOLDER) -> Path:
    """Other processes may be doing the same, so each file appears whole."""
    modules = [*bundled_modules(CORE), *COMPILER]
    library = folder / _name(modules)
    contents = {library: compile_core(bundle(CORE)), folder / SOURCES: "\n".join(modules).encode()}
    try:
        folder.mkdir(exist_ok=True)
        for old in set(folder.glob("core-*.so")) - {library}:
            old.unlink(missing_ok=True)
        for path, content in contents.items():
            draft = path.with_suffix(f".{os.getpid()}")
            draft.write_bytes(content)
            draft.replace(path)
    except OSError as error:
        raise file_error(folder, error) from None
    return library


@cache
def load() -> ctypes.CDLL:
    """Its calls keep Python's lock: another thread would hold it for longer than a tick takes."""
    return ctypes.PyDLL(str(_built() or _rebuilt()))


def bind(name: str, *arguments: Any, library: ctypes.CDLL | None = None) -> Callable[[], int]:
    """A call of one of the ENTRIES. Its arrays cannot move or change their size while it lives."""
    function, words, pinned = getattr(library or load(), name), [0], []
    for argument in arguments:
        if isinstance(argument, int):
            words.append(argument)
        else:
            pinned.append(ctypes.c_char.from_buffer(argument))
            words += ctypes.addressof(pinned[-1]), len(argument)
    block = (ctypes.c_size_t * len(words))(*words)
    vars(block)["pinned"] = pinned

    def call() -> int:
        result: int = function(block)
        if result < 0:
            failure = ctypes.string_at(block[0]).decode()
            raise TickguardError(f"the governor failed its own check: {failure}")
        return result

    return call


def _built() -> Path | None:
    try:
        library = FOLDER / _name((FOLDER / SOURCES).read_text("utf-8").split())
    except (FileNotFoundError, ModuleNotFoundError):
        return None
    return library if library.exists() else None


def _rebuilt() -> Path:
    from tickguard.safety_mcu.compiler.toolchain import has_compiler

    if not has_compiler():
        raise InputError(
            "the governor's source has changed since it was compiled; install again, with "
            "`pip install -e .` in tickguard's folder"
        )
    return build()


def _name(modules: list[str]) -> str:
    sources = b"".join(module_path(module).read_bytes() for module in modules)
    return f"core-{os.uname().machine}-{hashlib.sha256(sources).hexdigest()[:16]}.so"
