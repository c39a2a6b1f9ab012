from collections import Counter

from sv.io.lists.datadir import DataDir
from sv.recipe.roles import roles_of, sampled_roles

UTTS = [f"s{speaker:03}-{session}-{take}" for speaker in range(100) for session in "abcd" for take in range(5)]
DATA = DataDir({"utt2spk": {utt: utt[:4] for utt in UTTS}, "utt2session": {utt: utt[:6] for utt in UTTS}})


def test_a_training_set_that_fits_keeps_every_role():
    assert sampled_roles(DATA, 6000, 3) == roles_of(DATA)


def test_a_sample_has_whole_speakers_with_all_their_sessions_and_leaves_the_ubm_everything(caplog):
    roles = sampled_roles(DATA, 1200, 3)
    having = {
        role: [utt for utt in UTTS if role in roles[utt].split()] for role in ("ubm", "background", "nap", "tnorm")
    }
    assert having["ubm"] == UTTS and having["nap"] == having["background"] and len(having["nap"]) == 400
    assert set(Counter(utt[:6] for utt in having["nap"]).values()) == {2}
    assert set(having["tnorm"]) < set(having["background"])
    assert "Sampled 400 of the 2000 training utterances, from 50 speakers" in caplog.text
