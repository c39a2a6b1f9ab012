#!/usr/bin/env python3
"""Check a data directory against Kaldi's rules, and name the file and line of the first fault.

Also known as utils/validate_data_dir.sh.

Usage: validate_data_dir.py [options] <data-dir>
 e.g.: validate_data_dir.py --no-text --no-feats data/train
See also: fix_data_dir.py
"""

from pathlib import Path

from sv import cli
from sv.datatools.validate import ValidateSettings, validate


def main(data_dir: str, *, settings: ValidateSettings) -> None:
    validate(Path(data_dir), settings)
    cli.log.info("%s is valid", data_dir)


if __name__ == "__main__":
    cli.run(main, error_status=1)
