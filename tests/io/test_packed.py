from pathlib import Path

import numpy as np
import pytest

from sv.errors import InputError
from sv.io.kaldi.objects import encode, view_objects
from sv.io.kaldi.packed import read_packed, write_packed

pytestmark = pytest.mark.usefixtures("here")
FILES = Path("table.packed.ark"), Path("table.steps.mat")
KEYS = [f"é{number}" for number in range(50)]


def pack(matrix):
    write_packed(Path("table"), lambda: zip(KEYS, matrix, strict=True))


def test_each_dimension_keeps_its_own_precision_at_any_scale_and_offset():
    scales, offsets = np.tile([1, 1e-20, 1e20, 1e-3, 0, 0], 1000), np.tile([0, 0, 0, 50, 7, 0], 1000)
    matrix = np.float32(np.random.default_rng(0).normal(size=(50, 6000)) * scales + offsets)
    pack(matrix)
    keys, found = read_packed(*FILES)
    half_step, rounding = np.ptp(matrix, axis=0) / 65535 / 2, 3 * np.spacing(np.abs(matrix).max(axis=0))
    assert keys == KEYS and found.dtype == np.float32 and (np.abs(found - matrix) <= half_step + rounding).all()
    assert np.array_equal(read_packed(*FILES, ["é7", "é2", "é7"])[1], found[[7, 2, 7]])


def test_a_missing_key_or_a_short_archive_is_refused():
    pack(np.eye(50, dtype=np.float32))
    with pytest.raises(InputError, match="no entry for 1 of the keys needed: other"):
        read_packed(*FILES, ["other"])
    FILES[0].write_bytes(FILES[0].read_bytes()[:-1])
    with pytest.raises(InputError, match="damaged at byte"):
        read_packed(*FILES)


def test_objects_that_lie_end_to_end_are_viewed_whole_or_refused():
    arrays = [np.float32([1, 2, 3]), np.float64([[4, 5], [6, 7]]), np.float32([[8, 9]])]
    content = b"".join(map(encode, arrays))
    assert [(a.dtype, a.tolist()) for a in view_objects(content)] == [(a.dtype, a.tolist()) for a in arrays]
    for damaged in content[:-1], content[:7], b"text" + content:
        with pytest.raises(InputError, match="expected a whole"):
            view_objects(damaged)
