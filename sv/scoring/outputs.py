"""The named scores of a system, and how each follows from the scores of its streams."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sv.arrays import FloatArray
from sv.scoring.calibration import Calibration
from sv.scoring.compound import CompoundSettings, compound_llr


@dataclass(frozen=True)
class Output:
    """One named score, such as `svm_raw` or `fusion_compound`.

    Attributes:
        inputs: The kinds of model whose scores it takes: a stream's name, or the name of its anti-models.
        raw: Take the back end's scores before normalisation.
        calibration: The name of the calibration that maps the inputs to an LLR, if any.
        compound: Let the other enrolled speakers compete.
    """

    inputs: tuple[str, ...]
    raw: bool = False
    calibration: str = ""
    compound: bool = False

    def combine(
        self,
        scores: Sequence[FloatArray],
        calibrations: Mapping[str, Calibration],
        settings: CompoundSettings,
        genders: Sequence[str] = (),
    ) -> FloatArray:
        """(models, tests), from one such array for each input. A compound score needs all the enrolled models."""
        combined = calibrations[self.calibration].apply(scores) if self.calibration in calibrations else scores[0]
        return compound_llr(combined, settings, genders) if self.compound else combined


def stream_outputs(kinds: Sequence[str], calibrated: bool, extra: bool) -> dict[str, Output]:
    """The scores of one stream, which has these kinds of model. With `extra`, their raw and compound forms too."""
    outputs = {}
    for kind in kinds:
        calibration = kind if calibrated else ""
        outputs[kind] = Output((kind,), calibration=calibration)
        if extra and calibrated:
            outputs[f"{kind}_raw"] = Output((kind,), raw=True)
            outputs[f"{kind}_compound"] = Output((kind,), calibration=calibration, compound=True)
    return outputs


def fusion_outputs(streams: Sequence[Sequence[str]]) -> dict[str, Output]:
    """The fusions of several streams, each given as its kinds of model: the classical one, then any anti-model."""
    if len(streams) < 2:
        return {}
    classical, knowing = tuple(kinds[0] for kinds in streams), tuple(kinds[-1] for kinds in streams)
    return {
        "fusion": Output(classical, calibration="fusion"),
        "fusion_compound": Output(knowing, calibration="anti_fusion", compound=True),
    }
