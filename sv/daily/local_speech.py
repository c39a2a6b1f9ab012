"""The user's own recordings, as the vectors that adaptation takes."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sv.daily.sources import Source, SourceReader, find_sources, listed_sources
from sv.datatools.sampling import sample_by_speaker
from sv.datatools.user_dirs import AUDIO, completed, read_user_dir
from sv.errors import InputError, UnusableError
from sv.frontend.augment import NOISE_KINDS, copy_name
from sv.io.lists.datadir import DataDir
from sv.progress import Skips, SkipSettings, progress
from sv.recording import AudioSettings, Recording
from sv.scoring.likeness import POOLED_RECORDINGS, Conditions, Voice, mean_conditions
from sv.system.part import Part, Vectors
from sv.system.system import System

log = logging.getLogger(__name__)

# More add time to every decision, and no accuracy. Without labels each recording is a cohort model.
_MAX_LABELLED, _MAX_UNLABELLED = 1500, 300
# As a share of the distance between a recording's two halves. Another gain or codec moves its vector by far less than
# this, and the same speaker's next sentence by twice as much.
_SAME_AUDIO = 0.3


@dataclass(frozen=True)
class LocalSpeech:
    """Recordings with their speakers.

    Attributes:
        vectors: Of each recording and each of its noisy copies, the vector in each stream.
        halves: Of each recording, the vectors of the two halves of its speech.
        conditions: Of each recording, its seconds of speech and how it was made.
    """

    data: DataDir
    vectors: dict[str, Vectors]
    halves: dict[str, Vectors]
    conditions: dict[str, tuple[float, Conditions]]

    def voice(self, utts: Iterable[str]) -> Voice:
        """The person in some of the recordings."""
        longest = sorted(utts, key=lambda utt: -self.conditions[utt][0])[:POOLED_RECORDINGS]
        vectors = [np.mean(stream, axis=0) for stream in zip(*(self.vectors[utt] for utt in longest), strict=True)]
        return Voice(vectors, mean_conditions([self.conditions[utt] for utt in longest]))

    def with_copies(self, utt2label: Mapping[str, str]) -> dict[str, str]:
        """The labels of some recordings, and of those of their copies that are usable."""
        names = {utt: [utt, *(copy_name(utt, kind) for kind in NOISE_KINDS)] for utt in utt2label}
        return {name: label for utt, label in utt2label.items() for name in names[utt] if name in self.vectors}


def _listed(audio: Path, settings: AudioSettings) -> tuple[DataDir, dict[str, Source]]:
    """In a folder, each recording stands for a speaker. It is named by a number, so no path enters the system."""
    if not audio.is_dir():
        raise InputError(f"{audio} is neither a folder of audio nor a data directory")
    if not (audio / "utt2spk").exists():
        found = find_sources([f"scp:{audio}/wav.scp" if (audio / "wav.scp").exists() else audio], settings)
        sources = {f"{number:07}": source for number, source in enumerate(found)}
        return DataDir({"utt2spk": {utt: utt for utt in sources}}), sources
    data = read_user_dir(audio, AUDIO)
    if "wav.scp" not in data.tables:
        raise InputError(f"{audio} has no wav.scp, and adapting takes audio")
    data = completed(data, audio, AUDIO, settings.channel)
    originals = data.tables.get("utt2uniq", {})  # A copy would make target trials too easy.
    data = data.subset(
        utt for utt in data.utt2spk if originals.get(utt, utt) == utt or originals[utt] not in data.utt2spk
    )
    return data, {
        source.key: source for source in listed_sources(data.tables["wav.scp"], data.tables.get("segments"), -1)
    }


def _halves(part: Part, recording: Recording) -> Vectors:
    features = recording.features(part.fitted[0].extractor.front_end)
    middle = float(np.median(features.times[features.voiced]))
    return part.vectors([recording], [(0, middle), (middle, np.inf)])


def _is_repeat(halves: Vectors, others: Iterable[Vectors]) -> bool:
    """Whether a recording is one of the others again, perhaps at another level or in another format."""
    limit = _SAME_AUDIO * np.linalg.norm(halves[0][0] - halves[0][1])
    return any(np.linalg.norm(halves[0].mean(axis=0) - other[0].mean(axis=0)) < limit for other in others)


def read_local_speech(
    system: System, audio: Path, settings: AudioSettings, skip: SkipSettings
) -> tuple[dict[str, LocalSpeech], bool]:
    """The speech for each of the system's parts, and whether it has real speaker labels."""
    data, sources = _listed(audio, settings)
    is_labelled = len(data.spk2utt) < len(data.utt2spk)
    limit = len(system.parts) * (_MAX_LABELLED if is_labelled else _MAX_UNLABELLED)
    utts = sorted(sample_by_speaker(data, list(data.utt2spk), limit))
    if len(utts) < len(data.utt2spk):
        log.info("Using a sample of %d of the %d recordings", len(utts), len(data.utt2spk))
    genders = {} if "all" in system.parts else dict(data.genders)
    vectors: dict[str, dict[str, Vectors]] = {gender: {} for gender in system.parts}
    halves: dict[str, dict[str, Vectors]] = {gender: {} for gender in system.parts}
    conditions: dict[str, tuple[float, Conditions]] = {}
    reader, skips = SourceReader(), Skips(skip)
    for utt in progress(utts, "recordings", len(utts)):
        try:
            recording = system.hear(reader.read(sources[utt]), settings.min_speech)
            if (speaker := data.utt2spk[utt]) not in genders:
                genders[speaker] = system.likeliest_part([recording]).gender
            if not (part := system.parts.get(genders[speaker])):
                continue
            both = _halves(part, recording)
        except UnusableError as error:
            skips.add(sources[utt].key, error)
            continue
        if _is_repeat(both, halves[part.gender].values()):
            continue
        halves[part.gender][utt] = both
        conditions[utt] = system.speech_seconds(recording), part.conditions(recording)
        copies = {copy_name(utt, kind): copy for kind, copy in system.noisy_copies(recording)}
        for name, each in {utt: recording, **copies}.items():
            if isinstance(each, Recording):
                vectors[part.gender][name] = [row for (row,) in part.vectors([each])]
    skips.close(len(utts) - len(skips.reasons))
    return {
        g: LocalSpeech(data.subset(halves[g]), vectors[g], halves[g], conditions) for g in system.parts
    }, is_labelled
