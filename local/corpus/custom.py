"""A user's own Kaldi data directories and trials, as the data of a work directory."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from corpus.prepared import require_coverage
from corpus.relative_paths import absolute_table
from sv.cli import log
from sv.datatools.repair import standardised
from sv.datatools.same_audio import shared_audio
from sv.datatools.trial_names import find_utterances
from sv.errors import InputError, examples
from sv.io.audio import ChannelSettings
from sv.io.audio_commands import as_decoding, with_channel
from sv.io.datadir import TABLES, DataDir, Table, invert
from sv.io.text import write_lines
from sv.io.trials import Trials, read_trials, write_trials
from sv.settings import setting

_AUDIO, _FEATURES = ["wav.scp"], ["feats.scp", "vad.scp"]
_LABELS = ["utt2spk", "segments", "spk2gender", "utt2session", "utt2uniq", "utt2roles"]


@dataclass(frozen=True)
class CustomSettings(ChannelSettings):
    use_feats: bool = setting(False, "Use the directories' feats.scp and vad.scp even if they have audio")


def _check_destination(out: Path, sets: list[Path], inputs: list[Path]) -> None:
    for given in inputs:
        for written in sets:
            if given.resolve().is_relative_to(written.resolve()) or written.resolve().is_relative_to(given.resolve()):
                raise InputError(f"writing {written} would change your {given}; choose another work directory")
    if not (out / "test2enroll").exists() and (others := [path for path in sets if (path / "utt2spk").exists()]):
        raise InputError(f"{others[0]} was not made by this recipe and would be lost; choose another work directory")


def _choose_source(paths: list[Path], use_feats: bool) -> list[str]:
    """The tables that features will come from, which must be the same for all."""
    if absent := [str(path) for path in paths if not (path / "utt2spk").exists()]:
        raise InputError(f"{absent[0]} has no utt2spk; make_data_dir.py makes a data directory from a folder of audio")
    lacking = []
    for names in [_FEATURES] if use_feats else [_AUDIO, _FEATURES]:
        absent = [str(path / name) for path in dict.fromkeys(paths) for name in names if not (path / name).exists()]
        if not absent:
            return names
        lacking += absent
    needed = "feats.scp and vad.scp" if use_feats else "wav.scp, or else all need feats.scp and vad.scp"
    raise InputError(f"all three directories need {needed}; missing: {', '.join(lacking)}")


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
    kind = "utterances" if per_utterance else "speakers"
    _require_all(trials.models, utts if per_utterance else speakers, "models", f"{kind} in {path / 'utt2spk'}")
    return utts if per_utterance else None


def _complete(data: DataDir, path: Path, source: list[str], channel: int) -> DataDir:
    """Check that the tables cover the utterances, and make them independent of where they were found."""
    data = data.subset(data.utt2spk)
    for name in [name for name in ["segments", *source, "utt2roles"] if name in data.tables]:
        require_coverage(data, path, name)
    for name in source:
        data.tables[name] = absolute_table(path / name, data.tables[name])
    if "utt2session" in data.tables or (source == _FEATURES and "segments" in data.tables):
        data.tables["utt2session"] = data.sessions
    if source == _AUDIO and channel >= 0:
        _choose_channel(data, channel)
    return data


def _choose_channel(data: DataDir, channel: int) -> None:
    """Apply to whatever has chosen no channel itself."""
    wavs, segments = data.tables["wav.scp"], data.tables.get("segments", {})
    undecided = {key for key, value in wavs.items() if not (decoding := as_decoding(value)) or decoding.channel < 0}
    for utt in data.utt2spk:
        if data.recording(utt) in undecided and not segments:
            wavs[utt] = with_channel(wavs[utt], channel)
        elif data.recording(utt) in undecided and len(segments[utt].split()) == 3:
            segments[utt] += f" {channel}"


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


def _settle_copies(data: DataDir) -> None:
    """Put each copy in its original's session. Where the original is absent, its first copy stands for it."""
    if "utt2uniq" not in data.tables:
        return
    groups = {utt: data.tables["utt2uniq"].get(utt, utt) for utt in data.utt2spk}
    heads = {group: group if group in utts else utts[0] for group, utts in invert(groups).items()}
    originals, sessions = {utt: heads[group] for utt, group in groups.items()}, data.sessions
    data.tables |= {"utt2uniq": originals, "utt2session": {utt: sessions[originals[utt]] for utt in originals}}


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


def _settle_genders(sets: list[DataDir], paths: list[Path]) -> None:
    """Genders are used only if every speaker has one."""
    known = ["spk2gender" in data.tables and not data.uncovered("spk2gender") for data in sets]
    if not all(known) and any("spk2gender" in data.tables for data in sets):
        log.warning("Genders are not used, because %s/spk2gender is missing or incomplete", paths[known.index(False)])
        for data in sets:
            data.tables.pop("spk2gender", None)


def prepare(paths: list[Path], trials_file: str, out: Path, settings: CustomSettings) -> None:
    """Write `out` from the training, enrolment and test directories in `paths`, which are only read."""
    destinations = [out / name for name in ("train", "enroll", "test")]
    _check_destination(out, destinations, [*paths, Path(trials_file)])
    source = _choose_source(paths, settings.use_feats)
    train, enroll, test = (DataDir.read(path, names=_LABELS + source) for path in paths)
    trials = read_trials(trials_file)

    tests = find_utterances(trials.tests, test.utt2spk)
    _require_all(trials.tests, tests, "tests", f"utterances in {paths[2] / 'utt2spk'}")
    models = _enrolled_utterances(trials, enroll, paths[1])
    chosen = [train, enroll.subset(models.values()) if models else enroll, test.subset(tests.values())]
    train, enroll, test = (_complete(*pair, source, settings.channel) for pair in zip(chosen, paths, strict=True))
    _refuse_training_on_tests(train, test)
    _refuse_own_impostors(train, enroll)
    notes = list(_check_enrolled_tests(enroll, test, trials, models, tests))
    if familiar := train.spk2utt.keys() & test.spk2utt.keys():
        notes.append(f"{len(familiar)} test speakers are also training speakers, which can flatter every system")
    for data in train, enroll:
        _settle_copies(data)
    for data in enroll, test:
        data.tables.pop("utt2uniq", None)  # The trials may name a copy, so there it is an utterance like any other.
    sets = [train, _renamed(enroll, models) if models else enroll, _renamed(test, tests)]
    _settle_genders(sets, paths)

    out.mkdir(parents=True, exist_ok=True)
    write_lines(out / "test2enroll", ["test enroll"])
    write_lines(out / "notes", notes)
    for note in notes:
        log.warning("%s", note)
    for data, destination in zip(sets, destinations, strict=True):
        if source == _FEATURES:
            data.tables.pop("segments", None)  # Its recordings live on as sessions.
        standardised(data).write(destination)
        log.info(
            "%s: %d utterances of %d speakers, from %s", destination, len(data.utt2spk), len(data.spk2utt), source[0]
        )
    write_trials(out / "test/trials", trials)
    (out / "enroll/per_utterance").unlink(missing_ok=True)
    if models:
        (out / "enroll/per_utterance").touch()
