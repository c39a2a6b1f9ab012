import ast
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from sv.frontend import subtraction_loops, wiener_loops
from sv.frontend.extract import DenoiseSettings, FrontEnd
from sv.frontend.mfcc import MfccSettings
from sv.frontend.vad import VadSettings
from sv.models import gmm_loops
from sv.models.anchors import AdaptedModels, LikelihoodSettings
from sv.models.gmm import Accumulator, DiagGmm
from tests.helpers import ROOT, attempt, run

LOOP = """
import numpy
from sv.jit import jit

FACTOR = {}

@jit
def scaled(values):
    return values[0] * FACTOR

print(scaled(numpy.ones(1)), "cached" if scaled.stats.cache_hits else "compiled")
"""
LOOP_FILES = [file for file in sorted((ROOT / "sv").rglob("*.py")) if "from sv.jit import" in file.read_text()]


@pytest.fixture
def env(here):
    (here / "loop.py").write_text(LOOP.format(2))
    return {"PATH": os.environ["PATH"], "HOME": str(here / "home"), "PYTHONPATH": str(ROOT)}


def answer(env):
    return run(sys.executable, "loop.py", env=env).strip()


def test_jobs_share_a_cold_cache_and_a_changed_constant_gets_files_of_its_own(here, env):
    jobs = [subprocess.Popen([sys.executable, "loop.py"], env=env, stdout=subprocess.PIPE) for _ in range(3)]
    assert [job.communicate()[0].split()[0] for job in jobs] == [b"2.0"] * 3
    assert answer(env) == "2.0 cached"
    before = {file: file.read_bytes() for file in here.glob("__pycache__/*.nb?")}
    (here / "loop.py").write_text(LOOP.format(3))
    assert answer(env) == "3.0 compiled"
    # Numba writes its index before the code. Under the old names, a job could find the new index and the old code.
    assert len(before) == 2 and all(file.read_bytes() == content for file, content in before.items())


def test_a_read_only_installation_works_without_a_home(here, env):
    for name in "__pycache__", "home":  # A file in the place of a folder stops even root from writing there.
        (here / name).touch()
    assert answer(env) == "2.0 compiled"


def test_a_read_only_installation_uses_the_users_cache_but_never_another_users(here, env):
    (here / "__pycache__").touch()
    env["XDG_CACHE_HOME"] = str(here / "home/.cache")
    assert [answer(env), answer(env)] == ["2.0 compiled", "2.0 cached"]
    (code,) = here.glob("home/**/*.nbc")
    assert code.parent.stat().st_mode & 0o777 == 0o700
    as_another = "import os, runpy, sys; uid = os.geteuid(); os.geteuid = lambda: uid + 1; runpy.run_path(sys.argv[1])"
    assert run(sys.executable, "-c", as_another, here / "loop.py", env=env) == "2.0 compiled\n"


@pytest.mark.parametrize("file", LOOP_FILES, ids=lambda file: file.name)
def test_no_loop_reads_a_name_from_another_of_our_files(file):
    tree = ast.parse(file.read_text())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.module.startswith("sv")]
    imported = {alias.asname or alias.name for node in imports for alias in node.names}
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    loops = [node for node in functions if {"jit", "inlined"} & set(map(ast.unparse, node.decorator_list))]
    code = [line for loop in loops for line in loop.body] + [node for node in tree.body if isinstance(node, ast.Assign)]
    assert loops and not imported & {node.id for line in code for node in ast.walk(line) if isinstance(node, ast.Name)}


def test_each_loop_is_compiled_for_one_set_of_types_whatever_the_input():
    """Jobs that cached two sets at the same moment could each get the other's code."""
    front_end = FrontEnd(MfccSettings(sample_frequency=8000), VadSettings(), DenoiseSettings())
    samples = np.random.default_rng(0).normal(0, 1000, 8000)
    for signal in samples, samples.astype(np.float32)[::2], samples[:200]:
        feats = front_end.analyse(signal)[0]
        for size, top_c, frames in (1, 0, feats), (4, 1, feats.astype(float)), (4, 2, np.asfortranarray(feats)):
            ubm = DiagGmm(np.full(size, 1 / size), np.eye(size, 13), np.full((size, 13), 100.0))
            Accumulator(ubm).add(frames)
            AdaptedModels(ubm, ubm.means[None], LikelihoodSettings(top_c)).characterise(frames)
    values = [value for module in (subtraction_loops, wiener_loops, gmm_loops) for value in vars(module).values()]
    assert {len(value.signatures) for value in values if hasattr(value, "signatures")} == {1}


def test_tools_that_run_no_loop_do_not_import_numba(here):
    shutil.copy(ROOT / "tests/fixtures/sphere/ulaw.sph", "a.sph")
    (here / "wav.scp").write_text("a a.sph\n")
    for command, imports in [
        ("compute_mfcc.py --sample-frequency=8000 --channel=0 scp:wav.scp ark:mfcc", False),
        ("postprocess_feats.py ark:mfcc ark:feats", False),
        ("denoise_wav.py --channel=0 scp:wav.scp ark:wavs", True),
    ]:
        result = attempt(command, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
        assert (result.returncode, "numba" in result.stderr) == (0, imports), result.stderr[-500:]
