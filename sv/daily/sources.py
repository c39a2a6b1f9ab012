"""The recordings to index, and where to find each again."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, NoReturn, TypeVar

from sv.datatools.audio_folder import AUDIO_SUFFIX, files_under
from sv.errors import InputError, UnusableError, examples
from sv.io.audio import TrackSettings
from sv.io.audio.commands import Decoding, as_decoding
from sv.io.audio.lengths import MAX_SYSTEM_HOURS, limited_to
from sv.io.lists.segments import Segment
from sv.io.streams import Name, is_input_command
from sv.io.text import read_entries, read_table
from sv.progress import progress
from sv.recording import Recording
from sv.threads import Job, in_threads

log = logging.getLogger(__name__)

T = TypeVar("T")


class Source(NamedTuple):
    """A file's absolute path, or else a wav.scp value; and the stretch of it, where an end of -1 is its own."""

    key: str
    file: str
    wav: str
    channel: int
    start: float = 0
    end: float = -1


class SourceReader:
    """Reads for a system. A recording is decoded, or refused, once for all of its segments if they come in a row."""

    def __init__(self) -> None:
        self._place: tuple[str, str, int] | None = None
        self._whole: Recording | str = ""  # Or why it is unusable.

    def read(self, source: Source) -> Recording:
        place = source.file, source.wav, source.channel
        if place != self._place:
            self._place, self._whole = None, ""  # Frees the last one's samples.
            try:
                with limited_to(MAX_SYSTEM_HOURS):
                    if source.wav:
                        self._whole = Recording.from_wav_scp(source.wav, source.channel)
                    else:
                        self._whole = Recording.read(source.file, TrackSettings(source.channel))
            except UnusableError as error:
                self._whole = str(error)
            self._place = place
        if isinstance(self._whole, str):
            raise UnusableError(self._whole)
        samples, rate = self._whole.samples, self._whole.rate
        if (source.start, source.end) != (0, -1):
            samples = Segment("its recording", source.start, source.end).cut(samples, rate)
        return Recording(samples, rate, source.key)


def _fail(error: Exception) -> NoReturn:
    raise error


def map_sources(work: Callable[[Recording], T], sources: Sequence[Source], num_threads: int) -> Iterator[Job[bool, T]]:
    """For each source, whether it could be read, and a function that gives the `work` on it or raises the error."""

    def job(source: Source) -> Job[bool, T]:
        try:
            return True, partial(work, reader.read(source))
        except (MemoryError, UnusableError) as error:
            return False, partial(_fail, error)

    reader = SourceReader()
    return in_threads(map(job, progress(sources, "recordings", len(sources))), num_threads)


def _from_anywhere(value: str) -> str:
    """A wav.scp value that holds in any directory, unless it is a command that we cannot read."""
    if not is_input_command(value):
        return os.path.join(os.getcwd(), value)
    decoding = as_decoding(value)
    return decoding._replace(source=Path(decoding.source).absolute()).command() if decoding else value


def listed_sources(wavs: Mapping[str, str], segments: Mapping[str, str] | None, channel: int) -> Iterator[Source]:
    """The recordings of a wav.scp, or their segments."""
    if segments is None:
        yield from (Source(key, "", value, channel) for key, value in wavs.items())
    for key, text in (segments or {}).items():
        segment = Segment.parse(text)
        chosen = channel if segment.channel < 0 else segment.channel
        yield Source(key, "", wavs[segment.recording], chosen, segment.start, segment.end)


def scp_sources(name: str, channel: int) -> Iterator[Source]:
    """The recordings of an scp file, each as soon as its line is read. A wav.scp is cut by any `segments` beside it."""
    scp = Path(name)
    if scp.name != "wav.scp" or not scp.with_name("segments").exists():
        return (Source(key, "", _from_anywhere(value), channel) for _, key, value in read_entries(name))
    wavs, segments = {key: _from_anywhere(value) for key, value in read_table(scp).items()}, {}
    for where, key, text in read_entries(scp.with_name("segments")):
        if (recording := Segment.parse(text, where).recording) not in wavs:
            raise InputError(f"{where}: the recording {recording} is not in {scp}")
        segments[key] = text
    return listed_sources(wavs, segments, channel)


def _found(name: Name, channel: int) -> Iterator[Source]:
    path = Path(name)
    if isinstance(name, str) and name.startswith("scp:"):
        yield from scp_sources(name.removeprefix("scp:"), channel)
    elif path.is_dir():
        files = list(files_under(path))
        if others := [file for file in files if not AUDIO_SUFFIX.fullmatch(file.suffix)]:
            log.info("Passed over %d files that are not named as audio: %s", len(others), examples(others))
        yield from (Source(str(f), str(f.absolute()), "", channel) for f in files if AUDIO_SUFFIX.fullmatch(f.suffix))
    elif not path.exists():
        raise InputError(f"{name}: no such file or folder")
    elif path.suffix == ".scp":
        raise InputError(f"to index what {name} lists, write scp:{name}")
    else:
        yield Source(str(name), str(path.absolute()), "", channel)


def _with_track(source: Source, track: int) -> Source:
    """A file's track is chosen by a command, so that it is read the same way again."""
    if track < 0 or not source.file:
        return source
    return source._replace(wav=Decoding(source.file, source.channel, track=track).command(), channel=-1)


def find_sources(names: Iterable[Name], settings: TrackSettings) -> list[Source]:
    """From files, folders and `scp:<wav.scp>`. A recording that is named twice is taken once."""
    sources: dict[str, Source] = {}
    for name in names:
        for source in (_with_track(source, settings.track) for source in _found(name, settings.channel)):
            if sources.setdefault(source.key, source) != source:
                raise InputError(f"{name}: the key {source.key} is taken by another recording")
    return list(
        {os.path.realpath(source.file) if source.file else source: source for source in sources.values()}.values()
    )
