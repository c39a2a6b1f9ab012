"""A test set with the scores of every system."""

from dataclasses import dataclass, field
from pathlib import Path

from sv.arrays import BoolArray, FloatArray, IntArray
from sv.evaluation.metrics import Detection
from sv.io.lists.trials import Trials


@dataclass(frozen=True, eq=False)
class ScoredSet:
    """Each array has one element for each trial."""

    name: str  # `<test set>`, or `<test set>/<flag>` for a sub-condition.
    folder: Path  # Where its score files are.
    trials: Trials
    scores: dict[str, FloatArray]  # By system. Minus infinity where the trial was skipped.
    skipped: BoolArray
    known: BoolArray | None  # Whether the test speaker is enrolled, if that can be told.
    model_speaker: IntArray  # Speakers have the same numbers on both sides.
    test_speaker: IntArray
    skipped_elsewhere: dict[str, BoolArray] = field(default_factory=dict)  # By each other run or outside score file.

    def select(self, name: str, mask: BoolArray) -> "ScoredSet":
        scores = {system: values[mask] for system, values in self.scores.items()}
        known = None if self.known is None else self.known[mask]
        speakers = self.model_speaker[mask], self.test_speaker[mask]
        elsewhere = {source: skipped[mask] for source, skipped in self.skipped_elsewhere.items()}
        trials = self.trials.select(mask)
        return ScoredSet(name, self.folder, trials, scores, self.skipped[mask], known, *speakers, elsewhere)

    @property
    def obstacle(self) -> str:
        """Why there can be no metrics; empty if there can."""
        if self.trials.is_target is None:
            return "the trials have no labels"
        for kind, mask in ("target", self.trials.is_target), ("non-target", ~self.trials.is_target):
            if self.skipped[mask].all():
                return f"every {kind} trial was skipped" if mask.any() else f"there are no {kind} trials"
            for source, skipped in self.skipped_elsewhere.items():
                if skipped[mask].all():
                    return f"{source} has no score for any {kind} trial"
        return ""

    def detection(self, system: str) -> Detection:
        """For a set without an `obstacle`."""
        assert self.trials.is_target is not None
        return Detection.of_trials(self.scores[system], self.trials.is_target, self.known)
