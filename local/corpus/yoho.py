"""The YOHO disc (LDC94S16), and the subsets of Yang et al., section 4.1."""

import re
from collections import Counter
from pathlib import Path

from corpus.anchor_paper import Phrase
from corpus.disc import GENDERS, list_files
from sv.cli import log
from sv.errors import InputError, examples
from sv.io.lists.datadir import Table
from sv.io.streams import open_input

SPEAKERS = {"m": 108, "f": 30}
EVALUATION_SPEAKERS = {"m": 40, "f": 10}
ANCHOR_SECONDS = 60  # About one session.
_AUDIO = re.compile(r".*/(enroll|verify)/([0-9]{3})/([0-9]+)/([\w-]+)\.(?:wav|sph)")


def read_genders(path: str) -> Table:
    """Read the lines of `speaker.doc`, or of a spk2gender, that have a three-digit id and then a gender."""
    genders: Table = {}
    with open_input(Path(path)) as stream:
        lines = stream.read().decode(errors="replace").lower().splitlines()  # Place names may be in any encoding.
    for number, line in enumerate(lines, 1):
        for speaker, word in re.findall(r"(?<![\w.])([0-9]{3})\W+(male|female|m|f)(?![\w.])", line):
            if len(word) > 1 and re.search(r"speakers|males|total", line):  # Prose: "108 male and 30 female speakers".
                continue
            if genders.setdefault(speaker, GENDERS[word]) != GENDERS[word]:
                raise InputError(f"{path}:{number}: speaker {speaker} is given both genders")
    return genders


def read_disc(root: str, spk2gender: str) -> tuple[dict[Phrase, str], Table]:
    """The path of each phrase, and the gender of each speaker."""
    paths: dict[Phrase, str] = {}
    for name, path in list_files(root):
        if match := _AUDIO.fullmatch(name):
            phrase = Phrase(match[2], match[1], int(match[3]), match[4])
            if paths.setdefault(phrase, path) != path:
                raise InputError(f"{paths[phrase]} and {path} are the same phrase; give a folder with one copy of YOHO")
        elif name.endswith(("/speaker.doc", "/speaker.txt")):
            spk2gender = spk2gender or path
    if not paths:
        raise InputError(f"{root} is not YOHO: it has no enroll/<speaker>/<session>/<prompt>.wav at any depth")
    advice = "give --spk2gender a file of lines such as '101 m'"
    if not spk2gender:
        raise InputError(f"{root} has no speaker.doc; {advice}")
    counts = Counter(phrase.speaker for phrase in paths)
    genders = read_genders(spk2gender)
    if missing := sorted(counts.keys() - genders.keys()):
        raise InputError(f"{spk2gender} gives no gender for {len(missing)} speakers ({examples(missing)}); {advice}")
    genders = {speaker: genders[speaker] for speaker in counts}
    found = Counter(genders.values())
    log.info("Found %d files of %d men and %d women", len(paths), found["m"], found["f"])
    if found != SPEAKERS:
        log.warning("The paper has %(m)d men and %(f)d women", SPEAKERS)
    most = max(counts.values())
    if short := [f"{speaker} has {count}" for speaker, count in counts.items() if count < most]:
        log.warning("%d speakers have fewer than %d files: %s", len(short), most, examples(short))
    return paths, genders
