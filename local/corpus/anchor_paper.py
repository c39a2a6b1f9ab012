"""The data directories and trials of Yang et al., section 4.1, for any corpus with an enrolment and a test part."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from corpus.disc import drawn
from sv.cli import log
from sv.datatools.repair import standardised
from sv.datatools.same_audio import shared_audio
from sv.errors import InputError, examples
from sv.io.audio import wav_scp_value
from sv.io.lists.datadir import DataDir, Table, combine
from sv.io.text import write_lines


class Phrase(NamedTuple):
    speaker: str
    part: str
    session: int
    prompt: str

    @property
    def session_id(self) -> str:
        return f"{self.speaker}-{self.part}-{self.session:02}"

    @property
    def utt(self) -> str:
        return f"{self.session_id}-{self.prompt}"


def draw_evaluation(phrases: Iterable[Phrase], genders: Table, counts: Mapping[str, int], seed: int) -> set[str]:
    """So many speakers of each gender, from those who are in both parts."""
    parts = Counter(speaker for speaker, _ in {(phrase.speaker, phrase.part) for phrase in phrases})
    chosen: set[str] = set()
    for gender, count in counts.items():
        candidates = [speaker for speaker in drawn(parts, seed) if parts[speaker] == 2 and genders[speaker] == gender]
        if len(candidates) <= count:
            raise InputError(
                f"only {len(candidates)} speakers of gender {gender} have both enrolment and test audio; "
                f"the experiment needs {count} for evaluation and more as anchors"
            )
        chosen.update(candidates[:count])
    return chosen


def training_roles(phrases: Iterable[Phrase], evaluation: set[str]) -> Table:
    """All enrolment audio trains the UBM. The other speakers are the background, and anchors by their first session."""
    first: dict[str, int] = {}
    roles = {}
    for phrase in sorted(phrase for phrase in phrases if phrase.part == "enroll"):
        roles[phrase.utt] = "ubm"
        if phrase.speaker not in evaluation:
            is_anchor = first.setdefault(phrase.speaker, phrase.session) == phrase.session
            roles[phrase.utt] += " background nap tnorm znorm" + (" anchors" if is_anchor else "")
    return roles


def data_dir(paths: Mapping[Phrase, str], genders: Table) -> DataDir:
    return DataDir(
        {
            "utt2spk": {phrase.utt: phrase.speaker for phrase in paths},
            "utt2session": {phrase.utt: phrase.session_id for phrase in paths},
            "wav.scp": {phrase.utt: wav_scp_value(Path(path)) for phrase, path in paths.items()},
            "spk2gender": genders,
        }
    )


def anchor_genders(phrases: Iterable[Phrase], genders: Table, evaluation: set[str]) -> Table:
    """The gender of each matched anchor: everyone who has enrolment audio and is not evaluated."""
    anchors = {phrase.speaker for phrase in phrases if phrase.part == "enroll"} - evaluation
    return {speaker: genders[speaker] for speaker in sorted(anchors)}


def write_experiment(
    data: Path, disc: DataDir, phrases: Collection[Phrase], evaluation: set[str], mismatched: DataDir | None
) -> None:
    """Write train, enroll and verify. Every evaluation speaker is tried against every test."""
    enroll, test = (
        disc.subset(phrase.utt for phrase in phrases if phrase.speaker in evaluation and phrase.part == part)
        for part in ("enroll", "verify")
    )
    roles = training_roles(phrases, evaluation)
    train = disc.subset(roles)
    train.tables["utt2roles"] = roles
    anchors = len(train.spk2utt.keys() - evaluation)
    if mismatched:
        if shared := sorted({utt for _, utt in shared_audio(mismatched, test)}):
            raise InputError(f"--mismatch-corpus holds {len(shared)} of the tests ({examples(shared)}); give another")
        train = standardised(combine([train, mismatched]))

    for name, directory in {"train": train, "enroll": enroll, "verify": test}.items():
        directory.write(data / name)
    trials = (
        f"{model} {utt} {'target' if model == speaker else 'nontarget known'}"
        for model in sorted(evaluation)
        for utt, speaker in test.utt2spk.items()
    )
    write_lines(data / "verify/trials", trials)
    write_lines(data / "test2enroll", ["verify enroll"])
    log.info("Prepared %d speakers with %d tests, and %d anchors", len(evaluation), len(test.utt2spk), anchors)


def notes(mismatch_corpus: str) -> list[str]:
    """What a reader of the results has to know."""
    source = [f"mismatched anchors: {Path(mismatch_corpus).resolve().name}"] if mismatch_corpus else []
    return ["the UBM has heard the evaluation speakers' enrolment audio, as in the paper", *source]
