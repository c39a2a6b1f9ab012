"""How time and memory grow with the data, and stages 5 to 8 at the size of SRE12's male half."""

import shutil
import time
from pathlib import Path

import numpy as np
from measure import cost, once

from sv.io.audio import read_audio, wav_bytes
from sv.io.kaldi.tables import open_writer
from sv.io.lists.datadir import DataDir
from sv.io.lists.score_matrix import all_pairs
from sv.io.lists.trials import Trials, write_trials
from sv.io.text import write_lines
from sv.recipe.command_line import Options
from sv.recipe.plan import Plan
from sv.system.description import Description
from sv.system.files import describe_run
from tests.helpers import ROOT

STAGES = {
    1: """for set in train enroll test; do
       steps/make_features.sh --nj 1 --mfcc-config conf/mfcc_svm_paper.conf data/$set exp/mfcc; done""",
    2: """steps/select_sets.sh data exp; steps/train_ubm.sh --nj 1 --num-gauss 64 --num-iters 2 exp/sets/ubm exp/ubm
       steps/score_gmm.sh --nj 1 exp/sets exp/ubm exp/gmm""",
    3: """steps/train_anchors.sh --nj 1 exp/sets/anchors exp/sets/background exp/ubm exp/anchors
       steps/make_anchor_vectors.sh --nj 1 --top-c 10 exp/sets exp/ubm exp/anchors""",
    4: "steps/make_supervectors.sh --nj 1 exp/sets exp/ubm exp/supervectors",
    5: "steps/train_nap.sh --nj 1 --rank 60 exp/sets/nap exp/supervectors/train.scp exp/nap",
    6: """steps/train_backend.sh --nj 1 exp svm exp/svm
       steps/enroll.sh --nj 1 exp svm exp/sets exp/supervectors exp/svm""",
    7: """steps/make_folds.sh exp/sets exp/calibration; steps/calibrate.sh --nj 1 exp exp/calibration
       steps/score_sets.sh --nj 1 data exp""",
    8: "steps/report.sh data exp",
}
DIM, RANK, COHORT, BACKGROUND, MODELS, SESSIONS, TESTS = 49_152, 60, 400, 4000, 763, 20, 10_000


def write_task(sets, streams="svm anchor_rank"):
    """Data directories, with every model tried on every test, and an empty run of these streams."""
    for name, data in sets.items():
        data.write(f"data/{name}")
    pairs = all_pairs(list(sets["enroll"].spk2utt), list(sets["test"].utt2spk))
    is_target = np.equal.outer(pairs.models, list(sets["test"].utt2spk.values())).ravel()
    write_trials("data/test/trials", Trials(pairs.models, pairs.tests, pairs.model_index, pairs.test_index, is_target))
    write_lines("data/test2enroll", ["test enroll"])
    options = Options(ROOT / "egs/custom/run.sh", ROOT, "run.py")
    options.settle(["--work", ".", "--preset", "svm-paper", "--streams", streams, "--nap-rank", str(RANK)])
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


def _write_supervectors(sets):
    """Synthetic: speakers vary in 300 directions and sessions in 100, under noise in all."""
    random = np.random.default_rng(0)
    axes = (
        random.standard_normal((400, DIM), "f")
        / 20
        * np.linspace(1, 0.2, 400, dtype="f")[random.permutation(400), None]
    )
    Path("exp/supervectors").mkdir(parents=True)
    for name, data in sets.items():
        with open_writer(f"ark,scp:exp/supervectors/{name}.ark,exp/supervectors/{name}.scp") as write:
            for speakers in np.array_split(list(data.spk2utt), 40):
                utts = [utt for utt, speaker in data.utt2spk.items() if speaker in set(speakers)]
                voices = [np.random.default_rng(int(data.utt2spk[utt])).standard_normal(300, "f") for utt in utts]
                factors = np.column_stack([voices, 2 * random.standard_normal((len(utts), 100), "f")])
                factors[:, :300] += 1.5 * random.standard_normal((len(utts), 300), "f")
                vectors = factors @ axes + 3 * random.standard_normal((len(utts), DIM), "f")
                for utt, vector in zip(utts, vectors, strict=True):
                    write(utt, vector)


def _unavoidable_seconds():
    """The products of the main system, at the rate of one large float32 product. Symmetric ones count half."""
    left, right = np.ones((2, 2000, DIM), "f")
    start = time.process_time()
    left @ right.T
    rate = len(left) * len(right) / (time.process_time() - start)
    enrolment = MODELS * SESSIONS
    kernels = BACKGROUND**2 / 2 + (BACKGROUND + enrolment) ** 2 / 2  # For NAP, and for the SVMs.
    projection = 2 * RANK * (BACKGROUND + enrolment)
    weights = (COHORT + MODELS) * BACKGROUND + MODELS * (BACKGROUND + enrolment)
    scores = (COHORT + 2 * MODELS) * (TESTS + BACKGROUND)
    return (kernels + projection + weights + scores) / rate


def sre12_size(_runs):
    speakers = {
        "train": [10_000 + n % COHORT for n in range(BACKGROUND)],
        "enroll": [n % MODELS for n in range(MODELS * SESSIONS)],
        "test": [n % 1000 for n in range(TESTS)],
    }
    sets = {}
    for name, numbers in speakers.items():
        utt2spk = dict(sorted((f"{speaker:05}-{name}{n}", f"{speaker:05}") for n, speaker in enumerate(numbers)))
        sets[name] = DataDir({"utt2spk": utt2spk, "feats.scp": dict.fromkeys(utt2spk, "unused")})
    write_task(sets, "svm")
    once("steps/select_sets.sh data exp")
    _write_supervectors(sets)
    total = 0
    for stage in range(5, 9):
        seconds, megabytes = once(STAGES[stage])
        total += seconds
        print(f"Stage {stage} at SRE12's size: {seconds:.0f} s, {megabytes / 1000:.1f} GB")
    products = _unavoidable_seconds()
    print(f"In all {total:.0f} s: {total / products:.1f} x the {products:.0f} s of unavoidable products")
    print(Path("exp/results/results.txt").read_text())
