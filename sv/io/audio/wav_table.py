"""Tables of audio: wav.scp files and wav archives, whole or cut into segments."""

import io
import logging
import os
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import TypeVar

from sv.arrays import FloatArray
from sv.errors import InputError, UnusableError
from sv.frontend.noise import NOISE_RATE
from sv.io.audio import ChannelSettings, decode_channel, read_audio
from sv.io.audio.wav import BYTE_ORDERS, read_wav_entry, wav_bytes
from sv.io.jobs import JobSettings
from sv.io.kaldi.entries import open_entry_writer, read_archive, read_key
from sv.io.kaldi.specifiers import Rspecifier, parse_rspecifier, parse_wspecifier
from sv.io.lists.rttm import read_segments
from sv.io.lists.segments import Segment
from sv.io.origin import Origin, origin_of
from sv.io.streams import open_input, split_range
from sv.io.text import read_entries
from sv.progress import Skips, SkipSettings, progress
from sv.settings import setting
from sv.threads import in_threads

log = logging.getLogger(__name__)

T = TypeVar("T")
_Load = Callable[..., tuple[FloatArray, int]]  # Takes `channel` and `rate`.
_Utterance = tuple[str, Segment, _Load]


@dataclass(frozen=True)
class WavSettings(SkipSettings, ChannelSettings, JobSettings):
    segments: str = setting("", "A segments file, or an RTTM named *rttm: read these stretches of the recordings")


def _absent(recording: str, table: str, channel: int, rate: int) -> tuple[FloatArray, int]:
    raise UnusableError(f"its recording {recording} is not in {table}")


def _archive_utterances(spec: Rspecifier, segments: dict[str, Segment] | None) -> Iterator[_Utterance]:
    """In the archive's order, since it may be a pipe."""
    waiting: dict[str, dict[str, Segment]] = {}
    for utt, segment in (segments or {}).items():
        waiting.setdefault(segment.recording, {})[utt] = segment
    seen = set()
    for key, content in read_archive(spec, read_wav_entry):
        if key in seen and spec.permissive:
            log.warning("Reading stops early: ark:%s: duplicate key %s", spec.target, key)
            break
        if key in seen:
            raise InputError(f"ark:{spec.target}: duplicate key {key}")
        seen.add(key)
        wanted = {key: Segment(key)} if segments is None else waiting.pop(key, {})
        yield from ((utt, segment, partial(decode_channel, io.BytesIO(content))) for utt, segment in wanted.items())
    for key, wanted in waiting.items():
        yield from ((utt, segment, partial(_absent, key, spec.target)) for utt, segment in wanted.items())


def _scp_utterances(scp: str, segments: dict[str, Segment] | None) -> list[_Utterance]:
    sources = {key: source for _, key, source in read_entries(scp)}
    if not sources:
        raise InputError(f"{scp} is empty")
    segments = segments or {key: Segment(key) for key in sources}

    def loader(recording: str) -> _Load:
        return partial(read_audio, sources[recording]) if recording in sources else partial(_absent, recording, scp)

    return [(utt, segment, loader(segment.recording)) for utt, segment in segments.items()]


def holds_audio(rspecifier: str) -> bool:
    """Whether a table's first entry is audio, and not a matrix. A pipe cannot be looked into, so it is not."""
    spec = parse_rspecifier(rspecifier)
    if not os.path.isfile(spec.target):
        return False
    if spec.kind == "ark":
        with open_input(spec.target) as stream:
            return bool(read_key(stream, rspecifier)) and stream.read(4) in BYTE_ORDERS
    for _, _, value in read_entries(spec.target):
        with suppress(InputError, OSError), open_input(split_range(value)[0], capture_stderr=True) as stream:
            return not stream.read(16).lstrip().startswith((b"\0B", b"["))
    return False


