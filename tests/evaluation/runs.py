"""A small work directory of synthetic scores, as stage 7 leaves it."""

import csv

import numpy as np

from sv.system.description import Description, StreamDescription
from sv.system.files import describe_run
from tests.helpers import ROOT

MARKUP = "<b>$\\x$&amp;"
SEPARATIONS = {"svm": 2.0, "anti": 3.5, "svm_compound": 0.5, "anti_compound": 3.5}


def put(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))


def read_tsv(path):
    with path.open() as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def stream(name, extractor="supervector", backend="svm", **options):
    return StreamDescription(name, extractor, backend, dict.fromkeys(["ubm", "extractor", "backend"], name), options)


def describe(exp, *streams):
    describe_run(exp, Description(list(streams), ["all"], 8000, {}))


def make_run(work):
    """Ten models and twelve speakers of six tests each. Model s9 and test s0-0 were skipped."""
    data, exp = work / "data", work / "exp"
    (work / "steps").symlink_to(ROOT / "steps")
    tests = {f"s{speaker}-{i}": f"s{speaker}" for speaker in range(12) for i in range(6)}
    trials = [(f"s{model}", test) for model in range(10) for test in tests]
    put(data / "test2enroll", ["test enroll", "blind enroll"])
    put(data / "label", [f"synthetic {MARKUP}"])
    put(data / "notes", [f"note {MARKUP}"])
    put(data / "train/skipped", [f"utt{MARKUP} no speech"])
    put(data / "enroll/utt2spk", [f"s{speaker}-{part} s{speaker}" for speaker in range(10) for part in "ab"])
    put(data / "enroll/skipped", ["s8-a silent", "s9-a silent", "s9-b silent"])
    put(exp / "settings", [f"corpus /a {MARKUP}", "noise"])
    put(exp / "conf/mfcc.conf", [f"--num-ceps=20 # </pre>{MARKUP}"])
    put(exp / "scores/calibrated", ["anti_compound"])
    describe(exp, stream("svm", **{"extra-scores": "true"}))
    labels = ["target" if tests[test] == model else "nontarget" + " none" * (model == "s1") for model, test in trials]
    put(data / "test/trials", [f"{model} {test} {label}" for (model, test), label in zip(trials, labels, strict=True)])
    put(data / "blind/trials", map(" ".join, trials))
    noise = np.random.default_rng(0).normal(size=len(trials))
    for name in "test", "blind":
        put(data / name / "utt2spk", map(" ".join, tests.items()))
        put(data / name / "skipped", ["s0-0 too short"])
        for system, separation in SEPARATIONS.items():
            lines = [
                f"{model} {test} {score + separation * (tests[test] == model)}"
                for (model, test), score in zip(trials, noise, strict=True)
                if model != "s9" and test != "s0-0"
            ]
            put(exp / "scores" / name / system, lines)
    return data, exp
