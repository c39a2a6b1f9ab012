"""One run of egs/custom with the i-vector streams, then the single tools and adaptation on it."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from sv import daily
from sv.daily import adaptation
from sv.io.kaldi.plda_file import read_plda
from tests.helpers import run
from tests.recipes.demos import eers
from tests.recipes.small import RUN, SMALL, scores_of, write_task

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    task, work = tmp_path_factory.mktemp("task"), tmp_path_factory.mktemp("work")
    options = ["--streams", "ivector_plda", "--ivector-dim", "12", "--ivector-iters", "2", "--ubm-iters", "0"]
    run(RUN, *write_task(task), *SMALL, *options, "--noisy-copies", "false", "--nj", "1", "--work", work)
    return SimpleNamespace(task=task, exp=work / "exp", errors=eers(work))


def test_the_stream_beats_chance_and_score_plda_gives_its_raw_scores(done, tmp_path):
    assert done.errors["test", "ivector_plda"] < 35
    run(
        "score_plda.py --lda=lda/final.mat --utt2spk=sets/enroll/utt2spk plda/plda "
        f"scp:ivectors/enroll.scp scp:ivectors/test.scp sets/test/trials {tmp_path}/raw",
        cwd=done.exp,
    )
    assert scores_of(tmp_path / "raw") == pytest.approx(scores_of(done.exp / "scores/test/ivector_plda_raw"), abs=1e-3)


def test_a_store_gives_the_recipes_score_and_serves_an_adapted_plda_as_a_new_store_would(done, here, monkeypatch):
    monkeypatch.setattr(adaptation, "MIN_RECORDINGS", 10)
    monkeypatch.setattr(adaptation, "MIN_SPEAKERS", 1)
    system, test = daily.System(done.exp / "system"), done.task / "test/s20-b0.wav"
    (here / "pool").mkdir()
    for wav in done.task.glob("test/s2[1-7]*.wav"):
        shutil.copy(wav, here / "pool")
    adapted = daily.adapt(system, "pool", "adapted", daily.AdaptSettings(min_speech=0))
    assert not np.allclose(read_plda(here / "adapted/plda/plda").mean, read_plda(done.exp / "plda/plda").mean)
    for name, enrolling in ("old", system), ("new", adapted):
        daily.enroll(enrolling, daily.Store(name), "s20", sorted(done.task.glob("enroll/s20*.wav")))
    before = daily.verify(system, daily.Store("old"), "s20", test).llr
    assert before == pytest.approx(scores_of(done.exp / "scores/test/ivector_plda")["s20 s20-b0"], abs=1e-3)
    old, new = (daily.verify(adapted, daily.Store(name), "s20", test).llr for name in ("old", "new"))
    assert old == pytest.approx(new, abs=1e-3) and old != pytest.approx(before, abs=1e-2)
