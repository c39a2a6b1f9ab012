"""Noises for a recipe, and data directories of altered copies of its audio."""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from sv.arrays import FloatArray
from sv.datatools.audio_folder import AUDIO_SUFFIX, files_under
from sv.errors import InputError, UnusableError
from sv.frontend.augment import NOISE_KINDS, copy_name
from sv.frontend.band import TELEPHONE_RATE, to_band
from sv.frontend.noise_sources import Hvac, babble
from sv.frontend.resample import check_rate, downsample
from sv.io.audio import read_audio
from sv.io.kaldi.objects import located
from sv.io.lists.datadir import DataDir, combine
from sv.io.lists.segments import Segment
from sv.io.text import read_lines, read_table
from sv.recipe.roles import BACKEND_ROLES, roles_of
from sv.settings import Settings, setting

Use = Literal["train", "test"]

_SECONDS = 20
_BABBLE_SPEAKERS = 60
_TALKERS = (6, 10, 20)


@dataclass(frozen=True)
class KindSettings(Settings):
    kind: str = setting("hvac", "What alters the copies", choices=(*NOISE_KINDS, ",".join(NOISE_KINDS), "telephone"))

    def kinds(self) -> list[str]:
        return self.kind.split(",")


def babble_utterances(data: DataDir, use: Use) -> list[str]:
    """One utterance each of some background speakers. Training and testing take alternate ones, so share none."""
    roles, copies = roles_of(data), data.tables.get("utt2uniq", {})
    originals = (utt for utt in data.utt2spk if "background" in roles.get(utt, "") and copies.get(utt, utt) == utt)
    speakers = {data.utt2spk[utt]: utt for utt in originals}
    shuffled = sorted(speakers, key=lambda speaker: (zlib.crc32(speaker.encode()), speaker))
    return [speakers[speaker] for speaker in shuffled[use == "test" :: 2][:_BABBLE_SPEAKERS]]


def _opening(data: DataDir, utt: str) -> tuple[FloatArray, int]:
    segment = Segment.parse(data.tables["segments"][utt]) if "segments" in data.tables else Segment(utt)
    samples, rate = read_audio(data.tables["wav.scp"].get(segment.recording, ""), channel=segment.channel)
    return segment.cut(samples, rate)[: 2 * _SECONDS * rate].copy(), rate


def openings(data: DataDir, utts: Iterable[str]) -> Iterator[tuple[FloatArray, int]]:
    """The start of each of these utterances that can be read, and its rate. Stage 1 names and counts the others."""
    for utt in utts:
        with suppress(UnusableError):
            yield _opening(data, utt)


def generate_noises(data: DataDir, use: Use, count: int, band: int) -> Iterator[tuple[str, FloatArray]]:
    """So many of each kind: synthetic ventilation noise, and babble from the background speakers of `data`."""
    utts = babble_utterances(data, use)
    speech = [downsample(samples, rate, band) for samples, rate in openings(data, utts) if rate >= band]
    if utts and not speech:
        with located(f"none of the {len(utts)} utterances for babble is usable; {utts[0]}"):
            check_rate(_opening(data, utts[0])[1], band)
    for number in range(count):
        yield f"hvac-{number:02}", Hvac.draw(use, number).generate(_SECONDS * band, band)
        yield f"babble-{number:02}", babble(speech, _SECONDS * band, number, _TALKERS[number % len(_TALKERS)])


def recordings_under(folder: Path, band: int, margin: float = 0) -> Iterator[tuple[str, FloatArray]]:
    """The first channel of every audio file under a folder, named by its place there.

    Args:
        margin: Seconds of silence to add at each end, without which resampling would cut an impulse short.
    """
    paths = [path for path in files_under(folder) if AUDIO_SUFFIX.fullmatch(path.suffix)]
    if not paths:
        raise InputError(f"{folder.resolve()} holds no audio file")
    for number, path in enumerate(paths):
        samples, rate = read_audio(path, channel=0)
        samples = np.pad(samples, round(margin * rate))
        yield f"{number:06}-{'_'.join(path.stem.split())}", to_band(samples, rate, band, rate >= TELEPHONE_RATE)


def with_audio(data: DataDir, wav: Mapping[str, str]) -> DataDir:
    """The same utterances with other audio, one recording each. Stage 1 counts any that `wav` lacks as skipped."""
    kept = {name: data.tables[name] for name in ("utt2spk", "spk2gender") if name in data.tables}
    return DataDir(kept | {"utt2session": data.sessions, "wav.scp": dict(wav)})


def copy_roles(data: DataDir, kind: str) -> dict[str, str]:
    """The roles of the copies of this kind, by the utterances that get one."""
    copies = data.tables.get("utt2uniq", {})
    roles = {utt: listed.split() for utt, listed in roles_of(data).items() if copies.get(utt, utt) == utt}
    if kind == "telephone":
        return {utt: "ubm mismatched" for utt in roles if "anchors" in roles[utt]}
    kept = {utt: " ".join(role for role in roles[utt] if role in BACKEND_ROLES) for utt in roles}
    return {utt: listed for utt, listed in kept.items() if listed}


def _copy_id(utt: str, kind: str) -> str:
    return f"{kind}-{utt}" if kind == "telephone" else copy_name(utt, kind)


def add_copies(data: DataDir, wav: Mapping[str, str], kind: str) -> DataDir:
    """The directory with a copy of each utterance in `wav`. Telephone copies are new speakers."""
    prefix = f"{kind}-" if kind == "telephone" else ""
    ids = {utt: _copy_id(utt, kind) for utt in wav}
    if taken := data.utt2spk.keys() & ids.values():
        raise InputError(f"a copy would be named {min(taken)}, which is an utterance already; rename that one")
    sessions, roles = data.sessions, copy_roles(data, kind)
    copies = {
        "utt2spk": {ids[utt]: prefix + data.utt2spk[utt] for utt in wav},
        "wav.scp": {ids[utt]: wav[utt] for utt in wav},
        "utt2session": {ids[utt]: sessions[utt] for utt in wav},
        "utt2uniq": {ids[utt]: utt for utt in wav},
        "utt2roles": {ids[utt]: roles[utt] for utt in wav},
    }
    if genders := data.genders:
        copies["spk2gender"] = {prefix + speaker: gender for speaker, gender in genders.items()}
    if "segments" in data.tables:
        segments = {utt: Segment.parse(data.tables["segments"][utt]) for utt in wav}
        copies["segments"] = {
            ids[utt]: f"{ids[utt]} 0 {-1 if s.end < 0 else round(s.end - s.start, 4)}" for utt, s in segments.items()
        }
    return combine([DataDir(data.tables | {"utt2roles": roles_of(data)}), DataDir(copies)])


def unmade_copies(data: Path) -> dict[str, str]:
    """The original of each copy that steps/add_copies.sh was to make in this directory, and could not."""
    unmade: dict[str, str] = {}
    for listed in data.glob("audio/*.list"):
        made = read_table(listed.with_suffix(".scp"))
        unmade |= {_copy_id(utt, listed.stem): utt for _, utt in read_lines(listed) if utt not in made}
    return unmade
