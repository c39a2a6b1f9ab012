"""The usable utterances of each role, enrolment set and test set, for each gender that has its own models.

A part is `exp`, or `exp/f` and `exp/m` with gender-dependent models. Its `sets/` holds a data directory for each role
and set. In an enrolment set there, the speakers are the models.
"""

import glob
import posixpath
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np

from sv.datatools.trial_sets import models_of
from sv.errors import InputError, examples
from sv.frontend.augment import NOISE_KINDS, copy_name, without_copies
from sv.io.lists.datadir import DataDir
from sv.io.lists.score_matrix import write_scored
from sv.io.lists.scores import match_scores
from sv.io.lists.trials import read_trials, write_trials
from sv.io.text import read_lines, read_table, write_lines, write_table
from sv.recipe.results import read_pairs
from sv.recipe.roles import BACKEND_ROLES, RESERVED_NAMES, ROLES, check_roles, of_gender, roles_of, sampled_roles
from sv.recipe.settings import RunSettings
from sv.system.backends import BACKENDS
from sv.system.baseline import BASELINE
from sv.system.extractors import EXTRACTORS
from sv.system.files import Files

_FEATURES = ("feats.scp", "vad.scp", "utt2num_voiced")
_KEPT = ("utt2spk", "spk2gender", "utt2uniq", "utt2roles")
_COMPONENTS = {
    *("sets", "ubm", "gmm", "calibration", "anchors_mismatched"),
    *(kind.folder_name for kind in EXTRACTORS.values()),
    *(name for kind in BACKENDS.values() for name in (kind.folder_name, kind.projection_folder_name) if name),
}


def count_models(data: Path) -> int:
    """In all the enrolment sets, if stage 0 has made them."""
    paths = {data / name for name in read_pairs(data).values()} if (data / "test2enroll").exists() else ()
    sets = ((DataDir.read(path, names=["utt2spk", "utt2uniq"]), path) for path in paths)
    return sum(len(set(models_of(enrolment, path)[0].values())) for enrolment, path in sets)


def read_parts(exp: Path) -> list[Path]:
    return [exp / name for _, name in read_lines(exp / "parts")]


def check_data(data: Path, settings: RunSettings) -> None:
    """Refuse data that a later stage would, and sample a training set that is too large for the back ends."""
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


def _usable(path: Path, has_features: bool) -> DataDir:
    data = DataDir.read(path)
    for utt, speaker in data.utt2spk.items():
        for copy in (copy_name(utt, kind) for kind in NOISE_KINDS):
            if data.tables.get("utt2uniq", {}).get(copy) == utt and data.utt2spk.get(copy, speaker) != speaker:
                raise InputError(f"{path / 'utt2spk'}: {utt} and its copy {copy} have different speakers; relabel both")
    names = _KEPT + _FEATURES if has_features else _KEPT
    tables = {name: data.tables[name] for name in names if name in data.tables}
    usable = data.utt2spk.keys() - data.tables.get("skipped", {}).keys()
    if has_features:
        usable &= data.tables.get("feats.scp", {}).keys()
    return DataDir(tables | {"utt2session": data.sessions}).subset(usable)


def _role_sets(train: DataDir, path: Path) -> dict[str, DataDir]:
    """The directory of each role that has utterances, and `train` for all that the back ends take."""
    check_roles(train, path)
    roles = roles_of(train)
    train.tables.pop("utt2roles", None)

    def having(wanted: Iterable[str]) -> DataDir:
        return train.subset(utt for utt in train.utt2spk if not set(wanted).isdisjoint(roles.get(utt, "").split()))

    return {role: data for role in ROLES if (data := having([role])).utt2spk} | {"train": having(BACKEND_ROLES)}


def _by_model(data: DataDir, path: Path) -> tuple[DataDir, dict[str, str]]:
    """An enrolment set whose speakers are its models, and their real speakers if they are single utterances."""
    utt2model, model2spk = models_of(data, path)
    tables = data.tables | {"utt2spk": utt2model}
    if model2spk and (genders := data.genders):
        tables["spk2gender"] = {model: genders[speaker] for model, speaker in model2spk.items()}
    return DataDir(tables), model2spk


def _write_set(data: DataDir, source: Path, part: Path, name: str, subfolders: Iterable[str]) -> None:
    """Write a directory once for each front end, with that front end's features."""
    data.write(part / "sets" / name)
    for subfolder in subfolders:
        features = DataDir.read(source / subfolder, names=["utt2spk", *_FEATURES]).tables
        DataDir(data.tables | {table: features[table] for table in _FEATURES}).write(part / subfolder / "sets" / name)


