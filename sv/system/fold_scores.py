"""The scores of calibration folds, each from a stream that is fitted again without the fold's speakers."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, takewhile
from pathlib import Path

from sv.arrays import FloatArray
from sv.errors import InputError, examples
from sv.io.lists.score_matrix import ScoreMatrix
from sv.io.lists.trials import Trials, read_trials
from sv.io.streams import Name
from sv.io.text import read_lines, read_table
from sv.system.backends.base import Backend, Labelled, Training
from sv.system.outputs import ScoreOptions
from sv.system.scorer import Cohort, Scorer
from sv.system.stream import scorer_of

MAX_HELD_BYTES = 1 << 29


def fold_folders(calibration_dir: Name) -> list[Path]:
    """`fold1`, `fold2` and so on, as far as they exist."""
    folders = list(takewhile(Path.is_dir, (Path(calibration_dir, f"fold{number}") for number in count(1))))
    if not folders:
        raise InputError(f"{calibration_dir} has no fold1; stage 7 of a recipe writes the folds")
    return folders


@dataclass(frozen=True)
class FoldLists:
    """Who is held out, the speaker of each enrolment utterance, and the trials."""

    speakers: Collection[str]
    enrolment: Mapping[str, str]
    trials: Trials

    @classmethod
    def read(cls, held_out: Name, utt2spk: Name, trials: Name) -> "FoldLists":
        fold = cls({speaker for _, speaker in read_lines(held_out)}, read_table(utt2spk, 2), read_trials(trials))
        if seen := sorted(set(fold.enrolment.values()).difference(fold.speakers)):
            raise InputError(f"{utt2spk} enrols speakers that {held_out} does not hold out: {examples(seen)}")
        return fold

    def scores(self, scorer: Scorer, vectors: Callable[[Sequence[str]], FloatArray], anti: bool) -> list[FloatArray]:
        """The normalised score of each trial: by the classical models and then, if asked, by any anti-models.

        Args:
            scorer: One that has never heard the fold's speakers.
            vectors: Gives those of some utterances.
        """
        labelled, tests = Labelled.of_utterances(vectors(list(self.enrolment)), self.enrolment), self.trials.tests
        models, kinds = sorted(set(labelled.labels)), scorer.enroll_and_score(labelled, vectors(tests), anti)
        return [ScoreMatrix(models, tests, scores).pick(self.trials) for scores in kinds]


def fit_without(backend: Backend, options: ScoreOptions, speakers: Collection[str]) -> Scorer:
    """A back end's projection, parameters and cohort, fitted again as if these training speakers did not exist."""
    fitted = type(backend)(backend.options, training=backend.training.without(speakers))
    fitted.fit_projection()
    fitted.fit()
    return scorer_of(fitted, None if options.norm == "none" else Cohort.fit(fitted), options)


def with_background_in_memory(training: Training) -> Training:
    """Every fold reads the background's vectors several times. Unless they are many, this has read them once."""
    utts = list(training.utt2spk("background"))
    if 4 * len(utts) * training.dim > MAX_HELD_BYTES:
        return training
    held, row_of = training.vectors(utts), {utt: row for row, utt in enumerate(utts)}

    def vectors(some: Sequence[str]) -> FloatArray:
        return held[[row_of[utt] for utt in some]] if row_of.keys() >= set(some) else training.vectors(some)

    return replace(training, vectors=vectors)
