#!/usr/bin/env python3
"""Measure the time and memory of the presets neural and vectors, for docs/speed.md.

<system-dir> is a system of the preset neural. The part `extraction` needs the packages sherpa-onnx and onnx, and a
model from WeSpeaker or 3D-Speaker. The part `voxceleb_e` uses synthetic vectors, and takes some minutes.

Usage: neural.py <system-dir> <LibriSpeech-dir> [<part>...]
 e.g.: tests/benchmarks/neural.py egs/librispeech/exp/system /corpora/LibriSpeech extraction verify
Parts: extraction hour verify voxceleb_e
"""

import os
import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import cost, once, side_by_side

from sv import cli, daily
from sv.errors import InputError
from sv.frontend.resample import resample
from sv.io.audio import read_audio, wav_bytes
from sv.io.kaldi.tables import open_writer
from sv.io.text import write_lines, write_table

ROOT = Path(__file__).resolve().parents[2]
MODEL, RATE = "system/network/model/final.onnx", 16000
SHERPA = """import sherpa_onnx, soundfile
extractor = sherpa_onnx.SpeakerEmbeddingExtractor(sherpa_onnx.SpeakerEmbeddingExtractorConfig("sherpa.onnx", 1))
for line in open("wav.scp"):
    samples, rate = soundfile.read(line.split()[1], dtype="float32")
    stream = extractor.create_stream()
    stream.accept_waveform(rate, samples)
    stream.input_finished()
    extractor.compute(stream)"""


def speech(files):
    return [resample(*read_audio(file), RATE) for file in files]


def save(name, samples):
    Path(name).write_bytes(wav_bytes(samples, RATE))
    return name


def extraction(files):
    import onnx

    model, utterances = onnx.load(MODEL), speech(files[::10][:80])
    is_wespeaker = model.graph.input[0].name == "feats"
    metadata = {"framework": "wespeaker" if is_wespeaker else "3d-speaker", "language": "any", "sample_rate": "16000"}
    metadata |= {"normalize_samples": str(int(not is_wespeaker)), "feature_normalize_type": "global-mean"}
    dim = model.graph.output[0].type.tensor_type.shape.dim[-1].dim_value or 192
    onnx.helper.set_model_props(model, metadata | {"output_dim": str(dim)})
    onnx.save(model, "sherpa.onnx")
    write_table("wav.scp", {f"u{n}": save(f"u{n}.wav", samples) for n, samples in enumerate(utterances)})
    peer = shlex.join([sys.executable, "-c", SHERPA])
    ours, peer = side_by_side("extract_embeddings.py sherpa.onnx scp:wav.scp ark:/dev/null", peer, 3)
    seconds = sum(map(len, utterances)) / RATE
    print(f"{seconds:.0f} s of audio: {ours.seconds:.1f} s; {peer.seconds / ours.seconds:.2f} x sherpa-onnx's speed")


def hour(files):
    write_table("wav.scp", {"long": save("long.wav", np.resize(np.concatenate(speech(files[:200])), 3600 * RATE))})
    print(
        "An hour in one file: {:.0f} s, {:.0f} MB".format(*once(f"extract_embeddings.py {MODEL} scp:wav.scp ark:out"))
    )


def verify(files):

    system, store = daily.System("system"), daily.Store("speakers")
    for file in {file.parts[-3]: file for file in files}.values():
        daily.enroll(system, store, f"speaker {file.parts[-3]}", file)
    save("test.wav", np.concatenate(speech(files[:5]))[: 10 * RATE])
    command = f"verify_speaker.py system speakers 'speaker {files[0].parts[-3]}' test.wav || (($? == 1))"
    print("Verify 10 s, start-up included: {:.2f} s, {:.0f} MB".format(*cost(command)))


def _write_vectors(name, speakers, count, random):
    """256 dimensions, of which a voice takes 150. A session is ten utterances. Returns them, and their speakers."""
    owners = np.sort(random.integers(speakers, size=count))
    vectors = np.pad(random.standard_normal((speakers, 150), "f"), ((0, 0), (0, 106)))[owners]
    vectors += 1 + 1.3 * random.standard_normal((count, 256), "f")
    utts = [f"{name}{owner:05}-{row:06}" for row, owner in enumerate(owners)]
    Path(name).mkdir()
    write_table(f"{name}/utt2spk", {utt: utt[:-7] for utt in utts})
    write_table(f"{name}/utt2session", {utt: utt[:-1] for utt in utts})
    with open_writer(f"ark,scp:{name}/xvector.ark,{name}/xvector.scp") as write:
        for utt, vector in zip(utts, vectors, strict=True):
            write(utt, vector)
    return utts, owners


def voxceleb_e(_files):
    random = np.random.default_rng(0)
    _write_vectors("train", 5994, 100_000, random)
    utts, owners = _write_vectors("test", 1251, 145_000, random)
    models = np.tile(np.arange(len(utts)), 4)
    tests = random.integers(len(utts), size=len(models))
    first, last = owners.searchsorted(owners[models]), owners.searchsorted(owners[models], "right")
    tests[: len(models) // 2] = random.integers(first, last)[: len(models) // 2]
    pairs = sorted(
        {(model, test) for model, test in zip(models.tolist(), tests.tolist(), strict=True) if model != test}
    )
    write_lines("trials", (f"{int(owners[a] == owners[b])} {utts[a]} {utts[b]}" for a, b in pairs))
    options = "--preset=vectors --train=train --enroll=test --test=test --trials=trials --work=work --nj=1"
    seconds, megabytes = once(ROOT / "egs/custom/run.sh", *options.split())
    print(f"{len(pairs)} trials among {len(utts)} utterances: {seconds:.0f} s, {megabytes / 1000:.1f} GB")
    print(*(line for line in Path("work/exp/log/run.log").read_text().splitlines() if "run.sh: " in line), sep="\n")
    print(Path("work/exp/results/results.txt").read_text())


def main(system_dir: str, corpus: str, *names: str) -> None:
    parts = {part.__name__: part for part in (extraction, hour, verify, voxceleb_e)}
    if unknown := set(names) - parts.keys():
        raise InputError(f"no part {unknown.pop()}; see --help")
    system, files = Path(system_dir).resolve(), sorted(Path(corpus).resolve().glob("dev-clean/*/*/*.flac"))
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        Path("system").symlink_to(system)
        for name in names or parts:
            parts[name](files)


if __name__ == "__main__":
    cli.run(main)
