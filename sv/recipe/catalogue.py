"""What each score file of a run is, from the description of its system."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sv.evaluation.systems import OVERVIEW, Catalogue, Pair, SystemInfo
from sv.recipe.results import optional_lines, score_names
from sv.scoring.outputs import Output
from sv.system.backends import BACKENDS
from sv.system.baseline import BASELINE
from sv.system.description import StreamDescription
from sv.system.extractors import EXTRACTORS
from sv.system.files import MANIFEST, RUN_DESCRIPTION, Files, SealedFiles
from sv.system.outputs import ScoreOptions, all_outputs, main_score, model_kinds

_BASELINE = SystemInfo("The GMM-UBM baseline: a MAP-adapted GMM for each speaker.", False, plots=(OVERVIEW,), detail=0)
_MAX_DIFFERENCES = 4
_SVMS = "SVMs"


def _settings(stream: StreamDescription) -> dict[str, str]:
    return {k: v for k, v in (stream.options | stream.postprocess | stream.front_end).items() if k != "extra-scores"}


def _is_whitened(stream: StreamDescription) -> bool:
    return stream.options.get("whiten-anchors") == "true"


def _about_stream(stream: StreamDescription, streams: Sequence[StreamDescription]) -> str:
    """Its extractor and back end, or how it differs from the first stream that has the same."""
    first = next(other for other in streams if (other.extractor, other.backend) == (stream.extractor, stream.backend))
    if first is not stream:
        changed = [
            f"{name}={value}" for name, value in _settings(stream).items() if _settings(first).get(name) != value
        ]
        if len(changed) > _MAX_DIFFERENCES:
            shown, more = changed[:_MAX_DIFFERENCES], len(changed) - _MAX_DIFFERENCES
            return f"As {first.name}, with {', '.join(shown)} and {more} more settings."
        return f"As {first.name}, with {', '.join(changed)}." if changed else f"As {first.name}."
    backend, norm = BACKENDS[stream.backend], ScoreOptions.from_options(stream.options).norm
    whitened = ", whitened" if _is_whitened(stream) else ""
    normalised = f"; {norm.upper()}-norm" if backend.is_fitted and norm != "none" else ""
    return f"{EXTRACTORS[stream.extractor].description}{whitened}. Back end: {backend.description}{normalised}."


def _stream_score(output: Output, stream: StreamDescription, streams: Sequence[StreamDescription]) -> SystemInfo:
    (kind,), backend = output.inputs, BACKENDS[stream.backend]
    is_anti, svms = kind != stream.name, (_SVMS,) if backend.has_anti_model else ()
    if output.raw:
        return SystemInfo(f"{kind}, before score normalisation and calibration.", is_anti, plots=(), detail=2)
    if output.compound:
        about = f"{kind}, as a compound LLR in which the other enrolled speakers compete."
        return SystemInfo(about, True, plots=svms or ("compound LLRs",), detail=0)
    if is_anti:
        about = f"As {stream.name}, with the other enrolled speakers among each model's impostors."
        return SystemInfo(about, True, plots=svms, detail=0)
    if "anchor-role" in stream.options:
        plot = "mismatched anchors" if stream.options.get("anchor-role") == "mismatched" else "anchors"
        return SystemInfo(_about_stream(stream, streams), False, plots=(plot,))
    return SystemInfo(_about_stream(stream, streams), False, plots=(OVERVIEW, *svms), detail=0)


def _systems(streams: Sequence[StreamDescription]) -> dict[str, SystemInfo]:
    """The baseline, the streams that learn nothing, the other streams, and their fusions."""
    stream_of = {kind: stream for stream in streams for kind in model_kinds(stream)}
    outputs = all_outputs(sorted(streams, key=lambda stream: BACKENDS[stream.backend].is_fitted))
    has_fusion = any(len(output.inputs) > 1 for output in outputs.values())
    systems = {BASELINE: _BASELINE}
    for name, output in sorted(outputs.items(), key=lambda item: item[1].compound):
        if len(output.inputs) > 1:
            form = ", as a compound LLR" if output.compound else ""
            about = f"The fusion of {', '.join(output.inputs[:-1])} and {output.inputs[-1]}{form}."
            knows_others = output.compound or any(kind != stream_of[kind].name for kind in output.inputs)
            systems[name] = SystemInfo(about, knows_others, plots=(OVERVIEW,), detail=0)
        else:
            info = _stream_score(output, stream_of[output.inputs[0]], streams)
            systems[name] = replace(info, detail=2) if has_fusion and info.knows_others else info
    if not has_fusion and any(_SVMS in info.plots for info in systems.values()):  # One plot can hold them all.
        for name, info in systems.items():
            systems[name] = replace(info, plots=(_SVMS,)) if OVERVIEW in info.plots else info
    return systems


def _claims(streams: Sequence[StreamDescription]) -> Iterator[Pair]:
    """The anchor paper claims nothing about whitened vectors. The SVM paper's claims are tried on every stream."""
    plain = {stream.name for stream in streams if not _is_whitened(stream)}
    for suffix, where in ("", ""), ("_mismatched", ", mismatched anchors"):
        for metric in "Euclidean", "angular":
            pair = Pair(f"Rank beats {metric}{where}", f"anchor_rank{suffix}", f"anchor_{metric.lower()}{suffix}")
            if {pair.system, pair.baseline} <= plain:
                yield pair
    for stream in streams:
        classical, *antis = model_kinds(stream)
        where = "" if stream.name == "svm" else f", {stream.name}"
        models = {classical: ", classical SVM" if antis else ""}
        for anti in antis:
            models[anti] = ", anti-model"
            yield Pair(f"Anti-model beats classical SVM{where}", anti, classical)
        for kind, model in models.items():
            yield Pair(f"Compound beats simple LLR{model}{where}", f"{kind}_compound", kind)


def _open_files(exp: Path) -> Files | None:
    if (exp / RUN_DESCRIPTION).is_file():
        return Files(exp)
    return SealedFiles(exp / "system") if (exp / "system" / MANIFEST).is_file() else None


def read_catalogue(data: Path, exp: Path) -> Catalogue:
    """Every system that has a score file for some test set."""
    names, calibrated = score_names(data, exp), optional_lines(exp / "scores/calibrated")
    described = Catalogue()
    if files := _open_files(exp):
        streams = files.description.streams
        main = next((name for name in [main_score(streams), *(s.name for s in streams)] if name in names), "")
        claims = [pair for pair in _claims(streams) if {pair.system, pair.baseline} <= names]
        described = Catalogue(_systems(streams), main, claims)
    systems = {name: replace(described[name], calibrated=name in calibrated) for name in described.in_order(names)}
    return replace(described, systems=systems)
