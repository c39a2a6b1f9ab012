"""A small synthetic task for egs/custom."""

import numpy as np

from corpus.voices import speak
from sv.io.audio import wav_bytes
from sv.io.lists.scores import read_scores
from tests.helpers import ROOT

RUN = ROOT / "egs/custom/run.sh"
SMALL = ["--num-gauss", "8", "--ubm-iters", "2", "--num-folds", "2"]
# For each directory: its speakers, their sessions, and the utterances in each.
SETS = {"train": (range(16), "ab", 2), "enroll": (range(20, 26), "a", 2), "test": (range(20, 28), "bc", 2)}


def gender(speaker):
    return "fm"[int(speaker[1:]) % 2]


def write_task(folder, rate=8000):
    """Data directories and same-gender trials. Returns the options that name them."""
    speakers = {}
    for name, (numbers, sessions, takes) in SETS.items():
        (folder / name).mkdir(parents=True)
        utts = [(f"s{n:02}", session, take) for n in numbers for session in sessions for take in range(takes)]
        tables = {"utt2spk": {}, "utt2session": {}, "wav.scp": {}, "spk2gender": {}}
        for speaker, session, take in utts:
            utt = f"{speaker}-{session}{take}"
            path = folder / name / f"{utt}.wav"
            path.write_bytes(wav_bytes(speak(speaker, gender(speaker), session, 3, take=take, rate=rate), rate))
            tables["utt2spk"][utt], tables["utt2session"][utt], tables["wav.scp"][utt] = (
                speaker,
                speaker + session,
                path,
            )
            tables["spk2gender"][speaker] = gender(speaker)
        for table, rows in tables.items():
            (folder / name / table).write_text("".join(f"{key} {value}\n" for key, value in rows.items()))
        speakers[name] = tables["utt2spk"]
    trials = [
        f"{model} {utt} {'target' if model == speaker else 'nontarget'}\n"
        for utt, speaker in reversed(speakers["test"].items())
        for model in sorted(set(speakers["enroll"].values()))
        if gender(model) == gender(speaker)
    ]
    (folder / "trials").write_text("".join(trials))
    return [word for name in (*SETS, "trials") for word in (f"--{name}", folder / name)]


def scores_of(path):
    trials, scores = read_scores(path)
    return dict(zip(trials.pairs(np.ones(len(trials), bool)), scores.tolist(), strict=True))


def all_scores(work):
    return {f"{path.parent.name}/{path.name}": scores_of(path) for path in sorted(work.glob("exp/scores/*/*"))}


def assert_same_scores(ours, theirs, tolerance=1e-3):
    assert ours and ours.keys() == theirs.keys()
    for system in ours:
        assert list(ours[system]) == list(theirs[system])
        np.testing.assert_allclose([*ours[system].values()], [*theirs[system].values()], atol=tolerance, err_msg=system)
