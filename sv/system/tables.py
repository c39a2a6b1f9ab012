"""A folder of vectors and models for some data directories, in the layout of a run's `exp`."""

from dataclasses import dataclass
from pathlib import Path

from sv.errors import InputError
from sv.system.description import part_folder
from sv.system.part import Part
from sv.system.stream import Stream


@dataclass(frozen=True)
class Tables:
    """Each table is `<folder of its extractor or back end>/<name of its data directory>.scp`."""

    folder: Path

    def scp(self, part: Part, folder: str, name: str) -> Path:
        return self.folder / part_folder(part.gender) / folder / f"{name}.scp"

    def vectors(self, part: Part, stream: Stream, name: str) -> Path:
        return self.scp(part, stream.extractor.folder, name)

    def models(self, part: Part, stream: Stream, name: str) -> dict[str, Path]:
        """For each kind of model that the stream has."""
        names = name, f"{name}.anti"
        return {kind: self.scp(part, stream.folder, table) for kind, table in zip(stream.kinds, names, strict=False)}


def wspecifier(scp: Path) -> str:
    """Writes the archive beside its scp."""
    if "," in str(scp):
        raise InputError(f"{scp.parent} has a comma, which Kaldi's specifiers cannot hold; choose another folder")
    scp.parent.mkdir(parents=True, exist_ok=True)
    return f"ark,scp:{scp.with_suffix('.ark')},{scp}"
