"""Telling, without decoding a recording, whether it is the one that was indexed."""

import os
from collections.abc import Sequence

from sv.daily.sources import Source
from sv.datatools.audio_folder import AUDIO_SUFFIX
from sv.datatools.audio_sources import source_of
from sv.io.audio.commands import as_decoding, literal_words
from sv.io.streams import is_input_command, split_offset


def _audio_files(source: Source) -> list[str]:
    """The files that a recording is read from. Of a command, those of its words that are named as audio."""
    if source.file:
        return [source.file]
    if not is_input_command(source.wav):
        return [split_offset(source.wav)[0]]
    if decoding := as_decoding(source.wav):
        return [str(decoding.source)]
    return [word for word in literal_words(source.wav) if AUDIO_SUFFIX.fullmatch(os.path.splitext(word)[1])]


def opaque_command(source: Source) -> str:
    """Its command, if that is one that only the shell can carry out."""
    return source.wav if is_input_command(source.wav) and not as_decoding(source.wav) else ""


def real_files(source: Source) -> list[str]:
    """The real paths of its audio files, and of any other file that its command names."""
    others = filter(os.path.isfile, literal_words(source.wav)) if opaque_command(source) else ()
    return list(dict.fromkeys(map(os.path.realpath, [*_audio_files(source), *others])))


def files_stamp(files: Sequence[str]) -> str:
    """Changes whenever one of the files is written or replaced. Empty if there are none, or if one is missing."""
    try:
        return " ".join(f"{s.st_ino}:{s.st_size}:{s.st_mtime_ns}:{s.st_ctime_ns}" for s in map(os.stat, files))
    except (OSError, ValueError):
        return ""


def source_stamp(source: Source) -> str:
    """Changes whenever the audio may have. Empty for a command that may do more than convert one file."""
    is_one_file = os.path.isfile(source.file) or source_of(source.wav)[0].is_file
    return files_stamp(_audio_files(source)) if is_one_file else ""


def side(source: Source) -> tuple[int, int]:
    """The channel and the track that are asked for."""
    decoding = as_decoding(source.wav) if source.wav else None
    return (max(source.channel, decoding.channel), decoding.track) if decoding else (source.channel, -1)
