"""AN4, in which people spell names and read numbers, as the corpus of Yang et al., section 4.1.

A speaker's `cen` files, which are census details such as a name and an address, enrol. The `an` files are the tests.
"""

import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from corpus import yoho
from corpus.anchor_paper import Phrase
from corpus.disc import list_files
from sv.cli import log
from sv.datatools.audio_folder import AUDIO_SUFFIX
from sv.errors import InputError
from sv.io.folders import new_folder
from sv.io.lists.datadir import Table

REPOSITORY = "https://github.com/cmusphinx/an4"
COMMIT = "b567d132f43304e70a2b2eca6077f22255311812"
FILES = 1078
ANCHOR_SECONDS = 20  # With the utterance that completes them, about as long as a speaker's enrolment.
_AUDIO = re.compile(rf".*/(?P<speaker>[fm][a-z0-9]+)/(?P<prompt>(?:an|cen)[0-9]+)-[\w-]+{AUDIO_SUFFIX.pattern}")


def fetch(repository: str, folder: Path) -> None:
    """Put the files of the pinned commit in `folder`, which appears only when whole. Git checks their hashes."""
    if folder.is_dir() and any(folder.iterdir()):
        return
    advice = "give --corpus DIR if you have the corpus"
    if not shutil.which("git"):
        raise InputError(f"fetching AN4 needs git; install it, or {advice}")
    log.info("Fetching AN4, 92 MB, from %s", repository)
    with new_folder(folder) as partial:
        git = ["git", f"--git-dir={partial / '.git'}", f"--work-tree={partial}"]
        for words in ["init"], ["fetch", "--depth=1", "--", repository, COMMIT], ["checkout", COMMIT]:
            environment = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
            result = subprocess.run([*git, *words], capture_output=True, errors="replace", env=environment, check=False)
            if result.returncode:
                cause = " ".join(result.stderr.split())
                raise InputError(f"cannot fetch {repository}: {cause}; try again, give another --mirror, or {advice}")
        shutil.rmtree(partial / ".git")


def read_corpus(root: str) -> tuple[dict[Phrase, str], Table]:
    """The path of each phrase, and the gender of each speaker, which is the first letter of their folder."""
    paths: dict[Phrase, str] = {}
    for name, path in list_files(root):
        if match := _AUDIO.fullmatch(name):
            part = "enroll" if match["prompt"].startswith("cen") else "verify"
            phrase = Phrase(match["speaker"], part, 1, match["prompt"])
            if paths.setdefault(phrase, path) != path:
                raise InputError(f"{paths[phrase]} and {path} are the same phrase; give a folder with one copy of AN4")
    if not paths:
        raise InputError(f"{root} is not AN4: it has no audio such as fash/cen1-fash-b.wav at any depth")
    if len(paths) != FILES:
        log.warning(
            "Found %d files, but AN4 has %d, so the results are not those of the whole corpus", len(paths), FILES
        )
    return paths, {phrase.speaker: phrase.speaker[0] for phrase in paths}


def evaluation_counts(genders: Table) -> dict[str, int]:
    """The paper's share of each gender: of all AN4, 22 men and 8 women."""
    found = Counter(genders.values())
    return {
        gender: round(found[gender] * count / yoho.SPEAKERS[gender])
        for gender, count in yoho.EVALUATION_SPEAKERS.items()
    }
