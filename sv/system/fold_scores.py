"""The scores of calibration folds, each from a stream that is fitted again without the fold's speakers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count, takewhile
from pathlib import Path

from sv.arrays import FloatArray
from sv.errors import InputError, examples
from sv.io.lists.score_matrix import ScoreMatrix
from sv.io.lists.trials import Trials, read_trials
from sv.io.streams import Name
from sv.io.text import read_lines, read_table
from sv.system.backends.base import Labelled
from sv.system.stream import Stream

MAX_HELD_BYTES = 1 << 29


def fold_folders(calibration_dir: Name) -> list[Path]:
    """`fold1`, `fold2` and so on, as far as they exist."""
    folders = list(takewhile(Path.is_dir, (Path(calibration_dir, f"fold{number}") for number in count(1))))
    if not folders:
        raise InputError(f"{calibration_dir} has no fold1; steps/make_folds.sh writes the folds")
    return folders


@dataclass(frozen=True)
class FoldLists:
    """Who is held out, the speaker of each enrolment utterance, and the trials."""

    speakers: set[str]
    enrolment: dict[str, str]
    trials: Trials

    @classmethod
    def read(cls, held_out: Name, utt2spk: Name, trials: Name) -> "FoldLists":
        fold = cls({speaker for _, speaker in read_lines(held_out)}, read_table(utt2spk, 2), read_trials(trials))
        if seen := sorted(set(fold.enrolment.values()) - fold.speakers):
            raise InputError(f"{utt2spk} enrols speakers that {held_out} does not hold out: {examples(seen)}")
        return fold

    def scores(self, stream: Stream, anti: bool) -> list[FloatArray]:
        """The normalised score of each trial: by the classical models and then, if asked, by any anti-models."""
        scorer, vectors, tests = stream.fit_without(self.speakers), stream.training.vectors, self.trials.tests
        labelled = Labelled.of_utterances(vectors(list(self.enrolment)), self.enrolment)
        models, kinds = sorted(set(labelled.labels)), scorer.enroll_and_score(labelled, vectors(tests), anti)
        return [ScoreMatrix(models, tests, scores).pick(self.trials) for scores in kinds]


@contextmanager
def background_in_memory(stream: Stream) -> Iterator[None]:
    """Every fold reads the background's vectors several times. Unless they are many, read them once for this block."""
    training, utts = stream.training, list(stream.training.utt2spk("background"))
    if 4 * len(utts) * stream.training_dim <= MAX_HELD_BYTES:
        held, row_of = training.vectors(utts), {utt: row for row, utt in enumerate(utts)}

        def vectors(some: Sequence[str]) -> FloatArray:
            return held[[row_of[utt] for utt in some]] if row_of.keys() >= set(some) else training.vectors(some)

        stream.training = replace(training, vectors=vectors)
    try:
        yield
    finally:
        stream.training = training
