"""A new extractor or back end is one file and one table entry. Toy ones are added to a copy of the toolkit."""

import os
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from sv.io.audio import wav_bytes
from sv.io.kaldi.objects import read_matrix
from sv.io.kaldi.tables import read_vectors
from sv.io.text import read_table
from tests.helpers import ROOT, attempt, run
from tests.recipes.demos import eers
from tests.recipes.small import SMALL, scores_of, write_task

TOYS = [("extractors", "pooled"), ("extractors", "spectrum"), ("backends", "nearest")]
SILENT = "s27-c1"


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    root = tmp_path_factory.mktemp("toolkit")
    for folder in "conf", "egs/custom", "local", "steps", "sv", "utils":
        shutil.copytree(ROOT / folder, root / folder, symlinks=True, ignore=shutil.ignore_patterns("data", "exp"))
    shutil.copy(ROOT / "path.sh", root)
    for table, name in TOYS:
        shutil.copy(ROOT / f"tests/recipes/toys/{name}.py", root / "sv/system" / table)
        with open(root / "sv/system" / table / "__init__.py", "a") as listed:
            listed.write(f"from .{name} import {name.title()}\n{table.upper()}['{name}'] = {name.title()}\n")
    for name in "pooled", "spectrum":
        (root / f"{name}.conf").write_text(f"extractor={name}\nbackend=nearest\nextra_scores=true\n")

    task = write_task(root / "task")
    (root / f"task/test/{SILENT}.wav").write_bytes(wav_bytes(np.zeros(8000), 8000))
    options = ["--streams", "spectrum.conf pooled.conf", "--toy-axes=6", "--toy-power=0.5", "--noisy-copies=false"]
    run(root / "egs/custom/run.sh", *task, *SMALL, *options, "--work", "work", cwd=root)
    return SimpleNamespace(root=root, exp=root / "work/exp")


@pytest.mark.parametrize(
    ("stream", "vectors", "axes"), [("spectrum", "spectra", "axes"), ("pooled", "pooled", "streams/pooled/axes")]
)
def test_the_recipe_scores_with_the_toys_own_vectors_and_projection(done, stream, vectors, axes):
    projection = read_matrix(done.exp / axes / "final.mat")
    enrolled, tests = (
        dict(zip(*read_vectors(f"scp:{done.exp / vectors}/{name}.scp"), strict=True)) for name in ("enroll", "test")
    )
    scores = scores_of(done.exp / f"scores/test/{stream}_raw")
    expected = [
        -np.linalg.norm(projection @ ((enrolled[f"{model}-a0"] + enrolled[f"{model}-a1"]) / 2 - tests[test]))
        for model, test in map(str.split, scores)
    ]
    assert len(projection) == 6 and list(scores.values()) == pytest.approx(expected, abs=1e-3)
    assert eers(done.root / "work")["test", stream] < 40


def test_the_report_describes_the_toys_and_counts_what_they_skip(done):
    assert "A toy spectrum. Back end: toy distances" in (done.exp / "results/results.txt").read_text()
    assert read_table(done.root / "work/data/test/skipped") == {SILENT: "no speech"}


def test_the_exported_system_verifies_with_the_recipes_score(done):
    tools = {"cwd": done.root, "env": os.environ | {"PYTHONPATH": str(done.root)}}
    run("sv/bin/enroll_speaker.py work/exp/system store s21 task/enroll/s21-a[01].wav", **tools)
    verdict = attempt("sv/bin/verify_speaker.py work/exp/system store s21 task/test/s21-b0.wav", **tools)
    fields = dict(line.split(None, 1) for line in verdict.stdout.splitlines())
    assert float(fields["llr"]) == pytest.approx(scores_of(done.exp / "scores/test/fusion")["s21 s21-b0"], abs=0.01)
