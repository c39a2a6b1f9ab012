"""What the tests of corpus preparation share."""

import os
import shutil
from pathlib import Path

from corpus.sre_lists import CORPORA
from tests.helpers import ROOT

LOCAL = ROOT / "local"


def copy_tree(source, target, rename=str):
    """A copy whose audio is linked and whose tables may be edited, with every name passed through `rename`."""
    for path in filter(Path.is_file, source.rglob("*")):
        copy = target / rename(str(path.relative_to(source)))
        copy.parent.mkdir(parents=True, exist_ok=True)
        (os.link if path.suffix in (".sph", ".wav") else shutil.copy)(path, copy)
    return target


def contents(data, but=()):
    """The text of each file of the data directories."""
    files = (path for path in data.rglob("*") if path.is_file() and path.name not in but)
    return {str(path.relative_to(data)): path.read_text() for path in files}


def rows(path):
    return [line.split() for line in path.read_text().splitlines()]


def with_role(train, role):
    return {utt for utt, *roles in rows(train / "utt2roles") if role in roles}


def corpus_options(root, without=()):
    return [f"--{name}={root / name}" for name in (*CORPORA, "keys") if name not in without]
