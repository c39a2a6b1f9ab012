"""From a table of audio to a table of features, with the options that Kaldi's feature programs share."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TypeVar

from sv.arrays import FloatArray
from sv.errors import InputError, UnusableError
from sv.frontend.mel import MelSettings
from sv.io.audio.wav_table import WavSettings, map_wavs, wiener_origin
from sv.io.kaldi.entries import open_entry_writer
from sv.io.kaldi.specifiers import parse_rspecifier
from sv.io.kaldi.tables import open_writer
from sv.io.overwrite import DurationsOut
from sv.io.text import read_table
from sv.settings import setting

Mel = TypeVar("Mel", bound=MelSettings)


@dataclass(frozen=True)
class KaldiFeatureSettings(WavSettings):
    vtln_map: str = setting("", "Rspecifier of a text table of warping factors, by utterance or speaker")
    utt2spk: str = setting("", "Rspecifier of each utterance's speaker, if --vtln-map is by speaker")
    write_utt2dur: DurationsOut = setting("", "Wspecifier for each utterance's duration in seconds")
    output_format: str = setting("kaldi", "Format of the features", choices=("kaldi",))
    debug_mel: bool = setting(False, "Accepted from Kaldi's config files; has no effect")
    max_feature_vectors: int = setting(-1, "Accepted from Kaldi's config files; has no effect")


def _read_warps(options: KaldiFeatureSettings) -> dict[str, float]:
    """Each utterance's warping factor."""
    try:
        warps = {key: float(text) for key, text in read_table(parse_rspecifier(options.vtln_map).target, 2).items()}
    except ValueError as error:
        raise InputError(f"{options.vtln_map}: {error}") from None
    if not options.utt2spk:
        return warps
    utt2spk = read_table(parse_rspecifier(options.utt2spk).target, 2)
    return {utt: warps[speaker] for utt, speaker in utt2spk.items() if speaker in warps}


def write_features(
    compute: Callable[[FloatArray, Mel], FloatArray],
    mel: Mel,
    rspecifier: str,
    wspecifier: str,
    options: KaldiFeatureSettings,
) -> None:
    warps = _read_warps(options) if options.vtln_map else None

    def process(key: str, samples: FloatArray, rate: int) -> tuple[FloatArray, float]:
        if warps is not None and key not in warps:
            raise UnusableError(f"no warping factor in {options.vtln_map}")
        settings = replace(mel, vtln_warp=warps[key]) if warps else mel
        return compute(mel.at_rate(samples, rate), settings), len(samples) / rate

    with ExitStack() as stack:
        origin = mel.origin() | wiener_origin(rspecifier, options) | ({"vtln-warp": "map"} if warps else {})
        write = stack.enter_context(open_writer(wspecifier, origin=origin))
        write_duration = options.write_utt2dur and stack.enter_context(open_entry_writer(options.write_utt2dur))
        for key, (feats, seconds) in map_wavs(process, rspecifier, options):
            write(key, feats)
            if write_duration:
                write_duration([key], [f"{seconds:.7g}\n".encode()])
