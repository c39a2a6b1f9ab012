#!/usr/bin/env python3
"""Join the tables of the jobs of extract_vectors.py, and hold each set to its loss budget.

Usage: gather_vectors.py [options] <system-dir> <data> <tables-dir> <number-of-jobs>
"""

from pathlib import Path

from sv import cli
from sv.daily.lists import check_losses
from sv.io.text import read_table, write_table
from sv.progress import SkipSettings
from sv.system.loading import StoredSystem
from sv.system.tables import ENROLL, TEST, UTTERANCES, TableFolder, job_file


def main(system_dir: str, data: str, tables_dir: str, jobs: str, *, skip: SkipSettings) -> None:
    def joined(path: Path) -> dict[str, str]:
        shares = filter(Path.exists, (job_file(path, job) for job in range(1, int(jobs) + 1)))
        return {key: value for share in shares for key, value in read_table(share).items()}

    system = StoredSystem(system_dir)
    folder = TableFolder(Path(tables_dir), system.files.description)
    for name, table in (ENROLL, UTTERANCES), (TEST, TEST):
        for scp in {scp for gender in system.parts for scp in folder.vector_files(gender, table).values()}:
            if entries := joined(scp):
                write_table(scp, entries)
        utts, reasons = read_table(Path(data, name, "utt2spk"), 2), joined(folder.folder / f"{name}.skipped")
        skipped = check_losses(system, Path(data, name), utts, name == ENROLL, reasons, skip)
        write_table(Path(data, name, "skipped"), skipped)


if __name__ == "__main__":
    cli.run(main)
