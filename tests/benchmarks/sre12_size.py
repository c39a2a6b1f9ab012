#!/usr/bin/env python3
"""Time stages 5 to 8 at the size of the female half of SRE12's core task, on synthetic supervectors.

The sizes are those that egs/sre12 has with the I4U lists. Only the number of trials is assumed, and it matters little,
as the compound LLR takes every model on every test. The full size needs 24 GB of space under $TMPDIR.

Usage: sre12_size.py [options]
 e.g.: tests/benchmarks/sre12_size.py --scale=0.1
"""

import os
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from measure import once
from scale import SELECT_SETS, all_trials, write_task

from sv import cli
from sv.io.kaldi.gmm_file import write_gmm
from sv.io.kaldi.tables import open_writer
from sv.io.lists.datadir import DataDir
from sv.io.text import read_table
from sv.models.gmm import DiagGmm
from sv.recipe.folds import write_folds
from sv.settings import Settings, setting

ROOT = Path(__file__).resolve().parents[2]
DIM, RANK, TRIALS_PER_TEST = 49_152, 60, 20
# Sides and speakers. SRE04 is the background and the Z-norm set, SRE05 the T-norm cohort, and NAP takes the later
# corpora with SRE04: 21,578 sides.
SIZES = {
    "sre04": (2762, 188),
    "sre05": (5751, 243),
    "later": (18_816, 1400),
    "enroll": (24_000, 1155),
    "test": (43_378, 1500),
}
ROLES = {"sre04": "ubm anchors background nap znorm", "sre05": "tnorm", "later": "nap"}
STEPS = {
    "5 NAP": f"train_nap.sh --rank {RANK} exp/sets/nap exp/supervectors/train.scp exp/nap",
    "6 cohort": "train_backend.sh exp svm exp/svm",
    "6 enrolment": "enroll.sh exp svm exp/sets exp/supervectors exp/svm",
    "7 folds": "calibrate.sh exp exp/calibration",
    "7 scoring": "score_sets.sh data exp",
    "8 report": "report.sh data exp",
    "8 export": "export_system.sh data exp",
}
_VOICE_AXES, _SESSION_AXES = 300, 300


@dataclass(frozen=True)
class Options(Settings):
    scale: float = setting(1.0, "Share of the real numbers of sides and speakers", minimum=0.03, maximum=1)
    nj: int = setting(1, "The steps' --nj. Jobs run one at a time, and their times are added", minimum=1)


def speakers_of(corpus, scale, random):
    """Each side's speaker. As in the real lists, a few speakers have several times the usual number of sides."""
    sides, speakers = (round(scale * size) for size in SIZES[corpus])
    shares = random.lognormal(0, 0.7, speakers)
    counts = 1 + random.multinomial(sides - speakers, shares / shares.sum())
    first = {"sre04": 10_000, "sre05": 20_000}.get(corpus, 0)  # The others have their speakers in common.
    return {f"{s:05}-{corpus}{n:05}": f"{s:05}" for n, s in enumerate(first + np.repeat(range(speakers), counts))}


def write_lists(scale):
    random = np.random.default_rng(0)
    corpora = {corpus: speakers_of(corpus, scale, random) for corpus in SIZES}
    roles = {utt: words for corpus, words in ROLES.items() for utt in corpora[corpus]}
    train = {utt: speaker for corpus in ROLES for utt, speaker in corpora[corpus].items()}
    sets = {
        name: DataDir({"utt2spk": dict(sorted(utt2spk.items())), "feats.scp": dict.fromkeys(utt2spk, "unused")})
        for name, utt2spk in {"train": train, "enroll": corpora["enroll"], "test": corpora["test"]}.items()
    }
    sets["train"].tables["utt2roles"] = roles
    trials = all_trials(sets)
    is_tried = random.random(len(trials), "f") < TRIALS_PER_TEST / len(trials.models)
    write_task(sets, "svm", trials.select(trials.is_target | is_tried))
    Path("exp/ubm").mkdir()  # A system is opened with its UBM, though these stages score no frame on it.
    write_gmm("exp/ubm/final.dubm", DiagGmm(np.full(1024, 1 / 1024), np.zeros((1024, 48)), np.ones((1024, 48))))
    once(SELECT_SETS)
    write_folds(Path("exp"), 4)
    return sets


