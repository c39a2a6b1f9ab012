#!/usr/bin/env python3
"""Compute one stream's vector of each utterance of some data directories, whatever its extractor is.

An extractor that has a UBM reads feats.scp and any vad.scp. Any other reads the audio, and lists the utterances that
it cannot use in a file `.skipped`. The vectors go to <vector-dir>/<name of data-dir>.<job>.ark and .scp.

Usage: compute_vectors.py [options] <system-dir or exp> <stream> <vector-dir-out> <data-dir>...
 e.g.: compute_vectors.py --job=1/4 exp svm exp/supervectors exp/sets/train exp/sets/test
See also: compute_supervectors.py, extract_ivectors.py, extract_embeddings.py
"""

from collections.abc import Iterator
from pathlib import Path

from sv import cli
from sv.arrays import FloatArray
from sv.frontend.resample import resample
from sv.io.audio.wav_table import WavSettings, map_wavs
from sv.io.jobs import JobSettings
from sv.io.kaldi.features import FeatureReader, FeatureSettings
from sv.io.kaldi.tables import open_writer
from sv.io.origin import agree, common_origin
from sv.io.text import write_table
from sv.progress import Skips, SkipSettings
from sv.recording import Recording
from sv.system.extractors.base import Extractor, UbmExtractor, ubm_file
from sv.system.loading import StreamFiles
from sv.system.selection import PartSettings
from sv.system.tables import job_file, wspecifier


def from_features(stream: StreamFiles, extractor: UbmExtractor, data: Path, scp: Path, jobs: JobSettings) -> None:
    files, vad = stream.files, f"scp:{data}/vad.scp" if (data / "vad.scp").exists() else ""
    settings, ubm = FeatureSettings(job=jobs.job, max_skipped=0, vad=vad), str(files.path(ubm_file(stream.description)))
    features, keys = FeatureReader(f"scp:{data}/feats.scp", settings, ubm, steps=extractor.postprocessing), []
    models = [files.path(name) for name in extractor.model_files(stream.description, files) if files.has(name)]
    origin = agree((f"the models of {stream.name}", common_origin(*models)), (str(data), features.origin))

    def pieces() -> Iterator[FloatArray]:
        for key, frames in features.utterances():
            keys.append(key)
            yield frames

    with open_writer(wspecifier(scp), origin=origin | extractor.origin()) as write:
        for index, vector in enumerate(extractor.embed_each(pieces())):
            write(keys[index], vector)


def from_audio(extractor: Extractor, band: int, data: Path, scp: Path, jobs: JobSettings) -> None:
    def embed(utt: str, samples: FloatArray, rate: int) -> FloatArray:
        return extractor.embed(extractor.frames(Recording(resample(samples, rate, band), band, utt)))

    wav = WavSettings(job=jobs.job, segments=f"{data}/segments" if (data / "segments").exists() else "")
    skips = Skips(SkipSettings(max_skipped=100))
    with open_writer(wspecifier(scp), origin=extractor.origin()) as write:
        for utt, vector in map_wavs(embed, f"scp:{data}/wav.scp", wav, skips):
            write(utt, vector)
        write_table(scp.with_suffix(".skipped"), skips.reasons)


def main(exp: str, name: str, vector_dir: str, first: str, *others: str, part: PartSettings, jobs: JobSettings) -> None:
    stream = part.stream(exp, name, check_gender=False)  # Stage 1 comes before the genders are known.
    extractor = stream.extractor()
    for data in map(Path, (first, *others)):
        scp = job_file(Path(vector_dir, f"{data.absolute().name}.scp"), jobs.job.partition("/")[0])
        if isinstance(extractor, UbmExtractor):
            from_features(stream, extractor, data, scp, jobs)
        else:
            from_audio(extractor, stream.files.description.band, data, scp, jobs)


if __name__ == "__main__":
    cli.run(main)
