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
def test_the_default_preset_keeps_its_accuracy_on_real_speech_clean_and_in_generated_noise(speech_data, tmp_path):
    """A part of the background and small models keep this quick.

    Each limit is 1.5 points above the measured EER. Another seed of the UBM moves one by about 0.5.
    """
    (tmp_path / "corpus").mkdir()
    for name in ("SPEAKERS.TXT", "dev-clean", "test-other"):
        (tmp_path / "corpus" / name).symlink_to(speech_data / "LibriSpeech" / name)
    options = ["--num-gauss", "64", "--ubm-iters", "2", "--num-folds", "2", "--nap-rank", "10", "--nj", "1"]
    run(ROOT / "egs/librispeech/run.sh", "--corpus", tmp_path / "corpus", "--work", tmp_path / "work", *options)
    errors = eers(tmp_path / "work")
    assert errors["dev_clean", "fusion_compound"] < errors["dev_clean", "fusion"] < 10.0
    assert errors["dev_clean", "fusion"] < errors["dev_clean_6db", "fusion"] < 17.5
    assert errors["dev_clean", "anchor_rank"] < 20.8
    assert "synthetic ventilation noise" in (tmp_path / "work/exp/results/index.html").read_text()
