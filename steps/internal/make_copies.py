#!/usr/bin/env python3
"""Write this job's share of altered copies of training audio, under the ids of the originals.

Usage: make_copies.py [options] <data-dir> <wav-wspecifier>
"""

from dataclasses import replace
from pathlib import Path

from sv import cli
from sv.frontend.noise import NOISE_RATE
from sv.io.datadir import DataDir
from sv.io.wav_map import map_wavs
from sv.io.wav_table import WavSettings, open_wav_writer
from sv.progress import Skips, SkipSettings
from sv.recipe.copies import KindSettings, alteration, copy_roles


def main(data_dir: str, wspecifier: str, *, copies: KindSettings, wav: WavSettings) -> None:
    data = DataDir.read(data_dir)
    alter, wanted = alteration(copies.kind, data), copy_roles(data, copies.kind)
    segments = Path(data_dir, "segments")
    wav = replace(wav, segments=str(segments) if segments.exists() else "")
    skips = Skips(SkipSettings(max_skipped=100))  # Stage 1 names and counts the originals.
    with open_wav_writer(wspecifier) as write:
        for utt, samples in map_wavs(
            lambda utt, samples, _: alter(samples, utt) if utt in wanted else None,
            f"scp:{data_dir}/wav.scp",
            wav,
            skips,
            rate=NOISE_RATE,
        ):
            if samples is not None:
                write(utt, samples, NOISE_RATE)


if __name__ == "__main__":
    cli.run(main)