def _write_tests(data: Path, gender: str, part: Path, subfolders: list[str], has_features: bool) -> dict[str, str]:
    """A trial goes with its model's gender. Returns the test sets that have any, with their enrolment sets."""
    pairs = {}
    for test_set, enroll_set in read_pairs(data).items():
        enrolment, model2spk = _by_model(
            of_gender(_usable(data / enroll_set, has_features), gender, data / enroll_set), data / enroll_set
        )
        models, tests = enrolment.spk2utt, _usable(data / test_set, has_features)
        trials = read_trials(data / test_set / "trials")
        scorable = np.array([model in models for model in trials.models])[trials.model_index]
        scorable &= np.array([test in tests.utt2spk for test in trials.tests])[trials.test_index]
        if scorable.any():
            trials = trials.select(scorable)
            _write_set(enrolment, data / enroll_set, part, enroll_set, subfolders)
            _write_set(tests.subset(trials.tests), data / test_set, part, test_set, subfolders)
            for home in "", *subfolders:
                write_trials(part / home / "sets" / test_set / "trials", trials)
                originals = {model: " ".join(without_copies(utts)) for model, utts in models.items()}
                write_table(part / home / "sets" / enroll_set / "spk2originals", originals)
            if model2spk:
                write_table(part / "sets" / enroll_set / "model2spk", model2spk)
            pairs[test_set] = enroll_set
    return pairs


def _clear(part: Path, in_use: Collection[str]) -> None:
    """Remove a part's sets with their vectors and models, and the folders of components that are not in use."""
    listed = read_pairs(part / "sets") if (part / "sets/test2enroll").exists() else {}
    for folder in (
        folder for name in _COMPONENTS for pattern in (name, f"streams/*/{name}") for folder in part.glob(pattern)
    ):
        if folder.name == "sets" or folder.relative_to(part).as_posix() not in in_use:
            shutil.rmtree(folder)
        for table in [file for name in {*listed, *listed.values()} for file in folder.glob(f"{glob.escape(name)}.*")]:
            table.unlink()


def select_sets(data: Path, exp: Path, gender_dependent: bool) -> None:
    """Write the sets of every part that has trials, and list those parts in `exp/parts`."""
    streams = Files(exp).description.streams
    homes = {posixpath.dirname(stream.folders["features"]) for stream in streams if "features" in stream.folders}
    subfolders = sorted(homes - {""})
    in_use = {"calibration", *(folder for stream in streams for folder in stream.folders.values())}
    train = _usable(data / "train", bool(homes))
    parts, scored = [], set[str]()
    for gender in ".", "f", "m":
        part, is_wanted = exp / gender, (gender != ".") == gender_dependent
        _clear(part, in_use if is_wanted else ())
        if is_wanted and (pairs := _write_tests(data, gender, part, subfolders, bool(homes))):
            for role, utterances in _role_sets(of_gender(train, gender, data / "train"), part / "sets").items():
                _write_set(utterances, data / "train", part, role, subfolders)
            for home in "", *subfolders:
                write_lines(part / home / "sets/test2enroll", map(" ".join, pairs.items()))
            parts.append(gender)
            scored |= pairs.keys()
    if lost := read_pairs(data).keys() - scored:
        raise InputError(f"no trial of {examples(sorted(lost))} has both a model and a test with usable speech")
    write_lines(exp / "parts", parts)


def select_vectors(source: Path, sets: Path, folder: Path, with_training: bool) -> None:
    """Of the vectors that stage 1 has left in `source`, list those of a part's usable utterances in `folder`."""
    pairs = read_pairs(sets)
    names = {*pairs, *pairs.values()} | ({"train"} if with_training else set())
    folder.mkdir(parents=True, exist_ok=True)
    for name in sorted(names):
        table, utts = read_table(scp := source / f"{name}.scp"), read_table(sets / name / "utt2spk", 2)
        if missing := [utt for utt in utts if utt not in table]:
            raise InputError(f"{scp} lacks {len(missing)} usable utterances: {examples(missing)}; rerun stage 1")
        write_table(folder / f"{name}.scp", {utt: table[utt] for utt in utts})


def collect_baseline(data: Path, exp: Path) -> None:
    """Put the GMM-UBM scores of every part in the order of the trials, as the system `gmm`."""
    for test_set in read_pairs(data):
        if files := [path for part in read_parts(exp) if (path := part / BASELINE / f"{test_set}.scores").exists()]:
            trials = read_trials(data / test_set / "trials")
            (folder := exp / "scores" / test_set).mkdir(parents=True, exist_ok=True)
            write_scored(folder / BASELINE, trials, np.fmax.reduce([match_scores(trials, path) for path in files]))
