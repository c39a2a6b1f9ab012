#!/usr/bin/env python3
"""Gather the models of a finished run into a new folder, or say why they cannot make a system.

Usage: export_system.py <data> <exp> <system-dir>
"""

from pathlib import Path

from sv import cli
from sv.daily.export import export_system, obstacle


def main(data: str, exp: str, system_dir: str) -> None:
    if reason := obstacle(Path(data), Path(exp)):
        cli.log.warning("No system to enrol and verify with: %s", reason)
    else:
        export_system(Path(data), Path(exp), Path(system_dir))


if __name__ == "__main__":
    cli.run(main)
