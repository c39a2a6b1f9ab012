import os

import pytest

from tests.helpers import ROOT, attempt

PROGRAMS = [file.name for file in sorted((ROOT / "tests/benchmarks").glob("*.py")) if os.access(file, os.X_OK)]


@pytest.mark.slow
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_benchmark_starts(name):
    result = attempt(ROOT / "tests/benchmarks" / name, "--help")
    assert result.returncode == 0 and f"Usage: {name}" in result.stderr, result.stderr
