#!/usr/bin/env python3
"""Hold a data directory to its loss budget, and write its frame counts and its list of skipped utterances.

With <prefix>, the merged outputs of extract_features.py (<prefix>.mfcc.scp, <prefix>.vad.scp and <prefix>.counts)
become the directory's features. Without it, the features that the directory has are read and checked.

Usage: summarise_features.py [options] <data-dir> [<prefix>]
 e.g.: summarise_features.py data/train exp/mfcc/train
See also: extract_features.py
"""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sv import cli
from sv.errors import InputError, examples
from sv.io.kaldi.tables import open_lookup, read_arrays
from sv.io.text import read_table, write_table
from sv.progress import SkipSettings, progress
from sv.recipe.skipped import add_losses, all_losses
from sv.settings import setting


@dataclass(frozen=True)
class Options(SkipSettings):
    parent: str = setting("", "The directory that <data-dir> holds further features of, and that shares its losses")


class Count(NamedTuple):
    frames: int
    voiced: int
    reason: str = ""


def extracted(prefix: str) -> Iterator[tuple[str, Count]]:
    for utt, line in read_table(Path(f"{prefix}.counts")).items():
        frames, voiced, *reason = line.split(None, 2)
        yield utt, Count(int(frames), int(voiced), *reason)


def existing(data: Path) -> Iterator[tuple[str, Count]]:
    has_vad = (data / "vad.scp").exists()
    if not has_vad:
        cli.log.warning("%s has no vad.scp, so every frame counts as speech", data)
    with open_lookup(f"scp:{data}/vad.scp", 1) if has_vad else nullcontext() as vad:
        for utt, feats in progress(read_arrays(f"scp:{data}/feats.scp", ndim=2), "utterances"):
            decisions = np.ones(len(feats)) if vad is None else vad[utt]
            if len(decisions) != len(feats):
                raise InputError(
                    f"{data}: {utt} has {len(feats)} frames in feats.scp but {len(decisions)} in vad.scp; "
                    "compute the VAD again from these features"
                )
            yield utt, Count(len(feats), int(np.count_nonzero(decisions)), "" if decisions.any() else "no speech")


def main(data_dir: str, prefix: str = "", *, options: Options) -> None:
    data = Path(data_dir)
    utts = read_table(data / "utt2spk", 2)
    found = dict(extracted(prefix) if prefix else existing(data))
    source = "feats.scp" if not prefix else "segments" if (data / "segments").exists() else "wav.scp"
    if extra := sorted(found.keys() - utts.keys()):
        raise InputError(
            f"{data}/{source} has {len(extra)} utterances that utt2spk lacks: {examples(extra)}; "
            "fix_data_dir.sh removes them"
        )
    counts = {utt: found.get(utt, Count(0, 0, f"not in {source}")) for utt in utts}
    reasons = {utt: count.reason for utt, count in counts.items() if count.reason}
    skipped = (
        add_losses(Path(options.parent), reasons, options) if options.parent else all_losses(data, reasons, options)
    )

    tables = {
        "utt2num_frames": {utt: str(count.frames) for utt, count in counts.items() if count.frames},
        "utt2num_voiced": {utt: str(count.voiced) for utt, count in counts.items() if count.frames},
        "skipped": skipped,
    }
    if prefix:  # feats.scp comes last, as it tells later steps that the directory is ready.
        tables |= {
            "vad.scp": read_table(Path(f"{prefix}.vad.scp")),
            "feats.scp": read_table(Path(f"{prefix}.mfcc.scp")),
        }
    for name, table in tables.items():
        (data / name).unlink(missing_ok=True)  # Writing through a link would change another directory.
        write_table(data / name, table)


if __name__ == "__main__":
    cli.run(main)
