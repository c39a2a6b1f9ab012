#!/usr/bin/env python3
"""Measure diarisation on simulated calls and meetings and on excerpts of AMI, for docs/results.md.

A <system> is a system's folder, `pretrained`, or `sherpa-onnx`, which needs that package and runs the same two networks
as `pretrained`. <corpora-dir> holds LibriSpeech/, speechocean762/test, ami/, channels/ and noise/hum.flac. DER is in
percent, with no collar and with overlap scored. Speed is in times real time, on one thread.

Usage: diarisation.py [options] <corpora-dir> <system>...
 e.g.: tests/benchmarks/diarisation.py /corpora pretrained sherpa-onnx
"""

import tempfile
import time
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from conversations import calls, librispeech, meetings, speechocean

from sv import cli, daily
from sv.diarisation.segmentation import find_segmenter
from sv.evaluation.der import diarisation_errors
from sv.frontend.resample import resample
from sv.io.lists.rttm import Turn, read_rttm
from sv.network.conventions import NetworkSettings
from sv.network.files import all_nodes
from sv.network.hub import open_campplus
from sv.recording import Recording
from sv.settings import setting


@dataclass(frozen=True)
class Options(daily.DiarizeSettings):
    first: int = setting(99, "Take only so many recordings of each simulated set", minimum=1)
    told: bool = setting(False, "Tell our systems the number of speakers")


def ami(data):
    turns = read_rttm(data / "ami/rttm")
    for file in sorted(data.glob("ami/*.flac")):
        yield Recording.read(file), [turn for turn in turns if turn.recording == file.stem]


def for_sherpa(model, folder, metadata):
    """A copy with the metadata that sherpa-onnx reads, and with pooling that its onnxruntime computes correctly."""
    import onnx

    proto = onnx.load(model)
    for key, value in metadata.items():
        if key not in {entry.key for entry in proto.metadata_props}:
            proto.metadata_props.add(key=key, value=str(value))
    for node in all_nodes(proto):
        for attribute in node.attribute:
            if (node.op_type, attribute.name) == ("AveragePool", "count_include_pad"):
                attribute.i = 0
    onnx.save(proto, copy := tempfile.mkstemp(".onnx", dir=folder)[1])
    return copy


def sherpa_onnx():
    import sherpa_onnx as peer

    of_segmentation = {"sample_rate": 16000, "window_size": 160000, "num_speakers": 3, "num_classes": 7}
    of_segmentation |= {"receptive_field_size": 991, "receptive_field_shift": 270, "powerset_max_classes": 2}
    of_embedding = {"framework": "3d-speaker", "sample_rate": 16000, "output_dim": 192, "language": "any"}
    of_embedding |= {"normalize_samples": 1, "feature_normalize_type": "global-mean"}
    with tempfile.TemporaryDirectory() as folder:
        segmentation, embedding = peer.OfflineSpeakerSegmentationModelConfig(), peer.SpeakerEmbeddingExtractorConfig()
        segmentation.pyannote.model = for_sherpa(find_segmenter(True).session.model, folder, of_segmentation)
        embedding.model = for_sherpa(open_campplus(NetworkSettings()).model, folder, of_embedding)
        config = peer.OfflineSpeakerDiarizationConfig(segmentation, embedding, peer.FastClusteringConfig(threshold=0.7))
        diariser = peer.OfflineSpeakerDiarization(config)

    def diarise(recording, _count):
        found = diariser.process(resample(recording.samples, recording.rate, 16000) / 32768).sort_by_start_time()
        return [Turn("", str(turn.speaker), turn.start, turn.end) for turn in found]

    return diarise


def ours(system, options):
    return lambda audio, count: daily.diarize(system, audio, replace(options, num_speakers=count * options.told))


def count_speakers(turns):
    return len({turn.speaker for turn in turns})


def measure(diarise, conversations):
    reference, found, right, seconds, start = [], [], 0, 0, time.process_time()
    for recording, truth in conversations:
        turns = diarise(recording, count_speakers(truth))
        reference += truth
        found += [turn._replace(recording=truth[0].recording) for turn in turns]
        right += count_speakers(turns) == count_speakers(truth)
        seconds += len(recording.samples) / recording.rate
    speed, errors = seconds / (time.process_time() - start), diarisation_errors(reference, found)
    figures = [f"{errors[name]:.1f}" for name in ("der", "missed", "false_alarm", "confusion")]
    return [*figures, f"{right} of {len(conversations)}", f"{speed:.1f}"]


def main(corpora: str, first: str, *more: str, options: Options) -> None:
    data, sets = Path(corpora), {}
    speakers = {"LibriSpeech": librispeech(data), "speechocean": speechocean(data)}
    for corpus, own in speakers.items():
        for simulate in calls, meetings:
            sets[f"{corpus} {simulate.__name__}"] = list(islice(simulate(own, data), options.first))
    sets["AMI"] = list(ami(data))
    print("| System | Set | DER | Missed | False | Confused | Right number | Speed |\n" + "|---" * 8 + "|")
    systems = {name: daily.System(name) for name in (first, *more) if name != "sherpa-onnx"}
    for name in first, *more:
        diarise = ours(systems[name], options) if name in systems else sherpa_onnx()
        for title, conversations in sets.items():
            print("|", " | ".join([name, title, *measure(diarise, conversations)]), "|")


if __name__ == "__main__":
    cli.run(main)
