"""From labelled trials and lists of their scores to a calibration file."""

import logging
from collections.abc import Sequence

from sv.errors import InputError
from sv.evaluation.metrics import eer
from sv.io.kaldi.models import write_calibration
from sv.io.lists.scores import join_scores
from sv.io.lists.trials import read_labelled_trials
from sv.io.streams import Name
from sv.scoring.calibration import train_calibration

log = logging.getLogger(__name__)


def calibrate_lists(trials_in: Name, lists: Sequence[Name], out: Name, *, allow_useless: bool) -> None:
    """If no list helps, that is an error, or with `allow_useless` every weight is 0."""
    trials, is_target = read_labelled_trials(trials_in)
    scores = [join_scores(trials, name) for name in lists]
    calibration = train_calibration(scores, is_target)
    if not (any(calibration.weights) or allow_useless):
        raise InputError("targets do not score above non-targets on average, so the scores cannot be calibrated")
    for name in (name for name, weight in zip(lists, calibration.weights, strict=True) if not weight):
        log.warning("%s does not help, and gets no weight in %s", name, out)
    llrs = calibration.apply(scores)
    log.info("%s: EER %.1f %% on these trials", out, 100 * eer(llrs[is_target], llrs[~is_target]))
    write_calibration(out, calibration)
