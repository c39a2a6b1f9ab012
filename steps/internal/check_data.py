#!/usr/bin/env python3
"""Refuse data that a later stage would, and sample a training set that is too large for the back ends.

Usage: check_data.py [options] <data>
"""

from pathlib import Path

from sv import cli
from sv.errors import InputError
from sv.frontend.augment import NOISE_KINDS
from sv.io.lists.datadir import DataDir
from sv.io.text import write_table
from sv.recipe.roles import RESERVED_NAMES, check_roles, of_gender, roles_of, sampled_roles
from sv.recipe.sets import read_pairs
from sv.recipe.settings import DataSettings


def main(data_dir: str, *, settings: DataSettings) -> None:
    data = Path(data_dir)
    train, pairs = DataDir.read(data / "train"), read_pairs(data)
    if reserved := {*pairs, *pairs.values()} & RESERVED_NAMES:
        raise InputError(f"{data / 'test2enroll'}: the name {min(reserved)} is reserved; rename that set")
    copies = len(NOISE_KINDS) if settings.noisy_copies and "wav.scp" in train.tables else 0
    roles: dict[str, str] = {}
    for gender in ("f", "m") if settings.gender_dependent else (".",):
        utterances = of_gender(train, gender, data / "train")
        if any(of_gender(DataDir.read(data / name), gender, data / name).utt2spk for name in set(pairs.values())):
            check_roles(utterances, Path("exp", gender, "sets"))
        roles |= sampled_roles(utterances, settings.max_background, 1 + copies)
    if roles != roles_of(train):
        write_table(data / "train/utt2roles", roles)


if __name__ == "__main__":
    cli.run(main, echo=False)
