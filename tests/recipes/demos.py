"""Running a recipe as from a checkout, without writing in this one."""

import csv
import shlex
import shutil

from tests.helpers import ROOT

SVMS = ["svm", "anti", "svm_compound", "anti_compound"]


def copy_recipe(name, root):
    """`root/egs/<name>`, with the rest of the checkout linked."""
    own = shutil.ignore_patterns("data", "exp", "demo")
    recipe = shutil.copytree(ROOT / "egs" / name, root / "egs" / name, symlinks=True, ignore=own)
    for folder in ("conf", "local", "steps", "utils"):
        (root / folder).symlink_to(ROOT / folder)
    (root / "path.sh").write_text(f". {shlex.quote(str(ROOT / 'path.sh'))}\n")
    return recipe


def eers(work):
    with open(work / "exp/results/results.tsv") as stream:
        return {(row["test_set"], row["system"]): float(row["eer"]) for row in csv.DictReader(stream, delimiter="\t")}


def table_rows(work):
    return [line.split() for line in (work / "exp/results/paper_tables.txt").read_text().splitlines()]
