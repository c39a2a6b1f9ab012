import os
import shutil
import sys

from tests.helpers import ROOT, run


def test_the_front_end_compiles_where_no_cache_can_be_written(here):
    # A file in the place of each folder stops even root from writing there.
    shutil.copytree(ROOT / "sv", "sv", ignore=shutil.ignore_patterns("__pycache__"))
    for name in "sv/frontend/__pycache__", "home":
        (here / name).touch()
    env = {"PATH": os.environ["PATH"], "HOME": str(here / "home"), "PYTHONPATH": str(here)}
    script = (
        "import numpy, sv.frontend.wiener_loops as w; x = numpy.ones(2); w.remove_offset(x); print(w.__file__, x[1])"
    )
    assert run(sys.executable, "-c", script, env=env).split() == [f"{here}/sv/frontend/wiener_loops.py", "0.9990234375"]
