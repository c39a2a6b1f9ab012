from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

from sv.io.kaldi.gmm_file import read_gmm
from sv.io.kaldi.tables import open_writer
from sv.io.text import write_table
from tests.helpers import ROOT, run


def test_little_speech_is_one_job_and_gives_the_model_of_several(here):
    random, utts = np.random.default_rng(0), "abcd"
    with open_writer("ark,scp:feats.ark,feats.scp") as write:
        for utt in utts:
            write(utt, np.float32(random.normal(size=(300, 3)) + random.choice([-2, 2], (300, 3))))
    for name, frames in ("little", 300), ("much", 1_000_000):
        write_table("utt2num_voiced", dict.fromkeys(utts, frames))
        run(ROOT / "steps/train_ubm.sh", "--nj=2", "--num-gauss=4", "--num-iters=2", ".", name)
    assert [path.name for path in Path("little/log").iterdir()] == ["train.log"]
    assert Path("much/log/acc.1.2.log").exists() and not Path("much/em").exists()
    one, several = read_gmm("little/final.dubm"), read_gmm("much/final.dubm")
    assert_allclose(one.means, several.means, atol=1e-4)  # Between jobs, the model is stored in single precision.
    assert_allclose(one.variances, several.variances, atol=1e-4)
