"""The tools from features to scores: in pipes, with Kaldi's programs, and on inputs that do not match."""

import tracemalloc

import numpy as np
import pytest

from sv.io.kaldi.features import FeatureReader, FeatureSettings
from sv.io.kaldi.gmm_file import read_gmm, write_gmm
from sv.io.kaldi.objects import write_matrix
from sv.io.kaldi.stats_file import read_stats
from sv.io.kaldi.tables import open_writer, read_arrays
from sv.io.lists.score_matrix import all_pairs, score_trials
from sv.io.text import write_lines, write_table
from sv.models.gmm import Accumulator, DiagGmm
from tests.helpers import attempt, refusal, run
from tests.models import naive
from tests.recipes.small import scores_of

UBM = naive.random_gmm(0)
UTT2SPK = {f"s{speaker}-{take}": f"s{speaker}" for speaker in range(12) for take in range(4)}


def frames_of(utt):
    speaker, take = map(int, utt[1:].split("-"))
    return naive.draw(UBM, 200 + 50 * take, [speaker, take]) + np.random.default_rng(speaker).normal(0, 0.4, 5).astype(
        "f4"
    )


@pytest.fixture(autouse=True)
def files(here):
    write_gmm("ubm", UBM)
    write_table("utt2spk", UTT2SPK)
    write_lines("spk2utt", ["s0 s0-0 s0-1", "s1 s1-0 s1-1"])
    write_lines("trials", ["s1 s0-3 nontarget", "s0 s0-3 target", "s1 s1-2 target"])
    with open_writer("ark,scp:feats.ark,feats.scp") as write:
        for utt in UTT2SPK:
            write(utt, frames_of(utt))


def test_a_ubm_trained_from_a_pipe_equals_one_trained_in_jobs():
    run(
        """set -e; cat feats.ark | train_ubm.py --num-gauss=4 --num-iters=1 ark:- piped
        train_ubm.py --num-gauss=4 --num-iters=0 ark:feats.ark first
        for job in 1 2; do acc_ubm_stats.py --job=$job/2 first scp:feats.scp $job.acc; done
        update_ubm.py second 1.acc 2.acc"""
    )
    np.testing.assert_allclose(read_gmm("piped").means, read_gmm("second").means, atol=1e-4)


def test_the_gmm_baseline_scores_pooled_map_models_in_trial_order():
    run("adapt_gmms.py --spk2utt=spk2utt ubm scp:feats.scp ark:- | score_gmms.py ubm ark:- ark:feats.ark trials scores")
    enrolment, test = np.vstack([frames_of("s1-0"), frames_of("s1-1")]), frames_of("s0-3")
    weights = naive.posteriors(UBM, enrolment)
    model = type(UBM)(
        UBM.weights, (weights.T @ enrolment + 16 * UBM.means) / (weights.sum(0) + 16)[:, None], UBM.variances
    )
    scores = scores_of("scores")
    assert list(scores) == ["s1 s0-3", "s0 s0-3", "s1 s1-2"]
    assert scores["s1 s0-3"] == pytest.approx(
        (naive.log_likelihood(model, test) - naive.log_likelihood(UBM, test)).mean(), abs=1e-4
    )


