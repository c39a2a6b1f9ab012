"""The named systems, from each front end's normalised SVM scores."""

from collections.abc import Mapping, Sequence

from sv.arrays import FloatArray
from sv.scoring.calibration import Calibration
from sv.scoring.compound import CompoundSettings, compound_llr

Normalised = Mapping[str, Sequence[FloatArray]]  # Under `svm` and `anti`: one array for each front end, the main first.

_COMPOUND_OF = {"svm_compound": "svm", "anti_compound": "anti", "fusion_compound": "anti_fusion"}


def calibration_inputs(normalised: Normalised) -> dict[str, Sequence[FloatArray]]:
    """What each calibration takes: the main front end alone, and for a fusion all of them."""
    inputs = {kind: streams[:1] for kind, streams in normalised.items()}
    fusions = {"svm": "fusion", "anti": "anti_fusion"}
    return inputs | {fusions[kind]: streams for kind, streams in normalised.items() if len(streams) > 1}


def final_scores(
    normalised: Normalised,
    calibrations: Mapping[str, Calibration],
    compound: CompoundSettings | None,
    genders: Sequence[str] = (),
) -> dict[str, FloatArray]:
    """Each system's scores, (all enrolled models, tests). Without calibrations, they stay as normalised."""
    if calibrations:
        scores = {name: calibrations[name].apply(streams) for name, streams in calibration_inputs(normalised).items()}
    else:
        scores = {kind: streams[0] for kind, streams in normalised.items()}
    if compound:
        scores |= {
            name: compound_llr(scores[of], compound, genders) for name, of in _COMPOUND_OF.items() if of in scores
        }
    scores.pop("anti_fusion", None)
    return scores
