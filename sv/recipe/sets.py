"""The usable utterances of each role, enrolment set and test set, for each gender that has its own models.

A part is `exp`, or `exp/f` and `exp/m` with gender-dependent models. Its `sets/` holds a data directory for each role
and set. In an enrolment set there, the speakers are the models.
"""

import logging
import shutil
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sv.errors import InputError, examples
from sv.frontend.augment import NOISE_KINDS
from sv.io.datadir import DataDir
from sv.io.score_matrix import check_size
from sv.io.text import read_entries, write_lines, write_table
from sv.io.trials import read_trials, write_trials

log = logging.getLogger(__name__)

SVM_ROLES = ("background", "nap", "tnorm", "znorm")
DEFAULT_ROLES = ("ubm", "anchors", *SVM_ROLES)
ROLES = (*DEFAULT_ROLES, "mismatched")
MIN_SPEAKERS = 4
_KEPT = ("utt2spk", "feats.scp", "vad.scp", "utt2num_voiced", "spk2gender", "utt2uniq", "utt2roles")


def read_pairs(folder: Path) -> dict[str, str]:
    """The enrolment set of each test set, in the order listed."""
    return {test: enroll for _, test, enroll in read_entries(folder / "test2enroll", 2)}


def _usable(path: Path) -> DataDir:
    data = DataDir.read(path)
    for utt, speaker in data.utt2spk.items():
        for copy in (f"{utt}-{kind}" for kind in NOISE_KINDS):
            if data.tables.get("utt2uniq", {}).get(copy) == utt and data.utt2spk.get(copy, speaker) != speaker:
                raise InputError(f"{path / 'utt2spk'}: {utt} and its copy {copy} have different speakers; relabel both")
    tables = {name: data.tables[name] for name in _KEPT if name in data.tables}
    usable = data.utt2spk.keys() & data.tables.get("feats.scp", {}).keys() - data.tables.get("skipped", {}).keys()
    return DataDir(tables | {"utt2session": data.sessions}).subset(usable)


def _of_gender(data: DataDir, gender: str, path: Path) -> DataDir:
    if gender == ".":
        return data
    if not (genders := data.genders):
        raise InputError(f"gender-dependent models need {path / 'spk2gender'}")
    return data.subset(utt for utt, speaker in data.utt2spk.items() if genders[speaker] == gender)


def _write_roles(train: DataDir, sets: Path) -> None:
    table = train.tables.pop("utt2roles", None)
    roles = {utt: DEFAULT_ROLES if table is None else table.get(utt, "").split() for utt in train.utt2spk}
    if unknown := {role for listed in roles.values() for role in listed} - set(ROLES):
        raise InputError(f"utt2roles: unknown role {examples(sorted(unknown))}; the roles are {', '.join(ROLES)}")

    def having(wanted: Iterable[str]) -> DataDir:
        return train.subset(utt for utt, listed in roles.items() if not set(wanted).isdisjoint(listed))

    for role in ROLES:
        data = having([role])
        count = len(data.spk2utt)
        if count < MIN_SPEAKERS and (count or role != "mismatched"):
            raise InputError(
                f"the training data is too small: {sets / role} would have {count} speakers with usable speech, "
                f"and needs at least {MIN_SPEAKERS}"
            )
        if count:
            data.write(sets / role)
    having(SVM_ROLES).write(sets / "train")


def _write_enrolment(data: DataDir, per_utterance: bool, path: Path) -> None:
    if not per_utterance:
        data.write(path)
        return
    models = {utt: data.tables.get("utt2uniq", {}).get(utt, utt) for utt in data.utt2spk}
    speakers = {model: data.utt2spk[utt] for utt, model in models.items()}
    tables = data.tables | {"utt2spk": models}
    if genders := data.genders:
        tables["spk2gender"] = {model: genders[speaker] for model, speaker in speakers.items()}
    DataDir(tables).write(path)
    write_table(path / "model2spk", speakers)


def _write_tests(data: Path, gender: str, sets: Path) -> dict[str, str]:
    """A trial goes with its model's gender. Returns the test sets that have any, with their enrolment sets."""
    pairs = {}
    for test_set, enroll_set in read_pairs(data).items():
        if reserved := {test_set, enroll_set} & {*ROLES, "train", "test2enroll"}:
            raise InputError(f"{data / 'test2enroll'}: the name {reserved.pop()} is reserved; rename that set")
        enrolment = _of_gender(_usable(data / enroll_set), gender, data / enroll_set)
        per_utterance = (data / enroll_set / "per_utterance").exists()
        models = enrolment.utt2spk if per_utterance else enrolment.spk2utt
        tests, trials = _usable(data / test_set), read_trials(data / test_set / "trials")
        scorable = np.array([model in models for model in trials.models])[trials.model_index]
        scorable &= np.array([test in tests.utt2spk for test in trials.tests])[trials.test_index]
        if scorable.any():
            trials = trials.select(scorable)
            check_size(len(models), len(trials.tests), data / test_set)
            _write_enrolment(enrolment, per_utterance, sets / enroll_set)
            tests.subset(trials.tests).write(sets / test_set)
            write_trials(sets / test_set / "trials", trials)
            pairs[test_set] = enroll_set
    return pairs


def select_sets(data: Path, exp: Path, gender_dependent: bool) -> None:
    """Write the sets of every part that has trials, and list those parts in `exp/parts`."""
    for folder in (exp / "sets", exp / "f", exp / "m", *exp.glob("stream_*")):
        shutil.rmtree(folder, ignore_errors=True)
    train = _usable(data / "train")
    parts, scored = [], set[str]()
    for gender in ("f", "m") if gender_dependent else (".",):
        sets = exp / gender / "sets"
        if pairs := _write_tests(data, gender, sets):
            _write_roles(_of_gender(train, gender, data / "train"), sets)
            write_lines(sets / "test2enroll", map(" ".join, pairs.items()))
            parts.append(gender)
            scored |= pairs.keys()
    if lost := read_pairs(data).keys() - scored:
        raise InputError(f"no trial of {examples(sorted(lost))} has both a model and a test with usable speech")
    write_lines(exp / "parts", parts)
