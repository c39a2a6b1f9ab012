from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom

from tests.helpers import refusal, run

LABELS = ["target"] * 4 + ["nontarget known"] * 4 + ["nontarget unknown"] * 2
SCORES = [8, 6, 3, 9, 5, 0, -1, -2, 1, -3]


def write(labels, scores):
    Path("trials").write_text("".join(f"m t{i} {label}\n" for i, label in enumerate(labels)))
    Path("scores").write_text("".join(reversed([f"m t{i} {score}\n" for i, score in enumerate(scores)])))


def metrics(*options):
    lines = run("compute_metrics.py", *options, "trials", "scores").splitlines()
    return {name: float(value) for name, value in map(str.split, lines)}


def test_worked_example(here):
    write(LABELS, SCORES)
    expected = {"eer": 10, "min_dcf": 0.25, "act_dcf": 16.75, "min_cprimary": 0.25, "act_cprimary": 6.5625}
    assert metrics().items() >= (expected | {"p_known": 0.5, "trials": 10, "targets": 4}).items()
    other = metrics("--p-target=0.1", "--c-miss=9", "--p-known=1")
    assert (other["min_dcf"], other["act_cprimary"]) == (0.1667, 12.75)


def test_missing_scores_need_a_flag_and_are_counted(here):
    write([*LABELS, "target"], SCORES)
    assert "no score for 1 of 11 trials: 'm t10'" in refusal("compute_metrics.py", "trials", "scores")
    assert metrics("--reject-missing").items() >= {"min_dcf": 0.4, "skipped_trials": 1}.items()


@pytest.mark.parametrize(("label", "message"), [("target", "no nontarget among"), ("", "no labels")])
def test_trials_that_cannot_be_evaluated_are_refused(here, label, message):
    write([label] * 10, SCORES)
    assert message in refusal("compute_metrics.py", "trials", "scores")


@pytest.mark.kaldi
def test_eer_is_just_under_kaldis(here):
    is_target = np.arange(40_000) % 4 == 0
    scores = np.random.default_rng(0).normal(2 * is_target)
    labels = np.where(is_target, "target", "nontarget")
    write(labels, scores)
    joined = "".join(f"{score} {label}\n" for score, label in zip(scores, labels, strict=True))
    assert -0.01 < float(run("compute-eer", "-", input=joined)) - metrics()["eer"] < 0.15


def table(*arguments):
    return {name: values for name, *values in map(str.split, run("compute_metrics.py", *arguments).splitlines())}


def test_several_lists_give_columns_with_paired_intervals(here):
    """Twelve speakers with two tests each. Both systems miss one speaker, and `worse` misses six more."""
    trials = [(model, speaker, take) for model in range(12) for speaker in range(12) for take in "ab"]
    Path("trials").write_text("".join(f"s{m} t{s}{t} {'non' * (m != s)}target\n" for m, s, t in trials))
    Path("utt2spk").write_text("".join(f"t{s}{t} s{s}\n" for m, s, t in trials if m == 0))
    for name, missed in ("good", 1), ("worse", 7):
        Path(name).write_text(
            "".join(f"s{m} t{s}{t} {0.5 if m != s else 9 - 18 * (s < missed)}\n" for m, s, t in trials)
        )
    found = table("--intervals", "--utt2spk=utt2spk", "--labels=a,b c,d", "trials", "good", "worse", "good")
    assert (found["system"], found["speakers"]) == (["a", "b_c", "d"], ["12"] * 3)
    assert found["min_dcf_difference"] == ["0.0000", "0.5000", "0.0000"]
    assert found["eer_difference_low"][2] == found["eer_difference_high"][2] == "0.0000"
    # The difference is the share of the drawn speakers who are among those six. 1,000 draws may be a step off.
    interval = [float(found[f"min_dcf_difference_{end}"][1]) for end in ("low", "high")]
    assert interval == pytest.approx(binom.ppf([0.025, 0.975], 12, 0.5) / 12, abs=1 / 12 + 1e-4)
    alone = table("--intervals", "trials", "worse")  # The target trials tell who is who.
    assert "system" not in alone and all(alone[name] == found[name][1:2] for name in ("eer", "cllr", "speakers"))

    Path("utt2spk").write_text(Path("utt2spk").read_text().replace("t3a s3", "t3a s4"))
    assert "contradict the labels of 2" in refusal("compute_metrics.py --intervals --utt2spk=utt2spk trials good")
    assert "a different name for each of the 2" in refusal("compute_metrics.py --labels=a trials good worse")