def write_supervectors(sets):
    """Speakers and sessions vary along some axes, under noise in all directions.

    The sessions' variances fall off slowly, as those of real supervectors do. No gap shows NAP where to stop, which
    is the hard case for its solver.
    """
    random = np.random.default_rng(0)
    variances = np.r_[0.5 * np.arange(1, _VOICE_AXES + 1) ** -0.5, 6 * np.arange(1, _SESSION_AXES + 1) ** -0.8]
    axes = random.standard_normal((len(variances), DIM), "f") * np.sqrt(variances, dtype="f")[:, None]
    Path("exp/supervectors").mkdir(parents=True)
    for name, data in sets.items():
        with open_writer(f"ark,scp:exp/supervectors/{name}.ark,exp/supervectors/{name}.scp") as write:
            for utts in np.array_split(list(data.utt2spk), 1 + len(data.utt2spk) // 500):
                voices = [np.random.default_rng(int(data.utt2spk[u])).standard_normal(_VOICE_AXES, "f") for u in utts]
                factors = random.standard_normal((len(utts), len(axes)), "f")
                factors[:, :_VOICE_AXES] += voices
                vectors = factors @ axes + 30 * (random.random((len(utts), DIM), "f") - 0.5)
                for utt, vector in zip(utts, vectors, strict=True):
                    write(utt, vector)


def products_per_second():
    """Between supervectors, in one large float32 matrix product."""
    left, right = np.ones((2, 2000, DIM), "f")
    start = time.process_time()
    left @ right.T
    return len(left) * len(right) / (time.process_time() - start)


def count_products(held_out, enrolment, tests):
    """The products between supervectors that one fit, enrolment and scoring need. Symmetric ones count half.

    NAP counts only as two products for each recording and direction: what it takes to check a subspace, not to find it.
    """
    nap, background, cohort = (
        [speaker for speaker in read_table(f"exp/sets/{role}/utt2spk").values() if speaker not in held_out]
        for role in ("nap", "background", "tnorm")
    )
    models, cohort_models, rows = len(set(enrolment.values())), len(set(cohort)), len(background) + len(enrolment)
    return {
        "NAP": 2 * RANK * (len(nap) + rows + len(cohort)),
        "kernels": rows**2 / 2 + len(cohort) * len(background),
        "weights": (cohort_models + models) * len(background) + models * rows,
        "scores": (cohort_models + 2 * models) * (tests + len(background)),
    }


def unavoidable_products():
    counts = [count_products((), read_table("exp/sets/enroll/utt2spk"), len(read_table("exp/sets/test/utt2spk")))]
    for fold in Path("exp/calibration").glob("fold*"):
        held_out, tests = set((fold / "held_out").read_text().split()), (fold / "trials").read_text().split()[1::3]
        counts.append(count_products(held_out, read_table(fold / "utt2spk"), len(set(tests))))
    return counts[0] | {"folds": sum(sum(fold.values()) for fold in counts[1:])}


def main(*, options: Options) -> None:
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in "steps", "utils", "conf":
            Path(name).symlink_to(ROOT / name)
        write_supervectors(write_lists(options.scale))
        total, rates = 0, []
        for name, step in STEPS.items():
            script, *arguments = step.split()
            jobs = "--nj", str(options.nj), "--cmd", "run.py --max-jobs-run 1"
            seconds, megabytes = once(f"steps/{script}", *jobs, *arguments)
            total += seconds
            rates.append(products_per_second())  # Between the steps, since the machine's speed drifts.
            print(f"Stage {name}: {seconds:.0f} s, {megabytes / 1000:.1f} GB")
        assert Path("exp/scores/test/anti_compound").exists()
        floor = {name: count / np.median(rates) for name, count in unavoidable_products().items()}
        print("Unavoidable products:", ", ".join(f"{name} {seconds:.0f} s" for name, seconds in floor.items()))
        print(f"Millions of products a second: {min(rates) / 1e6:.2f} to {max(rates) / 1e6:.2f}")
        print(f"In all {total:.0f} s: {total / sum(floor.values()):.2f} x their {sum(floor.values()):.0f} s")
        print(Path("exp/results/results.txt").read_text())


if __name__ == "__main__":
    cli.run(main)
