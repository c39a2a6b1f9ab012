import numpy as np
import pytest

from sv.errors import InputError
from sv.recipe.results import read_scored_set, read_scored_sets
from tests.evaluation.runs import make_run, put


@pytest.fixture
def work(tmp_path):
    return make_run(tmp_path)


def speakers_of_tests(scored):
    return np.array([int(test[1:].partition("-")[0]) for test in scored.trials.tests])[scored.trials.test_index]


def test_sub_conditions_follow_their_set(work):
    put(work[1] / "scores/test/svm.bak", ["not scores"])
    sets = list(read_scored_sets(*work))
    assert [(scored.name, len(scored.trials)) for scored in sets] == [("test", 720), ("test/none", 66), ("blind", 720)]
    assert list(sets[0].scores) == ["anti", "anti_compound", "svm", "svm_compound"]
    assert np.array_equal(sets[0].known, speakers_of_tests(sets[0]) < 10)


def test_only_skipped_trials_may_lack_a_score(work):
    scored = read_scored_set(*work, "test", "enroll")
    assert scored.skipped.sum() == 72 + 9
    assert np.array_equal(scored.scores["svm"] == -np.inf, scored.skipped)
    path = work[1] / "scores/test/anti"
    put(path, path.read_text().splitlines()[:-1])
    with pytest.raises(InputError, match="anti: no score for 1 of 720 trials: 's8 s11-5'"):
        read_scored_set(*work, "test", "enroll")


def test_without_real_speakers_the_target_trials_tell_who_is_who(work):
    path = work[0] / "test/utt2spk"
    put(path, [f"{utt} {utt}" for utt in path.read_text().split()[::2]])
    scored = read_scored_set(*work, "test", "enroll")
    assert scored.known is None
    assert np.array_equal(scored.model_speaker == scored.test_speaker, scored.trials.is_target)
    assert len(set(scored.test_speaker)) == 10 + 2 * 6


def test_flags_win_over_utt2spk(work):
    path = work[0] / "test/trials"
    path.write_text(path.read_text().replace("nontarget", "nontarget unknown"))
    assert read_scored_set(*work, "test", "enroll").detection("svm").p_known == 0


def test_single_utterance_models_share_their_speaker_and_are_skipped_alone(work):
    data, exp = work
    put(data / "enroll/per_utterance", [])
    put(data / "pairs/utt2spk", ["x s8"])
    put(data / "pairs/trials", ["s8-a x target", "s8-b x target", "s1-a x nontarget"])
    put(exp / "scores/pairs/svm", ["s8-b x 1", "s1-a x 0"])
    scored = read_scored_set(data, exp, "pairs", "enroll")
    assert scored.skipped.tolist() == [True, False, False]
    assert (scored.model_speaker == scored.test_speaker).tolist() == [True, True, False]
