"""Where compiled libraries are kept. An install builds them.

A library's name holds a hash of its source, so one that is out of date is never loaded. A checkout
whose source has changed builds it again at the next start.
"""

import ctypes
import hashlib
import importlib.util
import os
import platform
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tickguard.protocol.errors import InputError, file_error

FOLDER = Path(__file__).with_name("built")


@dataclass(frozen=True)
class Library:
    name: str
    modules: Callable[[], Sequence[str]]  # all that it is made from, its compiler's too
    compile: Callable[[], bytes]
    brief: bool = True  # its calls keep Python's lock: another thread would hold it for longer

    def build(self, folder: Path = FOLDER) -> Path:
        """Other processes may be doing the same, so each file appears whole."""
        modules = self.modules()
        library, sources = folder / self._file(modules), folder / f"{self.name}.txt"
        contents = {library: self.compile(), sources: "\n".join(modules).encode()}
        try:
            folder.mkdir(exist_ok=True)
            for old in set(folder.glob(f"{self.name}-*.so")) - {library}:
                old.unlink(missing_ok=True)
            for path, content in contents.items():
                draft = path.with_suffix(f".{os.getpid()}")
                draft.write_bytes(content)
                draft.replace(path)
        except OSError as error:
            raise file_error(folder, error) from None
        return library

    def load(self) -> ctypes.CDLL:
        return (ctypes.PyDLL if self.brief else ctypes.CDLL)(str(self._built() or self._rebuilt()))

    def _built(self) -> Path | None:
        try:
            library = FOLDER / self._file((FOLDER / f"{self.name}.txt").read_text("utf-8").split())
        except (FileNotFoundError, ModuleNotFoundError):
            return None
        return library if library.exists() else None

    def _rebuilt(self) -> Path:
        from tickguard.protocol.compiler.toolchain import has_compiler

        if not has_compiler():
            raise InputError(
                f"the {self.name}'s source has changed since it was compiled; install again, with "
                "`pip install -e .` in tickguard's folder"
            )
        return self.build()

    def _file(self, modules: Sequence[str]) -> str:
        sources = b"".join(module_path(module).read_bytes() for module in modules)
        return f"{self.name}-{platform.machine()}-{hashlib.sha256(sources).hexdigest()[:16]}.so"


def module_path(module: str) -> Path:
    spec = importlib.util.find_spec(module)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"no module {module}")
    return Path(spec.origin)
