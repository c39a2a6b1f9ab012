"""Gives the package a command for each tool, and puts the recipes in the wheel under sv/share."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

_SHARED = (
    "conf/*.*",
    "conf/streams/*",
    "local/**/*.py",
    "steps/**/*.sh",
    "steps/**/*.py",
    "utils/*.*",
    "egs/*/run.sh",
    "egs/*/cmd.sh",
)


class Tools(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        tools = sorted(Path(self.root).glob("sv/bin/*.py"))
        metadata["scripts"] = {tool.name: "sv.installed:run_tool" for tool in tools}


class Recipes(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """A wheel cannot hold links, so those in utils become copies. An editable install uses the checkout's files."""
        for pattern in _SHARED if version == "standard" else ():
            for path in Path(self.root).glob(pattern):
                build_data["force_include"][str(path)] = f"sv/share/{path.relative_to(self.root).as_posix()}"
