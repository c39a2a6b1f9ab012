import numpy as np

from sv.evaluation.speakers import linked_speakers
from sv.io.lists.trials import read_labelled_trials


def count_speakers(tmp_path, text):
    (tmp_path / "trials").write_text(text)
    trials, is_target = read_labelled_trials(tmp_path / "trials")
    models, tests = linked_speakers(trials, is_target)
    assert np.array_equal(models == tests, is_target)
    return len({*models, *tests})


def test_utterance_is_one_speaker_on_both_sides(tmp_path):
    assert count_speakers(tmp_path, "a b target\nb c target\nc x nontarget\nx y target\n") == 2


def test_ids_that_agree_by_chance_are_kept_apart(tmp_path):
    assert count_speakers(tmp_path, "n1 n2 target\nn2 n3 target\nn1 n3 nontarget\n") == 2
