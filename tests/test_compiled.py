import os
import sys

import numpy as np
import pytest

from sv.compiled import aligned, compiled, helper
from tests.helpers import ROOT, run

MODULE = """
import sys, numpy
from sv.compiled import compiled

@compiled
def scale(values, factor):
    for index in range(len(values)):
        values[index] *= factor + {}

x = numpy.ones(2)
scale(x, 2.5)
print(x[1], "numba" in sys.modules)
"""


@helper
def _twice(value):
    return 2 * value


@compiled
def _mixed(matrix, count, weight, flag, out):
    for row in range(count):
        for column in range(matrix.shape[1]):
            out[row] += _twice(matrix[row, column]) * weight if flag else 1


def test_a_loop_gets_arrays_of_any_layout_and_numbers_of_each_kind():
    matrix = np.arange(24, dtype=np.float32).reshape(4, 6)
    for given in matrix, matrix.T[::-2]:
        out = np.zeros(3)
        _mixed(given, np.int32(2), np.float32(0.25), True, out)
        assert out.tolist() == [given[0].sum() / 2, given[1].sum() / 2, 0]


def test_a_loop_that_raises_is_reported():
    @compiled
    def as_words(flags):
        flags.view(np.uint64)[0] = 1

    with pytest.raises(RuntimeError, match="as_words failed"):
        as_words(np.zeros(7, np.uint8))


def test_aligned_arrays_start_on_a_cache_line():
    for size in range(1, 40):
        array = aligned((size, 3), 7)
        assert array.ctypes.data % 64 == 0 and array.shape == (size, 3) and (array == 7).all()


def _scaled(here):
    env = {"PATH": os.environ["PATH"], "HOME": str(here / "home"), "PYTHONPATH": str(ROOT)}
    return run(sys.executable, "loop.py", env=env).split()


def test_machine_code_is_reused_without_numba_unless_it_is_damaged_or_its_source_has_changed(here):
    (here / "loop.py").write_text(MODULE.format(0))
    assert [_scaled(here), _scaled(here)] == [["2.5", "True"], ["2.5", "False"]]
    (code,) = here.glob("__pycache__/*.o")
    code.write_bytes(code.read_bytes()[:-100])
    assert _scaled(here) == ["2.5", "True"]
    (here / "loop.py").write_text(MODULE.format(1))
    assert _scaled(here) == ["3.5", "True"]


def test_a_loop_runs_where_its_own_folder_or_no_cache_at_all_can_be_written(here):
    (here / "loop.py").write_text(MODULE.format(0))
    for name in "__pycache__", "home":  # A file in the place of a folder stops even root from writing there.
        (here / name).touch()
    assert _scaled(here) == ["2.5", "True"]
    (here / "home").unlink()
    assert [_scaled(here), _scaled(here)] == [["2.5", "True"], ["2.5", "False"]]
