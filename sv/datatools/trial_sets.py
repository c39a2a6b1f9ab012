"""A user's enrolment directory, test directory and trials, checked against each other."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sv.datatools.same_audio import shared_audio
from sv.datatools.trial_names import find_utterances
from sv.datatools.user_dirs import completed, read_user_dir, settle_copies, write_copy
from sv.errors import InputError, examples
from sv.frontend.augment import without_copies
from sv.io.lists.datadir import TABLES, DataDir, Table
from sv.io.lists.trials import Trials, read_trials, write_trials

PER_UTTERANCE = "per_utterance"  # The file that marks an enrolment set whose models are its utterances.


def _require_all(ids: list[str], found: Table, what: str, where: str) -> None:
    if missing := [name for name in ids if name not in found]:
        raise InputError(f"{len(missing)} of the {len(ids)} {what} in the trials are not {where}: {examples(missing)}")


def _enrolled_utterances(trials: Trials, enroll: DataDir, path: Path) -> Table | None:
    """The utterance that each model is, or None if the models are speakers."""
    spk2utt = enroll.spk2utt
    speakers = {model: model for model in trials.models if model in spk2utt}
    utts = find_utterances(trials.models, enroll.utt2spk)
    per_utterance = len(utts) > len(speakers)
    if all(spk2utt.get(model) == [model] for model in trials.models):
        # utt2spk makes each utterance its own speaker, so only the trials can show that some are one person.
        targets = trials.test_index[:0] if trials.is_target is None else trials.test_index[trials.is_target]
        per_utterance = len(np.unique(targets)) < len(targets) or not speakers.keys().isdisjoint(trials.tests)
    per_utterance |= (path / PER_UTTERANCE).exists()
    kind = "utterances" if per_utterance else "speakers"
    _require_all(trials.models, utts if per_utterance else speakers, "models", f"{kind} in {path / 'utt2spk'}")
    return utts if per_utterance else None


def _check_enrolled_tests(
    enroll: DataDir, test: DataDir, trials: Trials, models: Table | None, tests: Table
) -> Iterator[str]:
    """Refuse a test that its model was enrolled on, and remark on any that other models were."""
    rows = {models[model] if models else model: row for row, model in enumerate(trials.models)}
    columns = {tests[name]: column for column, name in enumerate(trials.tests)}
    shared = {(utt if models else enroll.utt2spk[utt], other) for utt, other in shared_audio(enroll, test)}
    keys = [rows[model] * len(columns) + columns[utt] for model, utt in shared if model in rows]
    if (tried := np.isin(trials.model_index.astype(np.int64) * len(columns) + trials.test_index, keys)).any():
        raise InputError(
            f"in {tried.sum()} trials the test audio is part of the model's enrolment: {examples(trials.pairs(tried))}"
            "; remove those trials, or enrol on other utterances (utils/subset_data_dir.sh --utt-list)"
        )
    if shared and not models:
        yield (
            f"{len({utt for _, utt in shared})} test utterances are enrolled for speakers that they are not tried "
            "against, which flatters the anti-model and compound systems"
        )


def _renamed(data: DataDir, utts: Table) -> DataDir:
    """Call utterances what the trials call them, so that the scores can be joined to the user's own list."""
    names = {utt: name for name, utt in utts.items()}
    kinds = ["utterance"] if "segments" in data.tables else ["utterance", "recording"]
    return DataDir(
        {
            name: {names[key]: value for key, value in table.items()} if TABLES[name][0] in kinds else table
            for name, table in data.tables.items()
        }
    )


def _without_copies(data: DataDir, kinds: Collection[str]) -> DataDir:
    """Leave out the copies that a run made. Release 0.3.0 named them as users do, so only their archive tells."""
    wavs, originals = (data.tables.get(name, {}) for name in ("wav.scp", "utt2uniq"))
    listed = {f"{utt}-{kind}": kind for utt in originals.values() for kind in kinds}
    older = {utt for utt, kind in listed.items() if f"audio/{kind}." in wavs.get(utt, "")}
    return data.subset(set(without_copies(data.utt2spk)) - older) if kinds else data


@dataclass(frozen=True)
class TrialSet:
    """Trials, with the utterances that they need under the user's own ids.

    Attributes:
        models: The utterance that each model of the trials is, or None if the models are speakers.
        tests: The utterance that each test of the trials is.
        notes: What the report should say about them.
    """

    enroll: DataDir
    test: DataDir
    trials: Trials
    models: Table | None
    tests: Table
    notes: list[str]

    @classmethod
    def read(
        cls,
        enroll_dir: Path,
        test_dir: Path,
        trials_file: str,
        source: list[str],
        channel: int,
        copies: Collection[str] = (),
    ) -> "TrialSet":
        """Read and check them.

        Args:
            source: The tables that hold the speech.
            copies: The kinds of noisy copy that will be made. Any that an earlier run made are left out.
        """
        enroll, test = _without_copies(read_user_dir(enroll_dir, source), copies), read_user_dir(test_dir, source)
        trials = read_trials(trials_file)
        tests = find_utterances(trials.tests, test.utt2spk)
        _require_all(trials.tests, tests, "tests", f"utterances in {test_dir / 'utt2spk'}")
        models = _enrolled_utterances(trials, enroll, enroll_dir)
        enroll = completed(enroll.subset(models.values()) if models else enroll, enroll_dir, source, channel)
        test = completed(test.subset(tests.values()), test_dir, source, channel)
        return cls(
            enroll, test, trials, models, tests, list(_check_enrolled_tests(enroll, test, trials, models, tests))
        )

    def directories(self) -> tuple[DataDir, DataDir]:
        """The enrolment and the test utterances as a run has them, under the names that the trials use."""
        enroll, test = DataDir(dict(self.enroll.tables)), DataDir(dict(self.test.tables))
        settle_copies(enroll)
        for data in enroll, test:
            data.tables.pop("utt2uniq", None)  # The trials may name a copy, so here it is an utterance like any other.
        return _renamed(enroll, self.models) if self.models else enroll, _renamed(test, self.tests)

    def write(self, enroll_dir: Path, test_dir: Path) -> None:
        """Write both directories, with the trials in the second."""
        for data, path in zip(self.directories(), (enroll_dir, test_dir), strict=True):
            write_copy(data, path)
        write_trials(test_dir / "trials", self.trials)
        (enroll_dir / PER_UTTERANCE).unlink(missing_ok=True)
        if self.models:
            (enroll_dir / PER_UTTERANCE).touch()


def models_of(data: DataDir, path: Path) -> tuple[Table, Table]:
    """For the enrolment set in `path`: each utterance's model and, if the models are utterances, each one's speaker."""
    if not (path / PER_UTTERANCE).exists():
        return data.utt2spk, {}
    utt2model = {utt: data.tables.get("utt2uniq", {}).get(utt, utt) for utt in data.utt2spk}
    return utt2model, {model: data.utt2spk[utt] for utt, model in utt2model.items()}
