"""The user's own recordings, as the vectors that adaptation takes."""

import logging
from dataclasses import dataclass
from pathlib import Path

from sv.arrays import FloatArray
from sv.daily.sources import Source, SourceReader, find_sources, listed_sources
from sv.datatools.sampling import sample_by_speaker
from sv.datatools.user_dirs import AUDIO, completed, read_user_dir
from sv.errors import InputError, UnusableError
from sv.io.lists.datadir import DataDir
from sv.io.origin import digest
from sv.progress import Skips, SkipSettings, progress
from sv.system.speech import AudioSettings
from sv.system.system import System

log = logging.getLogger(__name__)

# More add time to every decision, and no accuracy. Without labels each recording is a cohort model.
_MAX_LABELLED, _MAX_UNLABELLED = 1500, 300


@dataclass(frozen=True)
class LocalSpeech:
    """Recordings with their speakers, and for each its `Part.vectors`: of itself, then of its noisy copies."""

    data: DataDir
    vectors: dict[str, list[FloatArray]]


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
    vectors: dict[str, dict[str, list[FloatArray]]] = {gender: {} for gender in system.parts}
    reader, skips, heard = SourceReader(), Skips(skip), set()
    for utt in progress(utts, "recordings", len(utts)):
        try:
            speech = system.analyse(*reader.read(sources[utt]), settings.min_speech)
        except UnusableError as error:
            skips.add(sources[utt].key, error)
            continue
        if (speaker := data.utt2spk[utt]) not in genders:
            genders[speaker] = system.likeliest_part([speech]).gender
        if genders[speaker] in vectors and (content := digest(speech.samples)) not in heard:  # Copies count once.
            heard.add(content)
            vectors[genders[speaker]][utt] = system.parts[genders[speaker]].vectors(system.for_enrolment(speech))
    skips.close(len(utts) - len(skips.reasons))
    return {gender: LocalSpeech(data.subset(found), found) for gender, found in vectors.items()}, is_labelled
