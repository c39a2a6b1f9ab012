"""Damaged input gives a result or an InputError, and nothing else. SV_FUZZ_ROUNDS makes the run longer."""

import os
import random
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from sv.cli import StandardOptions
from sv.errors import InputError
from sv.io.kaldi.gmm_file import read_gmm, write_gmm
from sv.io.kaldi.objects import encode, read_matrix
from sv.io.kaldi.specifiers import parse_rspecifier, parse_wspecifier
from sv.io.kaldi.tables import read_arrays
from sv.io.origin import origin_of
from sv.io.text import read_table
from sv.launch.batch import parse_batch
from sv.launch.slurm_config import BUILT_IN, submit_command
from sv.models.gmm import DiagGmm
from sv.options import read_settings

ROUNDS = int(os.environ.get("SV_FUZZ_ROUNDS", 400))
MATRIX = np.float32(np.random.default_rng(0).normal(size=(9, 2)))
PIECES = [
    *(bytes([c]) for c in b"\0\4\xff\x7f \t\r\n[]:,;=#-e.09"),
    b"\0B",
    b"nan",
    b"9" * 30,
    b"\xef\xbb\xbf",
    b"CM3 ",
]


def mutate(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        new = rng.choice([rng.choice(PIECES), rng.randbytes(1), data[other : other + 8], b""])
        data[at : at + rng.choice([0, 1, len(new), 20])] = new
    return bytes(data).replace(b"|", b"")  # No commands: what they might run is not ours to choose.


def archive(**options):
    return (
        b"a " + encode(MATRIX, **options) + b"b " + encode(MATRIX[0], **options) + b"c " + encode(MATRIX[:2], **options)
    )


def model(binary):
    write_gmm("model", DiagGmm(np.ones(2) / 2, np.ones((2, 2)), np.ones((2, 2))), binary=binary, origin={"a": "b"})
    return Path("model").read_bytes()


def sidecar():
    model(binary=True)
    Path("model.json").replace("x")
    Path("model.json").symlink_to("x")
    return Path("x").read_bytes()


def scp():
    Path("ark").write_bytes(archive())
    return b"a ark:2\nb ark:2[1:3]\nc ark:2[0:8,0:1]\n"


def npy():
    np.save("x.npy", MATRIX[:2])
    return Path("x.npy").read_bytes()


def read_npy():
    warnings.filterwarnings("ignore", ".*created on Python 2")  # NumPy reads such a header, and says so.
    read_matrix("x")


def read_finite(rspecifier):
    assert all(np.isfinite(array).all() for _, array in read_arrays(rspecifier))


def words():
    return os.fsdecode(Path("x").read_bytes().replace(b"\0", b""))


CASES = {
    "binary": (archive, lambda: read_finite("ark:x")),
    "text": (lambda: archive(binary=False), lambda: read_finite("ark:x")),
    "compressed": (lambda: archive(compress=True), lambda: read_finite("ark:x")),
    "scp": (scp, lambda: read_finite("scp:x")),
    "npy": (npy, read_npy),
    "bare numbers": (lambda: b"1.5\n-2e-3\n4\n", lambda: read_matrix("x", ndim=1)),
    "binary gmm": (lambda: model(binary=True), lambda: read_gmm("x")),
    "text gmm": (lambda: model(binary=False), lambda: read_gmm("x")),
    "sidecar": (sidecar, lambda: origin_of("model")),
    "list": (lambda: b"a b\nc d\n", lambda: read_table("x", 2)),
    "config": (lambda: b"--verbose=1 # a\n--print-args\n", lambda: read_settings("x", StandardOptions)),
    "rspecifier": (lambda: b"ark,s,cs:file", lambda: parse_rspecifier(words())),
    "wspecifier": (lambda: b"ark,t,scp:a,b", lambda: parse_wspecifier(words())),
    "launcher": (lambda: b"--max-jobs-run 2 -V JOB=1:4 JOB.log a", lambda: parse_batch(words().split(" "))),
    "slurm.conf": (BUILT_IN.encode, lambda: submit_command({"config": "x", "mem": "1G"})),
}


@pytest.mark.parametrize("case", CASES)
def test_damaged_input_is_read_or_refused(case, here):
    make, read = CASES[case]
    original, rng = make(), random.Random(case)
    Path("x").write_bytes(original)
    read()
    accepted = 0
    for _ in range(ROUNDS):
        Path("x").write_bytes(mutate(original, rng))
        with warnings.catch_warnings(), suppress(InputError):
            warnings.simplefilter("error")
            read()
            accepted += 1
    assert accepted < ROUNDS
