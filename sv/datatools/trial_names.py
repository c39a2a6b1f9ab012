"""Which utterance a trial means when it names an audio file by its path."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from sv.datatools.audio_folder import AUDIO_SUFFIX, path_ids
from sv.errors import InputError
from sv.io.text import canonical


def _spellings(name: str) -> Iterator[str]:
    """The ids that a name could stand for, starting with those that keep the most of it."""
    yield name
    path = Path(name.replace("\\", "/").lstrip("/"))
    # The dot in a plain id such as call.2 does not start an extension.
    has_extension = len(path.parts) > 1 or AUDIO_SUFFIX.fullmatch(path.suffix)
    for start in range(len(path.parts)):
        tail = path.parts[start:]
        yield "-".join(tail)
        if has_extension:
            yield path_ids(Path(*tail))[-1]
            yield "-".join([*tail[:-1], path.stem])


def find_utterances(names: Iterable[str], utterances: Collection[str]) -> dict[str, str]:
    """Map each name to its utterance, and leave out the names that have none.

    A name is an utterance id, or a path: `a/b/c.wav` finds `a-b-c`, or whatever make_data_dir.py calls that file.
    Leading folders are dropped until an id is found, so `audio/x.flac` finds `x`.
    """
    known = {canonical(utt): utt for utt in utterances}
    name_of: dict[str, str] = {}
    for name in names:
        found = (known[spelling] for spelling in _spellings(canonical(name)) if spelling in known)
        utt = name if name in utterances else next(found, None)
        if utt is not None and name_of.setdefault(utt, name) != name:
            raise InputError(f"the trials call the utterance {utt} both {name_of[utt]} and {name}; use one spelling")
    return {name: utt for utt, name in name_of.items()}
