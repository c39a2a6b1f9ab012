"""The wav.scp commands that we write, and those that we carry out without starting a program."""

import os
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from sv.io.streams import Name, is_input_command, split_offset

_DECODER = "decode_audio.py"
# Plain characters, escaped ones and quoted text: nothing that a shell would expand, redirect or chain.
_LITERAL = re.compile(r"""(?:[^\\'"$`|&;<>(){}\[\]*?~#!\n]|\\[^\n]|'[^']*'|"[^"$`\\]*")*""")
_OURS = re.compile(
    rf"{re.escape(_DECODER)}(?: --channel=(?P<channel>[0-9]{{1,3}}))?(?: --sample-frequency=(?P<rate>[0-9]{{1,6}}))?"
    r"(?: --track=(?P<track>[0-9]{1,3}))?(?P<mono> --allow-mono=true)?"
)
_SPH2PIPE = re.compile(r"(?:[^=]*/)?sph2pipe(?=.* -f )(?: -f (?:wav|rif)| -p| -c (?P<side>[12]))+")


class Decoding(NamedTuple):
    """The options of decode_audio.py. -1 means that no channel or track was given, and 0 that no rate was."""

    source: Name
    channel: int = -1
    rate: int = 0
    track: int = -1
    allow_mono: bool = False

    def command(self) -> str:
        """The wav.scp value that does this."""
        options = [f"--channel={self.channel}"] if self.channel >= 0 else []
        if self.rate:
            options.append(f"--sample-frequency={self.rate}")
        if self.track >= 0:
            options.append(f"--track={self.track}")
        if self.allow_mono:
            options.append("--allow-mono=true")
        return f"{shlex.join([_DECODER, *options, str(self.source)])} |"


def shell_words(command: str) -> list[str]:
    """Split at blanks and remove quotes. shlex is slow, so it sees only the commands that need it."""
    return shlex.split(command) if re.search(r"""['"\\]""", command) else re.findall(r"[^ \t]+", command)


def literal_words(value: Name) -> list[str]:
    """The words of a command that means nothing else to a shell. Any other value has none."""
    command = str(value)[:-1]
    return shell_words(command) if is_input_command(value) and _LITERAL.fullmatch(command) else []


def recognise(value: Name) -> Decoding | None:
    """What a decode_audio.py or sph2pipe command asks for, if it asks for nothing more."""
    *words, file = literal_words(value) or ["-"]
    if file.startswith("-"):
        return None
    if match := _OURS.fullmatch(" ".join(words)):
        channel, rate, track = int(match["channel"] or -1), int(match["rate"] or 0), int(match["track"] or -1)
        return Decoding(Path(file), channel, rate, track, bool(match["mono"]))
    if words and words[0].endswith("sph2pipe") and (match := _SPH2PIPE.fullmatch(" ".join(words))):
        return Decoding(Path(file), int(match["side"] or 0) - 1, allow_mono=match["side"] == "2")
    return None


def as_decoding(value: str) -> Decoding | None:
    """What a wav.scp value asks for, if it is a whole file or a command that we recognise."""
    if is_input_command(value) or split_offset(value)[1] is not None:
        return recognise(value)
    return Decoding(Path(value))


def with_channel(value: str, channel: int) -> str:
    """The wav.scp value for one channel of what `value` gives."""
    decoding = as_decoding(value)
    if decoding and decoding.channel < 0:
        return decoding._replace(source=os.path.join(os.curdir, decoding.source), channel=channel).command()
    if decoding and channel == 0:
        return value
    archive, offset = split_offset(value)
    feed = f"( {value[:-1].strip()} )" if offset is None else f"tail -c +{offset + 1} < {shlex.quote(archive)}"
    return f"{feed} | {Decoding('-', channel).command()}"
