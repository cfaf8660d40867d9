"""Build a whole package from a checkout in which Git made text files of the links."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FOLDERS = ("protocol", "safety_mcu", "app_processor", "firmware_sim", "hil")


class FoldersForLinks(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # tickguard/__init__.py finds them
        for name in FOLDERS:
            link = Path("tickguard", name)
            if Path(self.root, link).is_file():
                build_data["force_include"][name] = str(link)
                self.build_config.build_reserved_paths.add(str(link))  # leave the text file out
