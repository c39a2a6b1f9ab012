"""What a wav.scp value reads, in a form that is equal for every way of naming one recording."""

import os
import re
from typing import NamedTuple

from sv.io.audio.commands import literal_words, recognise
from sv.io.streams import is_input_command, split_offset

# Commands that give the whole of one file, with all its channels, in another format or at another rate.
_CONVERSION = re.compile(
    r"cat FILE"
    r"|flac(?: -[cds]+| --(?:decode|stdout|silent))+ FILE"
    r"|sox(?: -t \w+)? FILE(?: -[rb] \w+| -t \w+| -e signed\S*)* -(?: rate \w+)?"
    r"|ffmpeg(?: -(?:v|loglevel) \w+| -nostdin| -hide_banner| -y)* -i FILE"
    r"(?: -(?:v|loglevel|f|ar|acodec|c:a) \w+| -ac 1| -vn)* (?:-|pipe:1?)"
)


class AudioSource(NamedTuple):
    """A file, an entry of an archive, or a command."""

    name: str
    offset: int | None = None
    track: int = -1
    version: tuple[object, ...] = ()  # Tells apart what one name has meant at different times.
    is_file: bool = False


def _converted_file(value: str) -> str | None:
    program, *words = literal_words(value) or [""]
    for index, word in enumerate(words):
        if _CONVERSION.fullmatch(" ".join([os.path.basename(program), *words[:index], "FILE", *words[index + 1 :]])):
            return word
    return None


def source_of(value: str) -> tuple[AudioSource, int]:
    """The source, and the channel that the value chooses, or -1."""
    decoding = recognise(value)
    channel, track = (decoding.channel, decoding.track) if decoding else (-1, -1)
    if is_input_command(value):
        path, offset = str(decoding.source) if decoding else _converted_file(value), None
    else:
        path, offset = split_offset(value)
    if not path or not os.path.isfile(path):
        return AudioSource(value, version=(os.getcwd(),)), -1
    status = os.stat(path)
    return AudioSource(os.path.realpath(path), offset, track, (status.st_size, status.st_mtime_ns), True), channel
