#!/usr/bin/env python3
"""Measure the time and memory of `pretrained`, beside sherpa-onnx with the same network, and of the preset vectors.

The first three parts need `pip install sherpa-onnx`, which takes 8 GB for the hour. The part `threads` needs two idle
cores, and `voxceleb_e` uses synthetic vectors. <corpora-dir> is as for voices.py.

Usage: neural.py <corpora-dir> [<part>...]
 e.g.: tests/benchmarks/neural.py /corpora sentences tools
Parts: extraction sentences hour threads tools voxceleb_e
"""

import os
import shlex
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from conversations import calls, librispeech, speechocean
from measure import cost, once, side_by_side
from sampling import long_recording

from sv import cli, daily
from sv.errors import InputError
from sv.io.audio import read_audio, wav_bytes
from sv.io.kaldi.tables import open_writer
from sv.io.text import write_lines, write_table
from sv.network.hub import CAMPPLUS, find_model
from sv.recording import Recording

ROOT = Path(__file__).resolve().parents[2]
SHERPA = """import sherpa_onnx, soundfile
extractor = sherpa_onnx.SpeakerEmbeddingExtractor(sherpa_onnx.SpeakerEmbeddingExtractorConfig("sherpa.onnx", 1))
def embed(file):
    samples, rate = soundfile.read(file, dtype="float32")
    stream = extractor.create_stream()
    stream.accept_waveform(rate, samples)
    stream.input_finished()
    return extractor.compute(stream)
"""


def save(name, recording):
    Path(name).write_bytes(wav_bytes(recording.samples, recording.rate))
    return name


def corpora(data):
    return ("telephone", librispeech(data)), ("wideband", speechocean(data))


def write_sentences(data, count):
    """Wideband ones, as WAV."""
    files = [file for speaker in speechocean(data) for file in speaker.files][:count]
    write_table(
        "wav.scp", {f"u{n:04}": save(f"u{n}.wav", Recording(*read_audio(file))) for n, file in enumerate(files)}
    )


def write_sherpas_model():
    import onnx

    model = onnx.load(find_model(CAMPPLUS.address))
    metadata = {"framework": "3d-speaker", "language": "any", "sample_rate": "16000", "normalize_samples": "1"}
    onnx.helper.set_model_props(model, metadata | {"feature_normalize_type": "global-mean", "output_dim": "192"})
    onnx.save(model, "sherpa.onnx")


def sherpas_embed():
    write_sherpas_model()
    exec(SHERPA, names := {})
    return names["embed"]


def timed(function, *arguments, clock=time.process_time):
    start, result = clock(), function(*arguments)
    return clock() - start, result


def extraction(data):
    write_sherpas_model()
    write_sentences(data, 150)
    peer = shlex.join([sys.executable, "-c", f"{SHERPA}for line in open('wav.scp'): embed(line.split()[1])"])
    ours, peer = side_by_side("extract_embeddings.py sherpa.onnx scp:wav.scp ark:/dev/null", peer, 3)
    print(f"Embed 150 sentences: {ours.seconds:.1f} s, sherpa-onnx {peer.seconds:.1f} s")


def sentences(data):
    """Verification in a running process, from a file. The peer only embeds it."""
    system, embed = daily.System("pretrained"), sherpas_embed()
    for band, speakers in corpora(data):
        store, times = daily.Store(f"{band} speakers"), {}
        for speaker in speakers[:12]:
            daily.enroll(system, store, speaker.name, speaker.files[:2])
        for speaker, other in zip(speakers[:12], np.roll([each.name for each in speakers[:12]], 1), strict=True):
            tests = [("a sentence", Recording(*read_audio(file))) for file in speaker.files[2:6]]
            for length, recording in [*tests, ("a minute", speaker.recording())]:
                peer = timed(embed, save("test.wav", recording))[0]
                for claim, name in ("true", speaker.name), ("false", str(other)):
                    ours = timed(daily.verify, system, store, name, "test.wav")[0]
                    times.setdefault(f"{length}, {band}, {claim} claim", []).append((ours, peer))
        for title, pairs in times.items():
            ours, peer = np.mean(pairs, axis=0)
            print(f"Verify {title}: {ours:.3f} s, sherpa-onnx {peer:.3f} s; {peer / ours:.2f} x its speed")