def read_wavs(
    rspecifier: str, settings: WavSettings, skips: Skips, *, rate: int | None = None, only: Container[str] | None = None
) -> Iterator[tuple[str, FloatArray, int]]:
    """Yield each utterance's key, samples and rate. Those that cannot be read or cut go to `skips`.

    Args:
        rate: Bring higher rates down to this. A recording at a lower rate is unusable.
        only: The utterances to read. The jobs share these, and no others are decoded.
    """

    def is_wanted(utterance: _Utterance) -> bool:
        return only is None or utterance[0] in only

    spec = parse_rspecifier(rspecifier)
    segments = None
    if settings.segments:
        segments = read_segments(settings.segments)
        if not segments:
            raise InputError(f"{settings.segments} is empty")
    if spec.kind == "scp":
        share = settings.share(list(filter(is_wanted, _scp_utterances(spec.target, segments))))
        utterances = progress(share, "utterances", len(share))
    elif settings.job == "1/1":
        utterances = progress(filter(is_wanted, _archive_utterances(spec, segments)), "utterances")
    else:
        raise InputError(f"--job={settings.job} needs an scp file, but '{rspecifier}' is an archive")

    for (_, channel), group in groupby(utterances, lambda item: (item[1].recording, item[1].channel)):
        samples, fault = None, ""
        for utt, segment, load in group:
            try:
                if samples is None and not fault:
                    samples, own_rate = load(channel=settings.channel if channel < 0 else channel, rate=rate or 0)
            except UnusableError as error:
                samples, fault = None, str(error)
            if samples is not None:
                try:
                    yield utt, samples if segments is None else segment.cut(samples, own_rate), own_rate
                except UnusableError as error:
                    skips.add(utt, f"{settings.segments}: {error}")
            elif spec.permissive:
                log.warning("Skipping %s: %s", utt, fault)
            else:
                skips.add(utt, fault)


def map_wavs(
    process: Callable[[str, FloatArray, int], T],
    rspecifier: str,
    settings: WavSettings,
    skips: Skips | None = None,
    *,
    rate: int | None = None,
    only: Container[str] | None = None,
    num_threads: int = 1,
) -> Iterator[tuple[str, T]]:
    """Yield each key with `process(key, samples, rate)`, within the settings' budget of unusable utterances.

    Args:
        skips: For a caller that reads the reasons, or adds its own.
    """
    skips, done = skips or Skips(settings), 0
    jobs = ((wav[0], partial(process, *wav)) for wav in read_wavs(rspecifier, settings, skips, rate=rate, only=only))
    for key, job in in_threads(jobs, num_threads):
        try:
            result = job()
        except UnusableError as error:
            skips.add(key, error)
        except MemoryError:
            raise MemoryError(f"The utterance {key} takes more than there is") from None
        else:
            yield key, result
        done += key not in skips.reasons
    if not (done or skips.reasons) and settings.job == "1/1" and only is None:
        raise InputError(f"{rspecifier}: the table is empty")
    skips.close(done)


def wiener_origin(rspecifier: str, settings: WavSettings, filters: bool = False) -> Origin:
    """Whether features of this audio are Wiener-filtered, by denoise_wav.py or because the tool `filters` it.

    Of audio from a pipe, only what the tool itself does is known.
    """
    was_filtered = "wiener" in origin_of(rspecifier, None if settings.segments else settings)
    if filters or was_filtered:
        return {"wiener": "twice" if filters and was_filtered else "true"}
    return {"wiener": "false"} if os.path.isfile(parse_rspecifier(rspecifier).target) else {}


def read_noises(rspecifier: str, rate: int = NOISE_RATE) -> dict[str, FloatArray]:
    """At `rate`, in the order of their keys. None may be skipped, as that would change what every utterance draws."""
    skips = Skips(SkipSettings())
    noises = {key: samples for key, samples, _ in read_wavs(rspecifier, WavSettings(), skips, rate=rate)}
    for key, reason in skips.reasons.items():
        raise InputError(f"{rspecifier}: {key}: {reason}")
    if not noises:
        raise InputError(f"{rspecifier}: found no noise recordings")
    return dict(sorted(noises.items()))


@contextmanager
def open_wav_writer(wspecifier: str, origin: Origin | None = None) -> Iterator[Callable[[str, FloatArray, int], None]]:
    """Yield `write(key, samples, rate)`, which stores 16-bit WAV as Kaldi does."""
    if not parse_wspecifier(wspecifier).binary:
        raise InputError(f"'{wspecifier}': audio has no text form; remove the option t")
    with open_entry_writer(wspecifier, origin=origin) as write:
        yield lambda key, samples, rate: write([key], [wav_bytes(samples, rate)])
