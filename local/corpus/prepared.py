"""A user's Kaldi data directory, given in place of a corpus."""

from pathlib import Path

from corpus.relative_paths import absolute_table
from sv.errors import InputError, examples
from sv.io.datadir import DataDir


def require_coverage(data: DataDir, path: Path, table: str) -> None:
    if lost := data.uncovered(table):
        raise InputError(
            f"{path / table} has nothing for {len(lost)} utterances: {examples(lost)}; "
            "add them, or drop them with utils/fix_data_dir.sh"
        )


def read_prepared(path: Path, required: list[str]) -> DataDir:
    """Its utt2spk, any segments, and the required tables. The audio paths hold from any directory."""
    data = DataDir.read(path, names=["utt2spk", "segments", *required])
    if absent := [name for name in required if name not in data.tables]:
        raise InputError(f"{path} has no {absent[0]}; this recipe needs {' and '.join(required)}")
    for name in data.tables:
        require_coverage(data, path, name)
    data.tables["wav.scp"] = absolute_table(path / "wav.scp", data.tables["wav.scp"])
    return data
