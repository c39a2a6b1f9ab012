#!/usr/bin/env python3
"""Write what the package holds as `pretrained`: a system's compensated back end and its calibration.

The network and the training vectors are left out. Stores and indexes are bound to the network alone, so they work with
every system that this writes.

Usage: pack_pretrained.py <system-dir> <system-dir-out>
"""

import shutil
from dataclasses import replace
from pathlib import Path

from sv import cli
from sv.errors import InputError
from sv.network.conventions import NetworkSettings
from sv.network.hub import is_campplus
from sv.system.backends.compensated import CompensatedCosine
from sv.system.extractors.network import Embedding
from sv.system.files import MANIFEST
from sv.system.loading import StoredSystem
from sv.system.outputs import ScoreOptions
from sv.system.part import Part
from sv.system.saving import save_system
from sv.system.stream import Stream
from sv.system.system import System

# All that stored vectors depend on, beside the network. Whatever changes these needs a new binding.
BINDING, BAND, SETTINGS = "pretrained-campplus", 16000, NetworkSettings(half_seconds=2, both_bands=True)


def main(system_dir: str, out: str) -> None:
    system = StoredSystem(system_dir)
    part = system.parts.get("all")
    match part.streams if part and system.band == BAND and not system.noises else None:
        case [Stream(name, Embedding() as extractor, CompensatedCosine() as backend, None)] if (
            extractor.options == SETTINGS and is_campplus(extractor.network)
        ):
            bare = CompensatedCosine(backend.options, backend.parameters)
            stream = Stream(name, Embedding(SETTINGS), bare, options=ScoreOptions(norm="none"))
        case _:
            raise InputError(f"{system_dir} is not made of CAM++ and the preset pretrained; use it as it is")
    if Path(out, MANIFEST).exists() and StoredSystem(out).binding("store") == BINDING:  # From an earlier run.
        shutil.rmtree(out)
    parts: dict[str, Part] = {"all": replace(system.parts["all"], streams=[stream])}
    save_system(System(parts, BAND, bindings={"store": BINDING, "index": BINDING}), out)
    cli.log.info("Wrote %s", out)


if __name__ == "__main__":
    cli.run(main)
