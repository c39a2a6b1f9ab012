#!/usr/bin/env python3
"""Measure speed against Kaldi's programs and sox, which must be on PATH, and how time and memory scale.

The speech is the background of egs/librispeech, as 8 kHz WAV. All parts together take about half an hour. The part
shortened_mu_law needs `pip install desphere`. daily.py, recipes.py and sre12_size.py measure the rest.

Usage: speed.py <LibriSpeech-dir> [<part>...]
 e.g.: tests/benchmarks/speed.py /corpora/LibriSpeech front_end metrics
Parts: front_end ubm_statistics anchor_vectors metrics start_up small_ivectors large_ivectors feature_tools
       vector_tools resampling opus shortened_mu_law growth
"""

import os
import sys
import tempfile
from pathlib import Path

import audio
import peers
import scale
import tools

from sv import cli
from sv.errors import InputError
from sv.io.audio import read_audio, wav_bytes
from sv.io.lists.datadir import DataDir

ROOT = Path(__file__).resolve().parents[2]
RUNS = 5
PARTS = peers.front_end, peers.ubm_statistics, peers.anchor_vectors, peers.metrics, peers.start_up
PARTS += peers.small_ivectors, peers.large_ivectors, tools.feature_tools, tools.vector_tools
PARTS += audio.resampling, audio.opus, audio.shortened_mu_law, scale.growth


def write_speech(corpus):
    scale.once(ROOT / "local/prepare_librispeech.py", corpus, "librispeech")
    data = DataDir.read("librispeech/train")
    Path("wav").mkdir()
    for utt, source in data.tables["wav.scp"].items():
        data.tables["wav.scp"][utt] = f"wav/{utt}.wav"
        Path(f"wav/{utt}.wav").write_bytes(wav_bytes(*read_audio(source)))
    data.write("train")
    peers.shell("for copy in 1 2 3 4; do sed s/^/$copy-/ train/wav.scp; done > long_wav.scp")  # Eleven hours.


def main(corpus: str, *names: str) -> None:
    parts = {part.__name__: part for part in PARTS}
    if unknown := set(names) - parts.keys():
        raise InputError(f"no part {unknown.pop()}; see --help")
    corpus = Path(corpus).resolve()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in "steps", "utils", "conf":
            Path(name).symlink_to(ROOT / name)
        write_speech(corpus)
        for name in names or parts:
            parts[name](RUNS)
            peers.shell("rm -rf ours* peer* out*")  # A tool does not overwrite a file of another kind.


if __name__ == "__main__":
    cli.run(main)
