from collections import Counter

import pytest

from sv.io.lists.datadir import DataDir
from tests.helpers import ROOT, run
from tests.recipes.demos import eers

pytestmark = pytest.mark.speech


def test_the_protocol_has_its_published_counts(speech_data, tmp_path):
    run(ROOT / "local/prepare_librispeech.py", speech_data / "LibriSpeech", tmp_path)
    train, enrolment, tests = (DataDir.read(tmp_path / name) for name in ("train", "dev_clean_enroll", "dev_clean"))
    assert (len(train.utt2spk), len(train.spk2utt), len(enrolment.spk2utt), len(tests.utt2spk)) == (1150, 296, 31, 576)
    labels = Counter(line.split()[2] for line in (tmp_path / "dev_clean/trials").read_text().splitlines())
    assert labels == {"target": 509, "nontarget": 8960 - 509}
    assert set(enrolment.sessions.values()).isdisjoint(tests.sessions.values())
    assert set(train.spk2utt).isdisjoint(tests.spk2utt)


@pytest.mark.slow
def test_a_small_run_with_generated_noise_verifies_real_speakers(speech_data, tmp_path):
    (tmp_path / "corpus").mkdir()
    for name in ("SPEAKERS.TXT", "dev-clean", "test-other"):
        (tmp_path / "corpus" / name).symlink_to(speech_data / "LibriSpeech" / name)
    options = ["--preset", "svm-paper", "--num-gauss", "32", "--ubm-iters", "2", "--num-folds", "2", "--nap-rank", "10"]
    run(ROOT / "egs/librispeech/run.sh", "--corpus", tmp_path / "corpus", "--work", tmp_path / "work", *options)
    errors = eers(tmp_path / "work")
    assert errors["dev_clean", "anti_compound"] < errors["dev_clean", "svm"] < 18
    assert errors["dev_clean", "svm"] < errors["dev_clean_15db", "svm"] < errors["dev_clean_6db", "svm"] < 40
    assert errors["dev_clean", "anchor_rank"] < 40
    assert "synthetic ventilation noise" in (tmp_path / "work/exp/results/index.html").read_text()
