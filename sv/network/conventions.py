"""Which features a network was trained on. A network gives plausible vectors for wrong ones, so nothing is guessed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sv.errors import InputError
from sv.frontend.fbank import FbankSettings
from sv.frontend.mel import WINDOWS
from sv.frontend.network_input import NetworkInput
from sv.settings import Settings, setting

_SCALES = {"16-bit": 1.0, "unit": 2.0**-15}
_FRAMEWORKS = {
    "wespeaker": {"network-rate": "16000", "network-window": "hamming", "network-scale": "16-bit"},
    "3d-speaker": {"network-rate": "16000", "network-window": "povey", "network-scale": "unit"},
}
# The makers' own exports have no metadata, and are known by the names of their input and output.
_EXPORTS = {("feats", "embs"): "wespeaker", ("feature", "embedding"): "3d-speaker"}


@dataclass(frozen=True)
class NetworkSettings(Settings):
    speech_only: bool = setting(True, "Embed only the speech, at a standard level; if false, all the audio", stage=1)
    half_seconds: float = setting(
        0.0, "Above 0, give the embedding of T seconds the length sqrt(1 + this / T)", minimum=0
    )
    network_rate: int = setting(0, "The network's sample rate; 0 goes by the model", minimum=0, stage=1)
    network_bins: int = setting(0, "Its number of mel bins; 0 goes by the model", minimum=0, stage=1)
    network_window: str = setting("auto", "The window of its features", choices=("auto", *WINDOWS), stage=1)
    network_scale: str = setting("auto", "Its samples; unit is -1 to 1", choices=("auto", *_SCALES), stage=1)


def _declared(names: tuple[str, str], shape: Sequence[object], metadata: Mapping[str, str]) -> dict[str, str]:
    framework = metadata.get("framework", _EXPORTS.get(names, "")).lower()
    options = dict(_FRAMEWORKS.get(framework, {}))
    if options and "sample_rate" in metadata:  # This and the next are what sherpa-onnx adds to its copies.
        options["network-rate"] = metadata["sample_rate"]
    if options and "normalize_samples" in metadata:
        options["network-scale"] = "16-bit" if metadata["normalize_samples"] == "0" else "unit"
    return options | ({"network-bins": str(shape[2])} if isinstance(shape[2], int) else {})


def network_input(
    names: tuple[str, str], shape: Sequence[object], metadata: Mapping[str, str], settings: NetworkSettings
) -> NetworkInput:
    """The front end of a model with this input and output, shape of input and metadata. The user's settings win."""
    unset = NetworkSettings().as_options()
    given = {name: value for name, value in settings.as_options().items() if value != unset.get(name)}
    options = _declared(names, shape, metadata) | given
    if missing := [f"--{name}" for name in unset if name.startswith("network-") and name not in options]:
        maker = f", made by {metadata['framework']}" if "framework" in metadata else ""
        raise InputError(
            f"cannot tell which features this model takes (input '{names[0]}', output '{names[1]}'{maker}); if they "
            f"are Kaldi's log mel filterbank less its mean, describe them with {', '.join(missing)}"
        )
    known = NetworkSettings.from_options(options)
    if isinstance(shape[2], int) and shape[2] != known.network_bins:
        raise InputError(f"the model takes {shape[2]} mel bins, not --network-bins={known.network_bins}")
    fbank = FbankSettings(float(known.network_rate), window_type=known.network_window, num_mel_bins=known.network_bins)
    return NetworkInput(fbank, _SCALES[known.network_scale], known.speech_only)
