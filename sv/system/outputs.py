"""Which named scores some streams give."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sv.scoring.norm import METHODS
from sv.scoring.outputs import Output, fusion_outputs, stream_outputs
from sv.settings import Settings, setting
from sv.system.backends import BACKENDS
from sv.system.description import StreamDescription


@dataclass(frozen=True)
class ScoreOptions(Settings):
    norm: str = setting("tz", "Score normalisation", choices=(*METHODS, "none"), stage=7)
    extra_scores: bool = setting(False, "Also write the raw and the compound form of the stream's scores")
    fuse: bool = setting(True, "If false, the stream is scored for comparison, and stays out of the fusions")


def is_fused(stream: StreamDescription) -> bool:
    return BACKENDS[stream.backend].is_fitted and ScoreOptions.from_options(stream.options).fuse


def model_kinds(stream: StreamDescription) -> list[str]:
    """The names of the scores of a stream's classical models, and of its anti-models if it has any."""
    anti = "anti" if stream.name == "svm" else f"{stream.name}_anti"
    return [stream.name, anti] if BACKENDS[stream.backend].has_anti_model else [stream.name]


def all_outputs(streams: Sequence[StreamDescription]) -> dict[str, Output]:
    """Every score that these streams can give, once they are calibrated."""
    outputs: dict[str, Output] = {}
    for stream in streams:
        extra = ScoreOptions.from_options(stream.options).extra_scores
        outputs |= stream_outputs(model_kinds(stream), BACKENDS[stream.backend].is_fitted, extra)
    return outputs | fusion_outputs([model_kinds(stream) for stream in streams if is_fused(stream)])


def main_score(streams: Sequence[StreamDescription]) -> str:
    """The name of their fusion, or of the only stream that would be in it."""
    fitted = [stream for stream in streams if BACKENDS[stream.backend].is_fitted]
    fused = list(filter(is_fused, streams))
    return "fusion" if len(fused) > 1 else [*fused, *fitted, *streams][0].name


def kinds_taken(outputs: Collection[Output]) -> set[str]:
    """The kinds of model whose scores these outputs take."""
    return {kind for output in outputs for kind in output.inputs}


def calibration_inputs(streams: Sequence[StreamDescription]) -> dict[str, tuple[str, ...]]:
    """The kinds of model whose scores each calibration takes."""
    return {output.calibration: output.inputs for output in all_outputs(streams).values() if output.calibration}
