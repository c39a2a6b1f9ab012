#!/usr/bin/env python3
"""Make the data directories of the LibriSpeech recipe.

The background is whichever of test-other, dev-other, train-clean-5 and train-clean-100 are present. Each of dev-clean
and test-clean that is present gives an enrolment set, a test set and all their same-gender trials.

Usage: prepare_librispeech.py [options] <corpus-dir> <data-dir>
"""

from dataclasses import dataclass
from pathlib import Path

from corpus import librispeech
from sv import cli
from sv.datatools.pairing import same_gender_trials
from sv.errors import InputError
from sv.frontend.band import TELEPHONE_RATE
from sv.io.text import write_lines
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    sample_frequency: int = setting(TELEPHONE_RATE, "Above 8000, wav.scp gives the audio at its own rate", minimum=1000)


def main(corpus: str, data_dir: str, *, options: Options) -> None:
    root, data = librispeech.find_root(Path(corpus)), Path(data_dir)
    rate = options.sample_frequency if options.sample_frequency <= TELEPHONE_RATE else None
    genders = librispeech.read_genders(root / "SPEAKERS.TXT")

    def present(subsets: tuple[str, ...]) -> list[Path]:
        if not (found := [root / subset for subset in subsets if (root / subset).is_dir()]):
            raise InputError(f"{root} needs at least one of {', '.join(subsets)}")
        return found

    train = librispeech.read_subsets(
        present(librispeech.BACKGROUND_SUBSETS), librispeech.BACKGROUND_SECONDS, genders, rate
    )
    train.write(data / "train")
    cli.log.info("Background: %d utterances of %d speakers", len(train.utt2spk), len(train.spk2utt))
    pairs = []
    for subset in present(librispeech.EVALUATION_SUBSETS):
        name = subset.name.replace("-", "_")
        speech = librispeech.read_subsets([subset], librispeech.EVALUATION_SECONDS, genders, rate)
        enrolment, tests = librispeech.split_evaluation(speech)
        enrolment.write(data / f"{name}_enroll")
        tests.write(data / name)
        write_lines(data / name / "trials", same_gender_trials(enrolment, tests))
        pairs.append(f"{name} {name}_enroll")
        cli.log.info("%s: %d models, %d tests", name, len(enrolment.spk2utt), len(tests.utt2spk))
    write_lines(data / "test2enroll", pairs)


if __name__ == "__main__":
    cli.run(main)
