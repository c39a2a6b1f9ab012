import pytest

from sv.io.lists.datadir import DataDir
from sv.io.text import write_lines
from sv.recipe.folds import folds_of_run

SPEAKERS = [f"s{n:02}" for n in range(12)]


def write_set(path, utt2spk, **tables):
    genders = {speaker: "fm"[int(speaker[-1]) % 2] for speaker in utt2spk.values()}
    DataDir({"utt2spk": utt2spk, "spk2gender": genders} | tables).write(path)


def folds_of(folder, trials="s00 t1", copies=False):
    """s00 is enrolled, and s01 and s02 are tested."""
    utt2spk = {f"{speaker}-{take}": speaker for speaker in SPEAKERS for take in "ab"}
    originals = {utt: utt for utt in utt2spk} | {f"sp0.9-{utt}": utt for utt in utt2spk if copies}
    write_set(folder / "sets/background", {utt: utt[:-2] for utt in originals}, utt2uniq=originals)
    write_set(folder / "sets/enroll", {"e": "s00"})
    write_set(folder / "sets/test", {"t1": "s02", "t2": "s01"})
    write_lines(folder / "sets/test/trials", trials.split(","))
    write_lines(folder / "sets/test2enroll", ["test enroll"])
    return folds_of_run(folder / "sets", 2)


def test_nobody_who_is_enrolled_or_tested_is_in_a_fold(tmp_path):
    assert sorted(speaker for fold in folds_of(tmp_path) for speaker in fold.speakers) == SPEAKERS[3:]


def test_a_speaker_made_of_copies_is_held_out_with_the_original_and_never_tried(tmp_path):
    folds = folds_of(tmp_path, copies=True)
    assert len(folds) == 2
    for fold in folds:
        tried = set(fold.enrolment.values())
        assert tried == set(fold.tests.values()) < set(SPEAKERS)
        assert fold.speakers == tried | {f"sp0.9-{speaker}" for speaker in tried}


@pytest.mark.parametrize(("trials", "count"), [("s00 t1", 2 * 2 + 3 * 3), ("s00 t1,s00 t2", 5 * 5)])
def test_folds_cross_genders_only_if_the_real_trials_do(tmp_path, trials, count):
    assert len(folds_of(tmp_path, trials)[0].trials()) == count
