"""A user's own Kaldi data directories and trials, as the data of a work directory."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sv.cli import log
from sv.datatools.same_audio import shared_audio
from sv.datatools.trial_sets import TrialSet
from sv.datatools.user_dirs import AUDIO, FEATURES, choose_source, completed, read_user_dir, settle_copies, write_copy
from sv.errors import InputError, examples
from sv.io.audio import ChannelSettings
from sv.io.lists.datadir import DataDir
from sv.io.text import write_lines
from sv.recipe.roles import RESERVED_NAMES
from sv.settings import setting


@dataclass(frozen=True)
class CustomSettings(ChannelSettings):
    use_feats: bool = setting(False, "Use the directories' feats.scp and vad.scp even if they have audio")
    takes: str = setting("features", "The most that a stream needs", choices=("audio", "features", "vectors"))
    vectors: str = setting("", "Tables of vectors to take from each directory, such as xvector.scp")

    def speech_tables(self) -> list[list[str]]:
        """The sets of tables that the speech may come from, the best first."""
        if self.takes == "audio" and self.use_feats:
            raise InputError("--use-feats does not go with a network, which takes audio")
        choices = {"audio": [AUDIO], "features": [FEATURES] if self.use_feats else [AUDIO, FEATURES], "vectors": []}
        return choices[self.takes]


class TestSet(NamedTuple):
    enroll: Path
    test: Path
    trials: Path


def _check_destination(out: Path, sets: list[Path], inputs: list[Path]) -> None:
    for given in inputs:
        for written in sets:
            if given.resolve().is_relative_to(written.resolve()) or written.resolve().is_relative_to(given.resolve()):
                raise InputError(f"writing {written} would change your {given}; choose another work directory")
    if not (out / "test2enroll").exists() and (others := [path for path in sets if (path / "utt2spk").exists()]):
        raise InputError(f"{others[0]} was not made by this recipe and would be lost; choose another work directory")


def _refuse_training_on_tests(train: DataDir, test: DataDir) -> None:
    if leaked := sorted({utt for utt, _ in shared_audio(train, test)}):
        raise InputError(
            f"{len(leaked)} training utterances are also test audio: {examples(leaked)}; remove them from the "
            "training directory (utils/subset_data_dir.sh --utt-list), or their tests from the trials"
        )


def _refuse_own_impostors(train: DataDir, enroll: DataDir) -> None:
    speakers = {(train.utt2spk[utt], enroll.utt2spk[other]) for utt, other in shared_audio(train, enroll)}
    if pairs := sorted(f"{trained} and {enrolled}" for trained, enrolled in speakers if trained != enrolled):
        raise InputError(
            f"training and enrolment share audio under different speakers, who would be their own impostors: "
            f"{examples(pairs)}; give each person one id, or remove that audio from the training directory"
        )


def _settle_genders(sets: list[DataDir], paths: list[Path]) -> None:
    """Genders are used only if every speaker has one."""
    known = ["spk2gender" in data.tables and not data.uncovered("spk2gender") for data in sets]
    if not all(known) and any("spk2gender" in data.tables for data in sets):
        log.warning("Genders are not used, because %s/spk2gender is missing or incomplete", paths[known.index(False)])
        for data in sets:
            data.tables.pop("spk2gender", None)


def _test_set_names(test_sets: Sequence[TestSet]) -> list[str]:
    """A single test set is `test`. Several are named after their directories, or else after their trial lists."""
    if len(test_sets) == 1:
        return ["test"]
    for paths in [given.test for given in test_sets], [given.trials for given in test_sets]:
        names = [re.sub(r"[^A-Za-z0-9]+", "_", path.absolute().name).strip("_") for path in paths]
        is_usable = all(name and name not in RESERVED_NAMES and not name.endswith("enroll") for name in names)
        if is_usable and len(set(names)) == len(names):
            return names
    return [f"test{number}" for number in range(1, len(test_sets) + 1)]


def prepare(train_dir: Path, test_sets: Sequence[TestSet], out: Path, settings: CustomSettings) -> None:
    """Write `out` from the training directory and the test sets, which are only read."""
    names = _test_set_names(test_sets)
    written = ["train", "enroll", *names, *(f"{name}_enroll" for name in names)]
    _check_destination(out, [out / name for name in written], [train_dir, *(p for given in test_sets for p in given)])
    paths = [train_dir, *(path for given in test_sets for path in given[:2])]
    source = choose_source(paths, settings.speech_tables(), settings.vectors.split())
    train = completed(read_user_dir(train_dir, source), train_dir, source, settings.channel)
    trial_sets = [
        TrialSet.read(given.enroll, given.test, str(given.trials), source, settings.channel) for given in test_sets
    ]

    notes = []
    for name, trial_set in zip(names, trial_sets, strict=True):
        _refuse_training_on_tests(train, trial_set.test)
        _refuse_own_impostors(train, trial_set.enroll)
        remarks = list(trial_set.notes)
        if familiar := train.spk2utt.keys() & trial_set.test.spk2utt.keys():
            remarks.append(f"{len(familiar)} test speakers are also training speakers, which can flatter every system")
        notes += [f"{name}: {remark}" if len(names) > 1 else remark for remark in remarks]
    settle_copies(train)
    _settle_genders([train, *(data for each in trial_sets for data in (each.enroll, each.test))], paths)

    # Test sets share one enrolment set if they have the same speakers as their models.
    is_shared = len({given.enroll.resolve() for given in test_sets}) == 1 and not any(s.models for s in trial_sets)
    enroll_names = ["enroll" if is_shared or len(names) == 1 else f"{name}_enroll" for name in names]
    out.mkdir(parents=True, exist_ok=True)
    write_lines(out / "test2enroll", map(" ".join, zip(names, enroll_names, strict=True)))
    write_lines(out / "notes", notes)
    for note in notes:
        log.warning("%s", note)
    write_copy(train, out / "train")
    log.info(
        "%s: %d utterances of %d speakers, from %s", out / "train", len(train.utt2spk), len(train.spk2utt), source[0]
    )
    for name, enroll_name, given, trial_set in zip(names, enroll_names, test_sets, trial_sets, strict=True):
        trial_set.write(out / enroll_name, out / name)
        log.info("%s: the %d trials of %s", out / name, len(trial_set.trials), given.trials)
