"""Our tools beside Kaldi's on the same input, with their outputs checked to agree."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from measure import side_by_side

from sv.io.kaldi.gmm_file import read_gmm, write_gmm
from sv.io.kaldi.models import read_anchors
from sv.io.kaldi.stats_file import read_stats
from sv.io.kaldi.tables import read_arrays, read_vectors
from sv.io.lists.score_matrix import all_pairs
from sv.io.lists.scores import write_scores
from sv.io.lists.trials import Trials, write_trials
from sv.io.text import write_lines
from sv.models.gmm import DiagGmm

MFCC = "--sample-frequency=8000 --frame-length=30 --frame-shift=12.5 --num-mel-bins=24 --num-ceps=16 --use-energy=false"


def shell(command):
    return subprocess.run(["bash", "-ec", command], capture_output=True, text=True, check=True).stdout


def row(job, ours, peer, runs):
    ours, peer = side_by_side(ours, peer, runs)
    print(
        f"{job}: ours {ours.seconds:.2f} s and {ours.megabytes:.0f} MB, peer {peer.seconds:.2f} s; "
        f"{peer.seconds / ours.seconds:.2f} x its speed"
    )


def stacked(rspecifier):
    return np.concatenate([array for _, array in read_arrays(rspecifier)])


def front_end(runs):
    files = "scp:long_wav.scp ark:"
    row(
        "MFCC",
        *(
            f"{tool} {MFCC} --dither=0 {files}{out}"
            for tool, out in (("compute_mfcc.py", "ours"), ("compute-mfcc-feats", "peer"))
        ),
        runs,
    )
    errors = np.abs(stacked("ark:ours") - stacked("ark:peer"))
    print(
        f"  {len(errors)} frames; {(errors > 1e-2).mean():.4%} of values are over 0.01 off, at most {errors.max():.3f}"
    )
    assert np.quantile(errors, 0.999) < 1e-2
    row("Stage 1", f"extract_features.py {MFCC} {files}ours ark:vad", f"compute-mfcc-feats {MFCC} {files}peer", runs)
    assert len(stacked("ark:ours")) == len(stacked("ark:vad")) == len(stacked("ark:peer"))


def ubm_statistics(runs):
    shell(
        f"""compute_mfcc.py {MFCC} scp:train/wav.scp ark:- | postprocess_feats.py ark:- ark:feats48
        train_ubm.py --num-gauss=1024 --num-iters=1 ark:feats48 ubm1024"""
    )
    row(
        "UBM statistics",
        "acc_ubm_stats.py ubm1024 ark:feats48 ours",
        "gmm-global-acc-stats ubm1024 ark:feats48 peer",
        min(runs, 3),
    )
    ours, peer = read_stats("ours"), read_stats("peer")
    np.testing.assert_allclose(ours.occupancies, peer.occupancies, rtol=5e-3)
    np.testing.assert_allclose(ours.squares, peer.squares, rtol=1e-2)


def anchor_vectors(runs):
    shell(
        """compute_mfcc.py --sample-frequency=8000 --frame-length=32 --frame-shift=12.5 scp:train/wav.scp ark:feats13
        train_ubm.py --num-gauss=64 --num-iters=1 ark:feats13 ubm64
        adapt_gmms.py --spk2utt='head -88 train/spk2utt |' ubm64 ark:feats13 ark:anchors"""
    )
    ubm = read_gmm("ubm64")
    for number, means in enumerate(read_anchors("ark:anchors", ubm)):
        write_gmm(f"anchor{number}", DiagGmm(ubm.weights, means, ubm.variances))
    peer = "for n in {0..87}; do gmm-global-get-frame-likes anchor$n ark:feats13 ark:likes$n; done"
    row("Anchor vectors", "compute_anchor_vectors.py ubm64 ark:anchors ark:feats13 ark:ours", peer, min(runs, 3))
    shell("gmm-global-get-frame-likes ubm64 ark:feats13 ark:likes")
    averages = np.array(
        [[likes.mean(dtype=float) for _, likes in read_arrays(f"ark:likes{n}")] for n in ["", *range(88)]]
    )
    np.testing.assert_allclose(read_vectors("ark:ours")[1], (averages[1:] - averages[0]).T, atol=1e-3)


def _ivectors(size, rank, utterances, iterations):
    """Both sides start from features and one UBM. Kaldi's posteriors are pruned as in its recipes."""
    shell(
        f"""head -{utterances} train/wav.scp | compute_mfcc.py {MFCC} --num-ceps=20 scp:- ark:- |
          postprocess_feats.py ark:- ark:feats60
        train_ubm.py --num-gauss={size} --num-iters=0 ark:feats60 ubm"""
    )
    align, files = "gmm-global-get-post --n=20 --min-post=0.025 ubm ark:feats60 ark:post", "ark:feats60 ark,s,cs:post"
    row(
        f"I-vector training, {size} x {rank}",
        f"train_ivector_extractor.py --ivector-dim={rank} --num-iters={iterations} ubm ark:feats60 ours.ie",
        f"""{align}; ivector-extractor-init --ivector-dim={rank} --use-weights=false 'gmm-global-to-fgmm ubm - |' ie
        for _ in $(seq {iterations}); do
          ivector-extractor-acc-stats --num-threads=1 ie {files} sums
          ivector-extractor-est --num-threads=1 ie sums ie
        done""",
        runs=1,
    )
    ours = "extract_ivectors.py ours.ie {} ark:feats60 ark:ours"
    row(
        f"I-vector extraction, {size} x {rank}",
        ours.format("ubm"),
        f"{align}; ivector-extract ours.ie {files} ark:peer",
        runs=1,
    )
    shell(ours.format("ark:post"))
    error = np.abs(stacked("ark:ours") - stacked("ark:peer")).max()
    print(f"  With Kaldi's posteriors, the i-vectors differ by at most {error:.1e}")
    assert error < 1e-3


def small_ivectors(_runs):
    _ivectors(128, 200, 1150, 2)


def large_ivectors(_runs):
    _ivectors(1024, 400, 300, 1)


def metrics(runs):
    random = np.random.default_rng(0)
    pairs = all_pairs([f"spk{n:05}" for n in range(1000)], [f"spk{n % 1000:05}-utt{n:06}" for n in range(10_000)])
    is_target = pairs.model_index == pairs.test_index % 1000
    scores, order = (random.normal(size=len(pairs)) + 3 * is_target).astype("f"), random.permutation(len(pairs))
    write_trials("trials", Trials(pairs.models, pairs.tests, pairs.model_index, pairs.test_index, is_target))
    write_scores(
        "scores", Trials(pairs.models, pairs.tests, pairs.model_index[order], pairs.test_index[order]), scores[order]
    )
    write_lines(
        "joined",
        (f"{s:.9g} {'target' if t else 'nontarget'}" for s, t in zip(scores.tolist(), is_target.tolist(), strict=True)),
    )
    row("Metrics", "compute_metrics.py trials scores > ours", "compute-eer joined > peer", min(runs, 3))
    ours = dict(line.split() for line in Path("ours").read_text().splitlines())
    assert abs(float(ours["eer"]) - float(Path("peer").read_text())) < 0.1


def start_up(runs):
    write_lines("tiny", ["a [ 1 2 ]"])
    for job, command in ("--help", "train_svms.py --help"), ("Tiny copy", "copy_feats.py ark:tiny ark:ours"):
        row(job, command, f"'{sys.executable}' -c 'import numpy'", 3 * runs)
    assert stacked("ark:ours").tolist() == [1, 2]
