"""Grouping unlabelled recordings by speaker, and finding the wrong labels of labelled ones."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.daily.local_speech import labelled_sources
from sv.daily.results import Suspect
from sv.daily.sources import Source, find_sources, map_sources
from sv.errors import InputError, UnusableError
from sv.io.streams import Name
from sv.progress import Skips, SkipSettings
from sv.recording import AudioSettings, Recording
from sv.scoring import grouping
from sv.settings import setting
from sv.system.part import Part
from sv.system.stream import Stream
from sv.system.system import System

PLAIN_DOUBT = 1.0
_MAX_DIM = 512  # In a large archive, longer vectors are cut down to their principal components.


@dataclass(frozen=True)
class ClusterSettings(AudioSettings):
    similarity: float = setting(1.0, "Join groups down to this similarity; raise it for purer, smaller ones", minimum=0)


@dataclass(frozen=True)
class LabelSettings(AudioSettings):
    min_doubt: float = setting(0.5, f"List the labels with more doubt than this; from {PLAIN_DOUBT:g} it is plain")


def grouping_stream(part: Part) -> Stream:
    """That of a network, or else the first."""
    return max(part.fitted, key=lambda stream: stream.extractor.is_pretrained)


def heard_space(
    system: System, sources: Sequence[Source], settings: AudioSettings, num_threads: int = 1
) -> tuple[list[str], FloatArray]:
    """The keys of the usable recordings, in their order, and their `voice_space`."""

    def row_of(recording: Recording) -> FloatArray:
        heard = system.hear(recording, settings.min_speech)
        row = np.hstack([stream.backend.comparable(stream.extractor.vectors(heard)) for stream in streams])
        return np.asarray(row / len(streams) ** 0.5)

    streams = [grouping_stream(part) for part in system.parts.values()]
    skips, vectors, reducer = Skips(SkipSettings(100)), dict[str, FloatArray](), None
    step = max(1, len(sources) // grouping.SAMPLE)
    sample_first = [*sources[::step], *(source for row, source in enumerate(sources) if row % step)]
    for source, (_, job) in zip(sample_first, map_sources(row_of, sample_first, num_threads), strict=True):
        try:
            row = job()
        except UnusableError as error:
            skips.add(source.key, error)
            continue
        vectors[source.key] = (row if reducer is None else row @ reducer)[0]
        if len(vectors) == grouping.SAMPLE and row.size > _MAX_DIM:
            reducer = np.linalg.svd(np.stack(list(vectors.values())), full_matrices=False)[2][:_MAX_DIM].T.copy()
            vectors = {key: vector @ reducer for key, vector in vectors.items()}
    if not vectors:
        raise InputError("found no usable recording")
    skips.close(len(vectors))
    keys = [source.key for source in sources if source.key in vectors]
    return keys, grouping.voice_space(np.stack([vectors[key] for key in keys]), streams[0].extractor.is_pretrained)


def cluster(
    system: System, audio: Name | Iterable[Name], settings: ClusterSettings = ClusterSettings(), *, num_threads: int = 1
) -> dict[str, str]:
    """A speaker for each usable recording of some files, folders and `scp:<wav.scp>`. The first has the most."""
    sources = find_sources([audio] if isinstance(audio, str | Path) else audio, settings)
    keys, space = heard_space(system, sources, settings, num_threads)
    groups = grouping.cluster(space, settings.similarity)
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    numbers, width = np.lexsort((firsts, -sizes)).argsort() + 1, len(str(len(sizes)))
    return {key: f"speaker{number:0{width}}" for key, number in zip(keys, numbers[groups].tolist(), strict=True)}


def suspects(space: FloatArray, utt2spk: Mapping[str, str], min_doubt: float) -> list[Suspect]:
    """The labels in doubt, the worst first. The rows of `space` are the utterances, in order."""
    names = sorted(set(utt2spk.values()))
    number_of, utts = {name: number for number, name in enumerate(names)}, list(utt2spk)
    speakers, found = np.array([number_of[name] for name in utt2spk.values()]), []
    doubts, others = grouping.doubt_utterances(space, speakers)
    for row in np.flatnonzero(doubts > min_doubt):
        other = names[others[row]] if others[row] >= 0 else None
        found.append(Suspect(float(doubts[row]), "utterance", utts[row], utt2spk[utts[row]], other))
    (doubts, others), sizes, pairs = grouping.doubt_speakers(space, speakers), np.bincount(speakers), {}
    for row in np.flatnonzero(doubts > min_doubt):
        smaller, larger = sorted((row, others[row]), key=lambda each: (sizes[each], -each))
        pairs[smaller, larger] = Suspect(float(doubts[row]), "speaker", names[smaller], names[smaller], names[larger])
    return sorted([*found, *pairs.values()], key=lambda suspect: -suspect.doubt)


def check_labels(
    system: System, folder: Name, settings: LabelSettings = LabelSettings(), *, num_threads: int = 1
) -> list[Suspect]:
    """The utterances of a data directory that seem to be another speaker's, and the people who seem to have two ids."""
    data, sources = labelled_sources(Path(folder), settings.channel)
    utts, space = heard_space(system, [sources[utt] for utt in data.utt2spk], settings, num_threads)
    return suspects(space, {utt: data.utt2spk[utt] for utt in utts}, settings.min_doubt)
