"""The lists that the I4U consortium made for SRE12, as the package bob.db.nist_sre12 2.0.4 has them."""

import re
from collections.abc import Iterator
from pathlib import Path

from corpus.disc import list_files
from corpus.sre_lists import CORPORA, Label, Side, bad_line, parse_gender, parse_side, read_fields
from corpus.sre_protocol import Partition
from sv.errors import InputError
from sv.io.text import read_lines

SPEAKERS = "all_files.lst"
_GENDERS = {"male": "m", "female": "f"}
_SIDE = re.compile(r"mix(\d\d)/(.+)([ab])")
_UNIDENTIFIED = ("M_ID_X", "F_ID_X")


def _side(path: str, where: str) -> Side:
    match = _SIDE.fullmatch(path.lower())
    if not match or f"sre{match[1]}" not in CORPORA:
        raise bad_line(where, path, "a corpus, a base name and a side, such as mix08/tabcdA")
    return parse_side(f"sre{match[1]}", match[2], match[3], where)


def _speaker(word: str) -> str:
    """After its prefix, an id is the one that NIST's keys use."""
    return word.lower().removeprefix("mix")


def read_speakers(path: str) -> Iterator[Label]:
    """The speaker of each side of SRE04 to SRE12. Other corpora and noisy copies are passed over."""
    for where, (name, speaker, gender) in read_fields(path, 3, "<corpus>/<name><side> <speaker> male|female"):
        gender = parse_gender(gender, where)
        if name.lower().startswith("mix") and speaker.upper() not in _UNIDENTIFIED:
            yield Label(_side(name, where), _speaker(speaker), gender)


def read_dev_list(path: str, gender: str) -> Iterator[Label]:
    """The clean sides of a list of models or of tests. The recipe makes its own noisy copies."""
    for where, line in read_lines(Path(path)):
        name, *speakers = line.split()
        if len(speakers) not in (1, 2) or speakers[0] != speakers[-1]:
            raise bad_line(where, line, "<corpus>/<name><side> and its speaker, who is also the model")
        if not name.lower().startswith("denoised/"):
            yield Label(_side(name, where), _speaker(speakers[0]), gender)


def read_lists(root: str) -> tuple[list[Label], Partition]:
    """The speaker labels and the DEV partition, from files at any depth below `root`."""
    files = list(list_files(root))

    def find(ending: str) -> str:
        paths = [path for name, path in files if name.endswith(f"/{ending}")]
        if len(paths) != 1:
            raise InputError(
                f"--i4u: {root} has {len(paths)} files named {ending}; give one copy of bob.db.nist_sre12 2.0.4"
            )
        return paths[0]

    def dev(kind: str) -> list[Label]:
        lists = (read_dev_list(find(f"{word}/dev/for_{kind}.lst"), gender) for word, gender in _GENDERS.items())
        return sorted({label for labels in lists for label in labels})

    partition = Partition(dev("models"), dev("probes"))
    seen: dict[Side, Label] = {}
    for label in partition.enrolment + partition.tests:
        if seen.setdefault(label.side, label) is not label:
            raise InputError(f"--i4u: the DEV lists have {label.side} as enrolment and as a test, or for two speakers")
    return list(read_speakers(find(SPEAKERS))), partition
