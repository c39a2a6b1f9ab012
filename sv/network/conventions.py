"""Which features a network was trained on. A network gives plausible vectors for wrong ones, so nothing is guessed."""

from dataclasses import dataclass

import numpy as np

from sv.errors import InputError
from sv.frontend.fbank import FbankSettings
from sv.frontend.mel import WINDOWS
from sv.frontend.network_input import NetworkInput
from sv.network.session import Session
from sv.settings import Settings, setting

_SCALES = {"16-bit": 1.0, "unit": 2.0**-15}
_FRAMEWORKS = {
    "wespeaker": {"network-rate": "16000", "network-window": "hamming", "network-scale": "16-bit"},
    "3d-speaker": {"network-rate": "16000", "network-window": "povey", "network-scale": "unit"},
}
# The makers' own exports have no metadata, and are known by the names of their input and output.
_EXPORTS = {
    ("feats", "embs"): "wespeaker",
    ("input_features", "last_hidden_state"): "wespeaker",  # As onnx-community exports it.
    ("feature", "embedding"): "3d-speaker",
}
_MAKERS_BINS = 80
_MOST_BINS = 128  # More filters than this would leave some empty, so a longer axis is one of frames.
_BINS_AXIS = {"frames-bins": 2, "bins-frames": 1}


@dataclass(frozen=True)
class NetworkSettings(Settings):
    speech_only: bool = setting(True, "Embed only the speech, at a standard level; if false, all the audio", stage=1)
    half_seconds: float = setting(
        0.0, "Above 0, give the embedding of T seconds the length sqrt(1 + this / T)", minimum=0
    )
    both_bands: bool = setting(False, "Average wideband audio's embedding with that of its telephone band", stage=1)
    network_rate: int = setting(0, "The network's sample rate; 0 goes by the model", minimum=0, stage=1)
    network_bins: int = setting(0, "Its number of mel bins; 0 goes by the model", minimum=0, stage=1)
    network_window: str = setting("auto", "The window of its features", choices=("auto", *WINDOWS), stage=1)
    network_scale: str = setting("auto", "Its samples; unit is -1 to 1", choices=("auto", *_SCALES), stage=1)
    network_layout: str = setting("auto", "Its axes after the batch", choices=("auto", *_BINS_AXIS), stage=1)


def _possible_bins(session: Session) -> set[int]:
    return {size for size in session.inputs[0].shape[1:] if isinstance(size, int) and size <= _MOST_BINS}


def _declared(session: Session) -> dict[str, str]:
    metadata, sizes = session.metadata, _possible_bins(session)
    framework = metadata.get("framework", _EXPORTS.get((session.inputs[0].name, session.outputs[0].name), ""))
    options = dict(_FRAMEWORKS.get(framework.lower(), {}))
    if options and "sample_rate" in metadata:  # This and the next are what sherpa-onnx adds to its copies.
        options["network-rate"] = metadata["sample_rate"]
    if options and "normalize_samples" in metadata:
        options["network-scale"] = "16-bit" if metadata["normalize_samples"] == "0" else "unit"
    if options and _MAKERS_BINS in sizes:
        sizes = {_MAKERS_BINS}
    return options | ({"network-bins": str(min(sizes))} if len(sizes) == 1 else {})


def network_input(session: Session, settings: NetworkSettings) -> NetworkInput:
    """The front end of a model, by the names of its input and output, its shape and its metadata. The settings win."""
    unset = NetworkSettings().as_options()
    given = {name: value for name, value in settings.as_options().items() if value != unset.get(name)}
    options = _declared(session) | given
    needed = "network-rate", "network-bins", "network-window", "network-scale"
    if missing := [f"--{name}" for name in needed if name not in options]:
        maker = f", made by {session.metadata['framework']}" if "framework" in session.metadata else ""
        raise InputError(
            f"cannot tell which features this model takes (input '{session.inputs[0].name}', output "
            f"'{session.outputs[0].name}'{maker}); if they are Kaldi's log mel filterbank less its mean, describe "
            f"them with {', '.join(missing)}"
        )
    known = NetworkSettings.from_options(options)
    fbank = FbankSettings(float(known.network_rate), window_type=known.network_window, num_mel_bins=known.network_bins)
    return NetworkInput(fbank, _SCALES[known.network_scale], known.speech_only)


def _runs_with(session: Session, axis: int, bins: int) -> bool:
    """Whether a model takes mel bins on this axis. Its weights seldom fit both axes, unless they are of one length."""
    shape = [size if isinstance(size, int) else 3 * bins + 1 for size in session.inputs[0].shape]
    shape[0], shape[axis] = 1, bins
    try:
        session.run(np.zeros(shape, np.float32))
    except InputError:
        return False
    return True


def bins_axis(session: Session, bins: int, layout: str) -> int:
    """The axis of a model's input that takes the mel bins: 1 or 2."""
    shape = session.inputs[0].shape
    allowed = [axis for name, axis in _BINS_AXIS.items() if layout in ("auto", name)]
    axes = [axis for axis in allowed if shape[axis] == bins]
    if not axes and not _possible_bins(session):
        axes = [axis for axis in allowed if not isinstance(shape[axis], int)]
    if not axes:
        raise InputError(f"an input of shape {shape} does not fit --network-bins={bins} --network-layout={layout}")
    if len(axes) > 1:
        axes = [axis for axis in axes if _runs_with(session, axis, bins)]
    if len(axes) != 1:
        raise InputError(
            f"cannot tell which axis of the input {shape} takes {bins} mel bins; check that number, and give "
            "--network-layout=frames-bins or --network-layout=bins-frames"
        )
    return axes[0]
