"""How the time and memory of stages 1 to 4 grow with the data."""

import shutil
from pathlib import Path

import numpy as np
from measure import cost, once

from sv.io.audio import read_audio, wav_bytes
from sv.io.lists.datadir import DataDir
from sv.io.lists.score_matrix import all_pairs
from sv.io.lists.trials import Trials, write_trials
from sv.io.text import write_lines
from sv.recipe.command_line import Options
from sv.recipe.plan import Plan
from sv.system.description import Description
from sv.system.files import describe_run
from tests.helpers import ROOT

SELECT_SETS = """python3 -c 'from pathlib import Path; from sv.recipe.sets import select_sets
select_sets(Path("data"), Path("exp"), False)'"""
STAGES = {
    1: """for set in train enroll test; do
       steps/make_features.sh --nj 1 --mfcc-config conf/mfcc_svm_paper.conf data/$set exp/mfcc; done""",
    2: f"""{SELECT_SETS}
       steps/train_ubm.sh --nj 1 --num-gauss 64 --num-iters 2 exp/sets/ubm exp/ubm
       steps/score_gmm.sh --nj 1 exp/sets exp/ubm exp/gmm""",
    3: """steps/train_anchors.sh --nj 1 exp/sets/anchors exp/sets/background exp/ubm exp/anchors
       steps/make_anchor_vectors.sh --nj 1 --top-c 10 exp/sets exp/ubm exp/anchors""",
    4: "steps/make_vectors.sh --nj 1 exp svm exp/supervectors exp/sets/{train,enroll,test}",
}


def all_trials(sets):
    """Every model against every test."""
    pairs = all_pairs(list(sets["enroll"].spk2utt), list(sets["test"].utt2spk))
    is_target = np.equal.outer(pairs.models, list(sets["test"].utt2spk.values())).ravel()
    return Trials(pairs.models, pairs.tests, pairs.model_index, pairs.test_index, is_target)


def write_task(sets, streams="svm anchor_rank", trials=None):
    """Data directories with some trials, by default all, and an empty run of these streams."""
    for name, data in sets.items():
        data.write(f"data/{name}")
    write_trials("data/test/trials", trials or all_trials(sets))
    write_lines("data/test2enroll", ["test enroll"])
    options = Options(ROOT / "egs/custom/run.sh", ROOT, "run.py")
    options.settle(["--work", ".", "--preset", "svm-paper", "--streams", streams, "--nap-rank", "60"])
    shutil.rmtree("exp", ignore_errors=True)
    Path("exp").mkdir()
    describe_run(Path("exp"), Description(Plan.of(options).streams, ["all"], 8000, {}))


def growth(_runs):
    """The same speakers, with each background and test utterance once and then ten times."""
    whole = DataDir.read("train")
    speakers = list(whole.spk2utt.values())
    sets = {"train": [u for utts in speakers[:100] for u in utts], "test": [utts[0] for utts in speakers[100:]]}
    costs = []
    for times in 1, 10:
        copies = {
            name: DataDir(
                {
                    t: {f"{u}-{n}": whole.tables[t][u] for u in utts for n in range(times)}
                    for t in ("utt2spk", "wav.scp")
                }
            )
            for name, utts in sets.items()
        }
        write_task(copies | {"enroll": whole.subset(utts[-1] for utts in speakers[100:130])})
        costs.append([once(STAGES[stage]) for stage in range(1, 5)])
    for stage, (small, large) in enumerate(zip(*costs, strict=True), 1):
        print(
            f"Stage {stage}, ten times the data: {large.seconds / small.seconds:.1f} x the time; "
            f"{small.megabytes:.0f} MB, then {large.megabytes:.0f} MB"
        )
    speech = np.concatenate([read_audio(source)[0] for source in whole.tables["wav.scp"].values()])
    Path("long.wav").write_bytes(wav_bytes(np.resize(speech, 7200 * 8000), 8000))
    long = {name: DataDir({"utt2spk": {name: name}, "wav.scp": {name: "long.wav"}}) for name in ("enroll", "test")}
    write_task(long | {"train": whole.subset(sets["train"])})
    print(
        "Two-hour recordings through stages 1 to 4: {1:.0f} MB".format(
            *cost("\n".join(STAGES[n] for n in range(1, 5)), runs=1)
        )
    )
