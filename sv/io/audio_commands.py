"""The wav.scp commands that we write, and those that we carry out without starting a program."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from sv.io.streams import Name, is_input_command

_DECODER = "decode_audio.py"
# Plain characters, escaped ones and quoted text: nothing that a shell would expand, redirect or chain.
_LITERAL = re.compile(r"""(?:[^\\'"$`|&;<>(){}\[\]*?~#!\n]|\\[^\n]|'[^']*'|"[^"$`\\]*")*""")
_OURS = re.compile(
    rf"{re.escape(_DECODER)}(?: --channel=(?P<channel>[0-9]{{1,3}}))?(?: --sample-frequency=(?P<rate>[0-9]{{1,6}}))?"
)
_SPH2PIPE = re.compile(r"(?:[^=]*/)?sph2pipe(?=.* -f )(?: -f (?:wav|rif)| -p| -c (?P<side>[12]))+")


class Decoding(NamedTuple):
    """A channel of -1 is none named, and a rate of 0 is the file's own."""

    source: Name
    channel: int = -1
    rate: int = 0

    def command(self) -> str:
        """The wav.scp value that does this."""
        options = [f"--channel={self.channel}"] * (self.channel >= 0)
        options += [f"--sample-frequency={self.rate}"] * (self.rate > 0)
        return f"{shlex.join([_DECODER, *options, str(self.source)])} |"


def literal_words(value: Name) -> list[str]:
    """The words of a command that means nothing else to a shell. Any other value has none."""
    command = str(value)[:-1]
    return shlex.split(command) if is_input_command(value) and _LITERAL.fullmatch(command) else []


def recognise(value: Name) -> Decoding | None:
    """What a decode_audio.py or sph2pipe command asks for, if it asks for nothing more."""
    *words, file = literal_words(value) or ["-"]
    if file.startswith("-"):
        return None
    if match := _OURS.fullmatch(" ".join(words)):
        return Decoding(Path(file), int(match["channel"] or -1), int(match["rate"] or 0))
    if words and words[0].endswith("sph2pipe") and (match := _SPH2PIPE.fullmatch(" ".join(words))):
        return Decoding(Path(file), int(match["side"] or 0) - 1)
    return None
