"""A user's Kaldi data directory, given in place of a corpus."""

from pathlib import Path

from sv.datatools.relative_paths import absolute_table
from sv.datatools.user_dirs import require_coverage
from sv.errors import InputError
from sv.io.lists.datadir import DataDir


def read_prepared(path: Path, required: list[str]) -> DataDir:
    """Its utt2spk, any segments, and the required tables. The audio paths hold from any directory."""
    data = DataDir.read(path, names=["utt2spk", "segments", *required])
    if absent := [name for name in required if name not in data.tables]:
        raise InputError(f"{path} has no {absent[0]}; this recipe needs {' and '.join(required)}")
    for name in data.tables:
        require_coverage(data, path, name)
    data.tables["wav.scp"] = absolute_table(path / "wav.scp", data.tables["wav.scp"])
    return data
