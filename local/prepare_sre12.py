#!/usr/bin/env python3
"""Make the data directories and trials of the SVM paper from NIST's evaluations.

Each corpus is a folder that holds its discs, or a Kaldi data directory. What can be made from those given is made,
and <data-dir>/notes says what could not. The tables are described in docs/sre12.md.

Usage: prepare_sre12.py [options] <data-dir>
 e.g.: prepare_sre12.py --sre04=/corpora/LDC2006S44 --sre10=/corpora/LDC2017S06 --keys=keys data
See also: make_sre12_demo.py
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from corpus import i4u, sre_protocol
from corpus.sre12_core import Trial
from corpus.sre_audio import Corpus, read_corpus
from corpus.sre_lists import CORPORA, Label, Side
from corpus.sre_protocol import SPLIT_CORPORA, Partition, utt_id, without_reissues
from corpus.sre_speakers import corrected, merge_labels, unlinked_corpora
from corpus.sre_tables import CORE_KEY, SRE08_MODEL_KEY, TARGET_TABLES, Tables
from sv import cli
from sv.datatools.pairing import same_gender_trials
from sv.errors import InputError, examples
from sv.io.lists.datadir import DataDir
from sv.io.text import write_lines
from sv.settings import Settings, setting

Wavs = Mapping[Side, str]
_OPENSLR = "the speaker_list of https://www.openslr.org/15/"
_LABELS = {
    **dict.fromkeys(["sre04", "sre05", "sre06"], _OPENSLR),
    "sre08": f"{SRE08_MODEL_KEY} from the test release, or {_OPENSLR}",
    "sre08-followup": "a speaker_list_followup with lines such as '190001 f sre08-followup abcde A'",
    "sre10": "coreext.trn and coreext.modelkey.csv, or a speaker_list_sre10",
}
_WITHOUT = {
    "sre04": "SRE05 is the background and Z-norm set, and trains the UBMs",
    "sre05": "SRE04 is the T-norm cohort",
    **dict.fromkeys(SPLIT_CORPORA, "less data for NAP, DEV, EVAL and enrolment"),
    "sre08-followup": "less data for NAP",
    "sre12": "no core task",
}


@dataclass(frozen=True)
class Options(Settings):
    sre04: str = setting("", "LDC2006S44")
    sre05: str = setting("", "LDC2011S01 and LDC2011S04")
    sre06: str = setting("", "LDC2011S09, LDC2011S10 and LDC2012S01")
    sre08: str = setting("", "LDC2011S05, LDC2011S07 and LDC2011S08")
    sre08_followup: str = setting("", "LDC2011S11")
    sre10: str = setting("", "LDC2017S06")
    sre12: str = setting("", "LDC2016E45")
    keys: str = setting("", "Folder of tables that are not on the discs")
    i4u: str = setting("", "Folder of the I4U lists, which give DEV and the speakers of SRE04 to SRE10")
    seed: int = setting(0, "Seed of our split into DEV and EVAL", minimum=0)


def data_dir(labels: Mapping[str, Label], wavs: Wavs) -> DataDir:
    return DataDir(
        {
            "utt2spk": {utt: label.speaker for utt, label in labels.items()},
            "wav.scp": {utt: wavs[label.side] for utt, label in labels.items()},
            "spk2gender": {label.speaker: label.gender for label in labels.values()},
        }
    )


def by_utt(labels: Collection[Label]) -> dict[str, Label]:
    return {utt_id(label): label for label in sorted(labels, key=utt_id)}


def locate(corpora: Mapping[str, Corpus], sides: Collection[Side]) -> dict[Side, str]:
    """The audio of labelled sides. Every corpus that was given for its speakers must have some."""
    wavs: dict[Side, str] = {}
    for name, corpus in corpora.items():
        wavs |= (found := corpus.locate(sides))
        if name in _LABELS and not found:
            advice = f"give --keys {_LABELS[name]}" + ("" if name == "sre08-followup" else ", or give --i4u")
            raise InputError(f"--{name}: no table names the speaker of any of its files; {advice}")
    return wavs


def write_partition(partition: Partition, wavs: Wavs, folder: Path) -> None:
    enrolment, tests = (data_dir(by_utt(part), wavs) for part in (partition.enrolment, partition.tests))
    enrolment.write(f"{folder}_enroll")
    tests.write(folder)
    write_lines(folder / "trials", same_gender_trials(enrolment, tests))


def write_core(trials: list[Trial], enrolment: list[Label], wavs: Wavs, corpus: Corpus, folder: Path) -> None:
    """Write the core task. Its tests are their own speakers, and one tried against both genders is there twice."""
    genders = {label.speaker: label.gender for label in enrolment}
    utts = {pair: f"{pair[0]}-{pair[1]}" for pair in {(trial.side, genders[trial.model]) for trial in trials}}
    sides = {side for side, _ in utts}
    test_wavs = corpus.locate(sides)
    if missing := sorted(sides - test_wavs.keys()):
        raise InputError(
            f"--sre12 lacks {len(missing)} of the core task's {len(sides)} test sides: {examples(missing)}; "
            "complete the copy, or list the trials that you have in sre12_trials under --keys"
        )
    data_dir(by_utt(enrolment), wavs).write(f"{folder}_enroll")
    data_dir({utt: Label(side, utt, gender) for (side, gender), utt in utts.items()}, test_wavs).write(folder)

    def pair(trial: Trial) -> str:
        return f"{trial.model} {utts[trial.side, genders[trial.model]]}"

    write_lines(folder / "trials", (f"{pair(t)} {t.words}".strip() for t in trials))
    write_lines(folder / "index", (f"{pair(t)} {t.model},{t.path},{t.side.channel}" for t in trials))


def enrolled_trials(trials: list[Trial], enrolment: list[Label], notes: list[str]) -> list[Trial]:
    """The trials whose targets have audio."""
    enrolled = {label.speaker for label in enrolment}
    kept = [trial for trial in trials if trial.model in enrolled]
    if absent := sorted({trial.model for trial in trials} - enrolled):
        notes.append(
            f"core: {len(trials) - len(kept)} of {len(trials)} trials are left out, as {len(absent)} targets have "
            f"no usable audio: {examples(absent)}"
        )
    return kept


def origin_notes(partitions: Mapping[str, Partition], public_dev: Partition) -> Iterator[str]:
    """Whose lists DEV and EVAL are, and how much of the public DEV has no audio here."""
    ours = [name.upper() for name in partitions if name != "dev" or not public_dev.tests]
    if ours:
        yield f"the {' and '.join(ours)} lists are ours, not the paper's"
    if public_dev.tests and (dev := partitions.get("dev")):
        yield (
            f"DEV follows the I4U lists, with {len(dev.enrolment)} of their {len(public_dev.enrolment)} enrolment "
            f"sides and {len(dev.tests)} of their {len(public_dev.tests)} tests"
        )


def main(data: str, *, options: Options) -> None:
    roots = {name: root for name in CORPORA if (root := options.as_options()[name])}
    if not roots.keys() & {"sre04", "sre05"}:
        raise InputError("nothing can run without --sre04 (or --sre05 in its place), which trains the UBMs")
    if not roots.keys() & {*SPLIT_CORPORA, "sre12"}:
        raise InputError("nothing to test: DEV and EVAL need --sre06, --sre08 or --sre10, and the core task --sre12")
    notes = [f"without {name}: {_WITHOUT[name]}" for name in CORPORA if name not in roots]
    corpora = {name: read_corpus(name, root) for name, root in roots.items()}
    tables = Tables(options.keys, corpora.values())
    listed = [label for label in tables.speaker_lists() if not corpora.get(label.side.corpus, Corpus("")).prepared]
    prepared = [label for corpus in corpora.values() for label in corpus.labels]
    public, dev = i4u.read_lists(options.i4u) if options.i4u else ([], Partition())
    keys = corrected(tables.earlier_keys(), [label for label in public if label.side.corpus != "sre12"])
    targets, everyone = merge_labels(tables.targets(), keys, listed + prepared)
    wavs = locate(corpora, {*everyone, *(label.side for label in dev.enrolment + dev.tests)})
    labels = without_reissues(everyone[side] for side in wavs if side in everyone)

    test_sets = []
    partitions = sre_protocol.split(labels, options.seed)
    if options.i4u:
        partitions["dev"] = dev.within(wavs)
    for name, partition in list(partitions.items()):
        if len({label.speaker for label in partition.enrolment}) > 2:
            write_partition(partition, wavs, Path(data, name))
            test_sets.append(name)
        else:
            enough = "enrolment audio" if options.i4u and name == "dev" else "four sides"
            notes.append(f"no {name.upper()}: too few speakers have {enough} in SRE06, SRE08 and SRE10")
            del partitions[name]
    notes += origin_notes(partitions, dev)

    if "sre12" in corpora:
        enrolment = without_reissues(targets[side] for side in targets.keys() & wavs.keys())
        if not targets:
            notes.append(f"no core task: it needs {' and '.join(TARGET_TABLES)}, or sre12_targets, under --keys")
        elif not (trials := tables.core_trials()):
            notes.append(f"no core task: it needs {CORE_KEY}, core.ndx or sre12_trials under --keys")
        elif trials := enrolled_trials(trials, enrolment, notes):
            write_core(trials, enrolment, wavs, corpora["sre12"], Path(data, "core"))
            test_sets.append("core")
            if absent := len(targets.keys() - wavs.keys()):
                notes.append(f"core: {absent} of {len(targets)} enrolment sides are missing")
    if not test_sets:
        raise InputError(f"nothing to test: {'; '.join(note for note in notes if not note.startswith('without'))}")

    notes += unlinked_corpora(everyone.values(), SPLIT_CORPORA)
    roles = sre_protocol.training_roles(labels, partitions)
    train = data_dir(by_utt(roles), wavs)
    train.tables["utt2roles"] = {utt_id(label): words for label, words in roles.items()}
    train.write(Path(data, "train"))
    write_lines(Path(data, "notes"), notes)
    write_lines(Path(data, "test2enroll"), (f"{name} {name}_enroll" for name in test_sets))
    for note in notes:
        cli.log.info("%s", note)
    cli.log.info("Prepared %d sides for training, and the tests %s", len(roles), ", ".join(test_sets))


if __name__ == "__main__":
    cli.run(main)
