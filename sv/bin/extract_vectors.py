#!/usr/bin/env python3
"""Compute one job's share of the vectors that a system needs to score the trials in <data>.

This is the parallel part of steps/score_trials.sh, which makes <data>, with its directories enroll and test.

Usage: extract_vectors.py [options] <system-dir> <data> <tables-dir>
 e.g.: extract_vectors.py --job=1/4 exp/system new/data new/exp/tables
See also: score_trials.py
"""

from contextlib import ExitStack
from pathlib import Path

from sv import cli
from sv.daily.lists import Extraction
from sv.io.jobs import JobSettings
from sv.io.kaldi.tables import open_writer
from sv.io.lists.datadir import DataDir
from sv.io.text import write_table
from sv.progress import Skips, SkipSettings
from sv.system.loading import StoredSystem
from sv.system.selection import SelectionSettings
from sv.system.tables import ENROLL, TEST, UTTERANCES, TableFolder, job_file, wspecifier


def main(system_dir: str, data_dir: str, tables_dir: str, *, selection: SelectionSettings, jobs: JobSettings) -> None:
    system, job = StoredSystem(system_dir), jobs.job.partition("/")[0]
    outputs, baseline = selection.select(system)
    extraction = Extraction(system, outputs.values(), baseline)
    folder = TableFolder(Path(tables_dir), system.files.description)
    folder.folder.mkdir(parents=True, exist_ok=True)
    lists = ["utt2spk", "spk2gender", "wav.scp", "segments", *system.vector_tables]
    for name, table in (ENROLL, UTTERANCES), (TEST, TEST):
        data = DataDir.read(Path(data_dir, name), names=lists)
        skips, writers = Skips(SkipSettings(max_skipped=100)), {}
        with ExitStack() as stack:
            for row in extraction.rows(Path(data_dir, name), data, name == ENROLL, jobs, skips):
                if (key := (row.gender, row.names)) not in writers:
                    scp = job_file(folder.vector_files(row.gender, table)[row.names[0]], job)
                    writers[key] = stack.enter_context(open_writer(wspecifier(scp)))
                writers[key](row.key, row.array)
        write_table(job_file(folder.folder / f"{name}.skipped", job), skips.reasons)


if __name__ == "__main__":
    cli.run(main)
