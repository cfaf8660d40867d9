"""What a build adds to the source: the compiled libraries, and folders where Git left no links."""

import os
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FOLDERS = ("protocol", "safety_mcu", "app_processor", "firmware_sim", "hil")
BUILT = "tickguard/protocol/compiler/built"


class Hook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if self.target_name == "wheel" and os.name == "posix":
            self._compile(version, build_data)
        if version == "editable":
            return  # tickguard/__init__.py finds the folders
        for name in FOLDERS:
            link = Path("tickguard", name)
            if Path(self.root, link).is_file():
                build_data["force_include"][name] = str(link)
                self.build_config.build_reserved_paths.add(str(link))  # leave the text file out

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()

    def _compile(self, version: str, build_data: dict[str, Any]) -> None:
        sys.path.insert(0, self.root)
        from tickguard.app_processor.mapping.compiled import MAPPING
        from tickguard.protocol.compiler.geometry import GEOMETRY
        from tickguard.protocol.compiler.store import FOLDER
        from tickguard.safety_mcu.compiler.library import GOVERNOR

        for library in (GOVERNOR, GEOMETRY, MAPPING):
            library.build(FOLDER if version == "editable" else Path(self._scratch.name))
        if version == "editable":
            return
        for file in Path(self._scratch.name).iterdir():
            build_data["force_include"][str(file)] = f"{BUILT}/{file.name}"
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
