"""The small tools beside the Kaldi programs that do the same. The tests check that their outputs agree."""

import numpy as np
from peers import MFCC, row, shell

from sv.io.kaldi.tables import open_writer
from sv.io.text import write_lines

SPEAKERS, UTTERANCES, DIM, TRIALS = 10_000, 200_000, 256, 1_000_000
FBANK = "--sample-frequency=8000 --num-mel-bins=40 --dither=0 scp:train/wav.scp ark:out"
FEATURE_JOBS = {
    "Filterbanks": (f"compute_fbank.py {FBANK}", f"compute-fbank-feats {FBANK}"),
    "Copying features": ("copy_feats.py scp:long.scp ark:out", "copy-feats scp:long.scp ark:out"),
    "Compressing features": (
        "copy_feats.py --compress scp:long.scp ark:out",
        "copy-feats --compress scp:long.scp ark:out",
    ),
    "Reading compressed features": ("copy_feats.py ark:small ark:out", "copy-feats ark:small ark:out"),
    "Writing text": ("copy_feats.py scp:mfcc.scp ark,t:out", "copy-feats scp:mfcc.scp ark,t:out"),
    "Reading text": ("copy_feats.py ark:text ark:out", "copy-feats ark:text ark:out"),
    "Deltas and sliding means": (
        "postprocess_feats.py --rasta=false --norm-vars=false --cmn-window=300 --center scp:long.scp ark:out",
        "add-deltas scp:long.scp ark:- | apply-cmvn-sliding --cmn-window=300 --center ark:- ark:out",
    ),
}
VECTOR_JOBS = {
    "Copying vectors": ("copy_feats.py scp:vectors.scp ark:out", "copy-vector scp:vectors.scp ark:out"),
    "Copying an archive of vectors": ("copy_feats.py ark:vectors.ark ark:out", "copy-vector ark:vectors.ark ark:out"),
    "Speaker means": (
        "average_vectors.py scp:vectors.scp utt2spk ark:ours.means",
        "ivector-mean ark:spk2utt scp:vectors.scp ark:peer.means",
    ),
    "LDA": (
        "train_lda.py --dim=150 scp:vectors.scp utt2spk ours.mat",
        "ivector-compute-lda --dim=150 scp:vectors.scp ark:utt2spk peer.mat",
    ),
    "PLDA training": (
        "train_plda.py scp:vectors.scp utt2spk plda",
        "ivector-compute-plda ark:spk2utt scp:vectors.scp peer.plda",
    ),
    "PLDA scoring": (
        "score_plda.py plda ark:means scp:vectors.scp pairs ours.scores",
        "ivector-plda-scoring plda ark:means scp:vectors.scp pairs peer.scores",
    ),
    "Cosine scoring": (
        "score_cosine.py ark:means scp:vectors.scp pairs ours.scores",
        "ivector-compute-dot-products pairs 'ark:ivector-normalize-length ark:means ark:- |' "
        "'ark:ivector-normalize-length scp:vectors.scp ark:- |' peer.scores",
    ),
}


def feature_tools(runs):
    shell(
        f"""compute_mfcc.py {MFCC} scp:train/wav.scp ark,scp:mfcc.ark,mfcc.scp
        for copy in 1 2 3 4; do sed s/^/$copy-/ mfcc.scp; done | copy-feats scp:- ark,scp:long.ark,long.scp
        copy-feats --compress scp:long.scp ark:small; copy-feats scp:mfcc.scp ark,t:text"""
    )
    for job, commands in FEATURE_JOBS.items():
        row(job, *commands, min(runs, 3))


def vector_tools(runs):
    """Synthetic vectors, and a sparse list of trials."""
    random = np.random.default_rng(0)
    speakers = np.arange(UTTERANCES) * SPEAKERS // UTTERANCES
    vectors = random.standard_normal((SPEAKERS, DIM), "f")[speakers] + random.standard_normal((UTTERANCES, DIM), "f")
    utts = [f"s{speaker:04}-{n:06}" for n, speaker in enumerate(speakers)]
    with open_writer("ark,scp:vectors.ark,vectors.scp") as write:
        for utt, vector in zip(utts, vectors, strict=True):
            write(utt, vector)
    write_lines("utt2spk", (f"{utt} {utt[:5]}" for utt in utts))
    models, tests = np.divmod(np.unique(random.integers(SPEAKERS * UTTERANCES, size=TRIALS)), UTTERANCES)
    write_lines("pairs", (f"s{model:04} {utts[test]}" for model, test in zip(models, tests, strict=True)))
    shell("utt2spk_to_spk2utt.py utt2spk > spk2utt; ivector-mean ark:spk2utt scp:vectors.scp ark:means")
    for job, commands in VECTOR_JOBS.items():
        row(job, *commands, min(runs, 3))
