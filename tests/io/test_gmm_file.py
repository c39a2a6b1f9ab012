import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sv.errors import InputError
from sv.io.kaldi.gmm_file import read_gmm, write_gmm
from sv.io.kaldi.tables import open_writer, read_arrays
from sv.models.gmm import DiagGmm
from tests.helpers import run

pytestmark = pytest.mark.usefixtures("here")

TEXT = """<DiagGMM>
<WEIGHTS> [ 0.25 0.75 ]
<MEANS_INVVARS> [
 2
 -1 ]
<INV_VARS> [
 4
 0.5 ]
</DiagGMM>
"""


@pytest.fixture
def gmm():
    random = np.random.default_rng(0)
    return DiagGmm(random.dirichlet(np.ones(4)), random.normal(size=(4, 3)), random.uniform(0.5, 2, (4, 3)))


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace("<DiagGMM>", "<DiagGMMBegin> <GCONSTS> [ -inf 0 ]").replace("</DiagGMM>", "<DiagGMMEnd>"),
    ],
)
def test_file_holds_means_over_variances_and_inverse_variances(text):
    Path("g").write_text(text)
    gmm = read_gmm("cat g |")
    assert (gmm.weights.tolist(), gmm.means.tolist()) == ([0.25, 0.75], [[0.5], [-2]])
    assert gmm.variances.tolist() == [[0.25], [2]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<DiagGMM>", "\0B<FullGMM>", "fgmm-global-to-gmm"),
        ("<DiagGMM>", "utt1", "not a diagonal GMM"),
        ("0.25 0.75", "1", "do not make a GMM"),
        ("0.25 0.75", "0.25 0.25", "add up to 1"),
        ("0.25 0.75", "-1 2", "negative"),
        ("0.5 ]", "0 ]", "must be positive"),
        ("-1", "nan", "<MEANS_INVVARS>: .* is nan"),
    ],
)
def test_faulty_model_is_refused(old, new, message):
    Path("g").write_text(TEXT.replace(old, new))
    with pytest.raises(InputError, match=f"^g: .*{message}"):
        read_gmm("g")


@pytest.mark.parametrize("binary", [True, False])
def test_model_comes_back_whole_or_not_at_all(gmm, binary):
    write_gmm("g", gmm, binary=binary)
    for name in "weights", "means", "variances":
        assert_allclose(getattr(read_gmm("g"), name), getattr(gmm, name), rtol=3e-7)
    for size in reversed(range(len(Path("g").read_bytes().rstrip()))):
        os.truncate("g", size)
        with pytest.raises(InputError):
            read_gmm("g")


def test_model_that_is_not_finite_is_not_written(gmm):
    gmm.variances[0, 0] = 0
    with pytest.raises(InputError, match="not a finite float"):
        write_gmm("g", gmm)
    assert os.listdir() == []


@pytest.mark.kaldi
@pytest.mark.parametrize("binary", [True, False])
def test_kaldi_gives_the_same_frame_likelihoods_whoever_wrote_the_model(gmm, binary):
    frames = np.float32(np.random.default_rng(1).normal(size=(400, 3)) * 3)
    with open_writer("ark:frames") as write:
        write("a", frames)
    write_gmm("ours", gmm, binary=binary)
    run("gmm-global-init-from-feats", f"--binary={binary}".lower(), "--num-gauss=4", "ark:frames", "theirs")
    for name, model in ("ours", gmm), ("theirs", read_gmm("theirs")):
        [(_, likelihoods)] = read_arrays(f"ark:gmm-global-get-frame-likes {name} ark:frames ark:- |")
        assert_allclose(model.log_likelihood(frames), likelihoods, atol=1e-4)


@pytest.mark.kaldi
def test_constants_are_those_that_kaldi_computes(gmm):
    write_gmm("ours", gmm, binary=False)
    texts = Path("ours").read_text(), run("gmm-global-copy", "--binary=false", "ours", "-")
    ours, theirs = (np.float64(text.splitlines()[1].split()[2:-1]) for text in texts)
    assert len(ours) == 4
    assert_allclose(ours, theirs, rtol=1e-5)