def hour(data):
    """Each of three speakers' sentences, drawn again and again. sampling.py measures how far the LLR moves."""
    system, embed = daily.System("pretrained"), sherpas_embed()
    for band, speakers in corpora(data):
        store, times = daily.Store(f"{band} hours"), []
        for speaker in speakers[-3:]:
            daily.enroll(system, store, speaker.name, speaker.files[:3])
            save("hour.wav", long_recording(speaker, np.random.default_rng(0), 60))
            times.append(timed(daily.verify, system, store, speaker.name, "hour.wav")[0])
        peer = timed(embed, "hour.wav")[0]
        print(
            f"Verify an hour, {band}: {', '.join(f'{each:.1f}' for each in times)} s, sherpa-onnx {peer:.1f} s; "
            f"{peer / statistics.median(times):.1f} x its speed"
        )


def threads(data):
    """In seconds on the clock."""
    write_sentences(data, 300)
    for command in (
        f"extract_embeddings.py --num-threads={{}} {find_model(CAMPPLUS.address)} scp:wav.scp ark:/dev/null",
        "rm -rf index; index_recordings.py --num-threads={} pretrained index scp:wav.scp",
    ):
        runs = [[timed(once, command.format(n), clock=time.monotonic)[0] for n in (1, 2)] for _ in range(3)]
        one, two = map(statistics.median, zip(*runs, strict=True))
        print(f"{command.format('N')}: {one:.1f} s on one core, {two:.1f} s on two; {one / two:.2f} x")


def tools(data):
    """Each daily tool as a whole process, on wideband audio."""
    speakers = speechocean(data)
    first, second, (call, _) = speakers[0].files, speakers[1].files, next(calls(speakers, data))
    save("call.wav", call), save("hour.wav", long_recording(speakers[0], np.random.default_rng(0), 60))
    write_sentences(data, 100)
    minutes = f"a call of {len(call.samples) / call.rate:.0f} s"
    for job, *command in [
        ("Enrol three sentences", "enroll_speaker.py --replace pretrained few a", *first[:3]),
        ("Verify a sentence", "verify_speaker.py pretrained few a", first[3]),
        ("Identify a sentence", "identify_speaker.py pretrained few", first[3]),
        ("Compare two sentences", "compare_speakers.py pretrained", first[0], second[0]),
        (f"Verify {minutes}", "verify_speaker.py pretrained few a call.wav"),
        (f"Diarise {minutes}", "diarize_recordings.py pretrained call.wav"),
        ("Index 100 sentences", "rm -rf calls; index_recordings.py pretrained calls scp:wav.scp"),
        ("Search them", "search_recordings.py pretrained calls", first[3]),
        ("Cluster them", "cluster_recordings.py pretrained scp:wav.scp"),
        ("Verify an hour", "verify_speaker.py pretrained few a hour.wav"),
        ("Enrol on an hour", "enroll_speaker.py pretrained long a hour.wav"),
    ]:
        line = f"{command[0]} {shlex.join(map(str, command[1:]))} || (($? == 1))"  # That status is an answer.
        print("{}: {:.2f} s, {:.0f} MB".format(job, *cost(line, runs=3 if "sentence" in job else 1)))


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


def voxceleb_e(_data):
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


def main(corpora_dir: str, *names: str) -> None:
    parts = {part.__name__: part for part in (extraction, sentences, hour, threads, tools, voxceleb_e)}
    if unknown := set(names) - parts.keys():
        raise InputError(f"no part {unknown.pop()}; see --help")
    data = Path(corpora_dir).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in names or parts:
            parts[name](data)


if __name__ == "__main__":
    cli.run(main)