def test_trials_are_scored_alike_across_blocks(monkeypatch):
    monkeypatch.setattr("sv.io.lists.score_matrix._BLOCK_PAIRS", 1)
    random = np.random.default_rng(0)
    trials = all_pairs(list("abcde"), list(map(str, range(300)))).select(random.random(1500) < 0.3)
    models, tests = random.normal(size=(len(trials.models), 3)), random.normal(size=(len(trials.tests), 3))
    expected = (models[trials.model_index] * tests[trials.test_index]).sum(axis=1)
    assert score_trials(trials, models, tests, lambda x, y: x @ y.T) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (": > empty; train_ubm.py scp:empty out", "found no frames"),
        ("head -1 feats.scp | train_ubm.py --num-gauss=64 scp:- out", "found 200 frames, but 64 Gaussians need"),
        ("head -c 9000 feats.ark | acc_ubm_stats.py ubm ark:- out", "truncated"),
        (
            "postprocess_feats.py ark:feats.ark ark:deltas; acc_ubm_stats.py ubm ark:deltas out",
            "ubm has dimension 5, but",
        ),
        ("acc_ubm_stats.py ubm ark:feats.ark - | head -c 300 | update_ubm.py out -", "truncated"),
        ("update_ubm.py out ubm", "not binary statistics"),
        ("adapt_gmms.py ubm ark:feats.ark ark:m; score_gmms.py ubm ark:m ark:feats.ark trials out", "no entry for s1"),
        ("compute_supervectors.py --job=1/2 ubm ark:feats.ark ark:out", "--job needs an scp"),
        ("printf 'a x 1\\nb x 2\\na y 3\\n' | compound_llr.py - out", "1 of 4 are missing: b y"),
        ("echo 'a x 1' | normalize_scores.py - out", "needs --z-scores and --t-scores"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(here, command, message):
    assert message in refusal(command)
    assert not (here / "out").exists()


def test_models_from_another_ubm_or_other_features_are_refused(here):
    write_gmm("other", naive.random_gmm(1))
    (here / "plain.conf").write_text("--rasta=false\n--delta-order=0\n")
    (here / "rasta.conf").write_text("--delta-order=0\n")
    run(
        """set -e; for ubm in ubm other; do compute_supervectors.py $ubm scp:feats.scp ark:$ubm.ark; done
        train_nap.py --rank=2 ark:ubm.ark utt2spk nap
        train_ubm.py --postprocess=plain.conf --num-gauss=2 ark:feats.ark plain"""
    )
    assert "nap was made with ubm=" in refusal("apply_nap.py nap ark:other.ark ark:out")
    assert "but ark:other.ark with ubm=" in refusal("train_svms.py ark:ubm.ark utt2spk ark:other.ark utt2spk ark:out")
    assert "postprocess=means+vars but" in refusal("acc_ubm_stats.py --postprocess=rasta.conf plain ark:feats.ark out")
    write_matrix("lda", np.ones((2, 40)))
    assert "not a NAP matrix" in refusal("apply_nap.py lda ark:ubm.ark ark:out")


def test_compound_llr_needs_only_the_models_of_a_tests_gender():
    write_lines("genders", ["a F", "b f", "c f", "d m"])
    write_lines("llrs", ["c x -1", "d y 7", "a x 2", "b x 0"])
    run("compound_llr.py --spk2gender=genders llrs out")
    assert scores_of("out") == pytest.approx({"c x": -1.9545, "d y": 7, "a x": 2.1720, "b x": -0.8917}, abs=1e-4)


def test_fusion_joins_its_lists_by_id():
    write_lines("a", ["s1 s0-3 0", "s0 s0-3 2", "s1 s1-2 1"])
    write_lines("b", ["s1 s1-2 5", "s1 s0-3 1", "s0 s0-3 3"])
    run("train_calibration.py trials one a b && apply_calibration.py one first a b")
    run("train_calibration.py trials two 'sort a |' 'sort b |' && apply_calibration.py two second 'sort a |' b")
    first = scores_of("first")
    assert first == pytest.approx(scores_of("second")) and min(first, key=first.get) == "s1 s0-3"
    assert "trained on 2 systems, not 1" in refusal("apply_calibration.py one out a")


@pytest.mark.kaldi
def test_statistics_pass_to_and_from_kaldi():
    run(
        """set -e; acc_ubm_stats.py ubm scp:feats.scp ours.acc; gmm-global-acc-stats ubm scp:feats.scp theirs.acc
        update_ubm.py ours theirs.acc; gmm-global-sum-accs - ours.acc | gmm-global-est ubm - theirs"""
    )
    np.testing.assert_allclose(read_stats("ours.acc").squares, read_stats("theirs.acc").squares, rtol=1e-3)
    np.testing.assert_allclose(read_gmm("ours").variances, read_gmm("theirs").variances, rtol=1e-3)


@pytest.mark.kaldi
def test_kaldi_applies_our_whitening_as_we_do():
    run(
        """set -e; adapt_gmms.py --spk2utt=spk2utt ubm scp:feats.scp ark:anchors
        compute_anchor_vectors.py ubm ark:anchors scp:feats.scp ark:plain
        train_whitening.py --anchors=spk2utt ark:plain utt2spk matrix; transform-vec matrix ark:plain ark:theirs
        compute_anchor_vectors.py --transform=matrix ubm ark:anchors scp:feats.scp ark:ours"""
    )
    ours, theirs = (np.array([vector for _, vector in read_arrays(f"ark:{name}")]) for name in ("ours", "theirs"))
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_compound_llr_names_listed_models_that_have_no_scores():
    write_lines("genders", ["a f", "b f", "c f", "d m"])
    write_lines("llrs", ["a x 2", "b x 0"])
    assert "do not compete: c\n" in attempt("compound_llr.py --spk2gender=genders llrs out").stderr


def test_a_vector_without_a_direction_is_named():
    write_lines("vectors", ["a [ 1 2 3 ]", "flat [ 2 2 2 ]"])
    write_lines("pair", ["a flat"])
    assert "flat has no direction" in refusal("score_anchors.py --metric=correlation ark:vectors ark:vectors pair out")


@pytest.mark.kaldi
def test_a_tool_that_fails_on_its_first_entry_fails_the_kaldi_program_after_it():
    write_lines("nan", ["a [", "1 nan ]"])
    assert attempt("set +o pipefail; copy_feats.py ark:nan ark:- | feat-to-len ark:- ark,t:-").returncode


def test_ten_times_the_utterances_are_accumulated_in_the_same_memory():
    frames, peaks = np.random.default_rng(0).normal(size=(5000, UBM.dim)).astype("f"), []
    for count in 1, 10, 100:  # The first run does the imports.
        with open_writer("ark,scp:many.ark,many.scp") as write:
            for number in range(count):
                write(f"u{number}", frames)
        accumulator = Accumulator(UBM)
        tracemalloc.start()
        for _, read in FeatureReader("scp:many.scp", FeatureSettings()).utterances():
            accumulator.add(read)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert accumulator.frames == 500_000 and peaks[2] < 1.2 * peaks[1]


def test_fully_adapted_anchors_give_their_likelihood_ratios_and_a_matrix_that_is_no_mixture_is_refused():
    run("adapt_gmms.py --map=full --spk2utt=spk2utt ubm scp:feats.scp ark:anchors")
    run("compute_anchor_vectors.py ubm ark:anchors scp:feats.scp ark:vectors")
    frames, anchors = frames_of("s1-3"), dict(read_arrays("ark:anchors"))
    likelihoods = [naive.log_likelihood(DiagGmm.from_matrix(anchors[key]), frames).mean() for key in ("s0", "s1")]
    expected = likelihoods - naive.log_likelihood(UBM, frames).mean()
    assert dict(read_arrays("ark:vectors"))["s1-3"] == pytest.approx(expected, abs=1e-4)
    assert "means of dimension 11" in refusal("score_gmms.py ubm ark:anchors scp:feats.scp trials scores")
    with open_writer("ark:negative") as write:
        write("s0", -anchors["s0"])
    assert "s0 is no mixture" in refusal("compute_anchor_vectors.py ubm ark:negative scp:feats.scp ark:vectors")
