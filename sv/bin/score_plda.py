#!/usr/bin/env python3
"""Score trials with a PLDA model, as Kaldi's ivector-plda-scoring does. A trial that lacks a vector is an error.

A speaker with several utterances is scored by their mean and their number. Give the utterances' vectors with
--utt2spk or, as in Kaldi, the means with --num-utts. Without either, each enrolment vector is one utterance.

A back end from Kaldi's recipes is three files: give mean.vec to --mean, and transform.mat to --lda.

Usage: score_plda.py [options] <plda> <enroll-vectors-rspecifier> <test-vectors-rspecifier> <trials> <scores-out>
 e.g.: score_plda.py --lda=lda.mat --utt2spk=enroll/utt2spk plda scp:enroll.scp scp:test.scp trials scores
       score_plda.py --mean=mean.vec --lda=transform.mat plda scp:xvector.scp scp:xvector.scp trials scores
See also: train_plda.py, adapt_plda.py
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from sv import cli
from sv.arrays import FloatArray
from sv.errors import InputError, examples
from sv.io.kaldi.plda_file import InputSettings, read_plda
from sv.io.kaldi.tables import read_vectors
from sv.io.lists.score_matrix import positions, score_products
from sv.io.lists.scores import write_scores
from sv.io.lists.trials import read_trials
from sv.io.origin import agree, origin_of
from sv.io.overwrite import ScoresOut
from sv.io.text import read_table
from sv.models.plda import speaker_models
from sv.settings import setting


@dataclass(frozen=True)
class Options(InputSettings):
    utt2spk: str = setting("", "The speaker of each enrolment vector; the trials then name speakers")
    num_utts: str = setting("", "Rspecifier of the number of utterances behind each enrolment vector, in text form")
    normalize_length: bool = setting(True, "Scale each vector to the length that the model expects")

    def speakers(self, names: list[str]) -> dict[str, str]:
        """The model of each enrolment vector that is needed."""
        if not self.utt2spk:
            return {name: name for name in names}
        if self.num_utts:
            raise InputError("give --utt2spk or --num-utts, not both")
        wanted = set(names)
        speakers = {utt: speaker for utt, speaker in read_table(self.utt2spk, 2).items() if speaker in wanted}
        if missing := sorted(wanted - set(speakers.values())):
            raise InputError(f"{self.utt2spk} lacks {len(missing)} speakers of the trials: {examples(missing)}")
        return speakers

    def models(self, vectors: FloatArray, speakers: list[str], names: list[str]) -> FloatArray:
        """The mean and the number of each model's vectors."""
        if not self.utt2spk:
            counts = read_vectors(self.num_utts, names, 1)[1] if self.num_utts else np.ones((len(names), 1))
            if counts.min() < 1:
                raise InputError(f"{self.num_utts}: {names[counts.argmin()]} has {counts.min():g} utterances")
            return np.hstack([self.normalised(vectors), counts])
        if self.mean:  # Kaldi's recipes average a speaker's vectors before they normalise the length.
            models = speaker_models(vectors, speakers)
            models[:, :-1] = self.normalised(models[:, :-1])
        else:
            models = speaker_models(self.normalised(vectors), speakers)
        return models[positions(names, sorted(names))]


def main(plda_in: str, enroll: str, test: str, trials_in: str, scores_out: ScoresOut, *, options: Options) -> None:
    plda, trials = read_plda(plda_in), read_trials(trials_in)
    speakers = options.speakers(trials.models)
    enrolment, enrolment_origin = options.read(enroll, list(speakers), len(plda.mean))
    tests, test_origin = options.read(test, trials.tests, len(plda.mean))
    agree((plda_in, origin_of(plda_in)), (enroll, enrolment_origin), (test, test_origin))
    options.check_fit(plda, plda_in, enrolment, tests)
    models, tests = options.models(enrolment, list(speakers.values()), trials.models), options.normalised(tests)
    models = plda.model_terms(models, options.normalize_length)
    prepare = partial(plda.test_terms, normalise=options.normalize_length)
    write_scores(scores_out, trials, score_products(trials, models, tests, prepare))


if __name__ == "__main__":
    cli.run(main)
