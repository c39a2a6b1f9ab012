#!/usr/bin/env python3
"""Compute a speaker embedding of each utterance with a pretrained network in ONNX.

<model> is a file, or hf://<owner>/<repository>/<file> on Hugging Face. WeSpeaker's and 3D-Speaker's exports, and
sherpa-onnx's and onnx-community's copies, are recognised; for others, give the --network options. Audio of any rate is
resampled. Each line of <counts-out> gives an utterance, its frames and its frames of speech, and then the reason if it
is skipped.

Usage: extract_embeddings.py [options] <model> <wav-rspecifier> <vectors-wspecifier> [<counts-out>]
 e.g.: extract_embeddings.py campplus.onnx scp:data/test/wav.scp ark,scp:xvector.ark,xvector.scp
See also: score_cosine.py, average_vectors.py, compute_fbank.py
"""

from sv import cli
from sv.arrays import FloatArray
from sv.frontend.band import BandSettings
from sv.frontend.resample import resample
from sv.io.audio.wav_table import WavSettings, map_wavs
from sv.io.kaldi.tables import open_writer
from sv.io.overwrite import ArraysOut, CountsOut
from sv.io.text import write_table
from sv.network.conventions import NetworkSettings
from sv.network.hub import find_model
from sv.network.runner import Network
from sv.progress import Skips
from sv.threads import ThreadSettings


def main(
    model: str,
    rspecifier: str,
    wspecifier: ArraysOut,
    counts_out: CountsOut = "",
    *,
    settings: NetworkSettings,
    narrow: BandSettings,
    wav: WavSettings,
    threads: ThreadSettings,
) -> None:
    network, skips, counts = Network(find_model(model), settings), Skips(wav), {}
    front_end = network.front_end

    def embed(utt: str, samples: FloatArray, rate: int) -> FloatArray:
        band = narrow.band or min(rate, front_end.fbank.rate)
        feats = front_end.listen(resample(samples, rate, band), band).values
        counts[utt] = f"{max(len(feats), int(len(samples) / rate / front_end.shift_seconds))} {len(feats)}"
        return network.embed(feats)

    with open_writer(wspecifier, origin=network.origin()) as write:
        for utt, embedding in map_wavs(embed, rspecifier, wav, skips, num_threads=threads.num_threads):
            write(utt, embedding)
        if counts_out:
            write_table(counts_out, counts | {utt: f"0 0 {reason}" for utt, reason in skips.reasons.items()})


if __name__ == "__main__":
    cli.run(main)
