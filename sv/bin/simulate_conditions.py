#!/usr/bin/env python3
"""Put training speech through simulated recording conditions, and compute one stream's vector of each piece.

A condition is a random choice of pitch, room, noise, noise suppression, microphone, distortion and codec. Each
of the stream's --num-conditions gets the first 4 s of speech of 8 utterances. The keys are <condition>-<utterance>.

Usage: simulate_conditions.py [options] <exp> <stream> <training-data-dir> <vectors-wspecifier>
 e.g.: simulate_conditions.py --job=1/4 exp neural_compensated data/train ark:conditions.1.ark
See also: train_projection.py, compute_vectors.py
"""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from sv import cli
from sv.arrays import FloatArray
from sv.errors import NoSpeechError
from sv.frontend.conditions import in_condition
from sv.frontend.noise import random_for
from sv.frontend.resample import resample
from sv.io.audio.wav_table import WavSettings, map_wavs
from sv.io.jobs import JobSettings
from sv.io.kaldi.tables import open_writer
from sv.io.overwrite import ArraysOut
from sv.recording import Recording
from sv.system.backends.base import Training
from sv.system.backends.compensated import CompensatedOptions
from sv.system.selection import PartSettings

PIECES, SECONDS = 8, 4


def choose(training: Training, count: int) -> dict[str, list[int]]:
    """Some utterances, each with its conditions. They are drawn in the order of their vectors, not of their names."""
    utts, chosen = list(training.utt2spk("nap")), defaultdict(list)
    order = training.vectors(utts)[:, 0].argsort(kind="stable")
    for condition in range(count):
        for row in random_for("utterances", condition).permutation(order)[:PIECES]:
            chosen[utts[row]].append(condition)
    return chosen


def main(exp: str, name: str, data: str, wspecifier: ArraysOut, *, part: PartSettings, jobs: JobSettings) -> None:
    stream = part.stream(exp, name)
    extractor, band = stream.extractor(), stream.files.description.band
    chosen = choose(stream.training, CompensatedOptions.from_options(stream.description.options).num_conditions)

    def embed(utt: str, samples: FloatArray, rate: int) -> dict[int, FloatArray]:
        original, vectors = Recording(resample(samples, rate, band), band), {}
        piece = original.speech.cut(original.samples)[: SECONDS * band]
        for condition in chosen[utt] if len(piece) else ():
            with suppress(NoSpeechError):  # The condition may leave none.
                vectors[condition] = extractor.vectors(Recording(in_condition(piece, band, condition), band))[0]
        return vectors

    wav = WavSettings(job=jobs.job, segments=f"{data}/segments" if Path(data, "segments").exists() else "")
    with open_writer(wspecifier, origin=extractor.origin()) as write:
        for utt, vectors in map_wavs(embed, f"scp:{data}/wav.scp", wav, only=chosen):
            for condition, vector in vectors.items():
                write(f"{condition}-{utt}", vector)


if __name__ == "__main__":
    cli.run(main)
