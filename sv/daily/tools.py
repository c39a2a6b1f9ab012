"""What the daily tools share: audio from standard input, many recordings in one process, and JSON."""

import json
import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from sv.daily.results import Result, printable
from sv.daily.sources import SourceReader, scp_sources
from sv.errors import InputError, UnusableError, nonempty
from sv.recording import Audio, AudioSettings
from sv.settings import Settings, setting

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OutputSettings(Settings):
    json: bool = setting(False, "Print each answer as a JSON object on one line")

    def confirm(self, **fields: object) -> None:
        """Tell a program what a tool has done. A person reads that in the log."""
        if self.json:
            print(json.dumps(fields))


def audio_arguments(words: Sequence[str]) -> list[Audio]:
    """Files, where `-` is standard input."""
    if words.count("-") > 1:
        raise InputError("standard input holds one recording, so give - only once")
    return [sys.stdin.buffer if word == "-" else word for word in words]


def is_scp(word: str) -> bool:
    """A file of that name wins, so that a user's upload cannot name commands to run."""
    return word.startswith("scp:") and not os.path.lexists(word)


def _recordings(words: Sequence[str], channel: int) -> Iterator[tuple[str, Callable[[], Audio]]]:
    reader = SourceReader()
    for word, audio in zip(words, audio_arguments(words), strict=True):
        if is_scp(word):
            sources = nonempty(scp_sources(word.removeprefix("scp:"), channel), word)
            yield from ((source.key, partial(reader.read, source)) for source in sources)
        else:
            yield word, partial(lambda audio: audio, audio)


def answer_each(
    words: Sequence[str], answer: Callable[[Audio], Iterable[Result]], audio: AudioSettings, output: OutputSettings
) -> int:
    """Print the answers for each recording as soon as they are known, and return the exit status.

    That is 2 if any recording was unusable, or else 1 if any answer was no. Among several, each is named as `file`.
    """
    is_several, status = len(words) > 1 or is_scp(words[0]), 0
    for key, read in _recordings(words, audio.channel):
        try:
            results = list(answer(read()))
        except UnusableError as error:
            if not is_several:
                raise
            log.error("%s", printable(str(error) if str(error).startswith(key) else f"{key}: {error}"))
            output.confirm(file=key, error=str(error))
            status = 2
            continue
        for result in results:
            print(result.serialise(output.json, file=key if is_several or output.json else None))
        status = max(status, 0 if all(results) else 1)
    return status
