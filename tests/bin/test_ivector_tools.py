"""The i-vector and PLDA tools against Kaldi's programs, with each side reading the other's models."""

import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sv.errors import InputError
from sv.io.kaldi.ivector_file import read_extractor
from sv.io.kaldi.objects import read_matrix
from sv.io.kaldi.plda_file import read_plda
from sv.io.kaldi.tables import open_writer, read_vectors
from sv.io.text import write_lines, write_table
from tests.helpers import ROOT, refusal, run

pytestmark = [pytest.mark.kaldi, pytest.mark.slow]
UTTS = {f"s{speaker:02}-{n}": f"s{speaker:02}" for speaker in range(20) for n in range(1 + speaker % 5)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Features, and Kaldi's UBM, posteriors, extractor, i-vectors, LDA and PLDA for them."""
    folder, random = tmp_path_factory.mktemp("ivectors"), np.random.default_rng(0)
    (folder / "data").mkdir()
    sounds, mixing = random.normal(0, 3, (4, 5)), np.eye(5) + random.normal(0, 0.2, (5, 5))
    voices = {speaker: random.normal(0, 0.5, (4, 5)) for speaker in UTTS.values()}
    with open_writer(f"ark,scp:{folder}/feats,{folder}/data/feats.scp") as write:
        for utt, speaker in UTTS.items():
            means = sounds + voices[speaker] + random.normal(0, 0.3, (4, 5))
            write(utt, (means[random.integers(4, size=80)] + random.normal(size=(80, 5)) @ mixing).astype("f"))
    write_table(folder / "utt2spk", UTTS)
    write_lines(folder / "trials", (f"{speaker} {utt}" for speaker in reversed(voices) for utt in list(UTTS)[::7]))
    run(
        """set -e; utt2spk_to_spk2utt.py utt2spk > spk2utt
        gmm-global-init-from-feats --num-gauss=4 --num-iters=5 ark:feats dubm; gmm-global-to-fgmm dubm ubm
        gmm-global-get-post --min-post=0.025 dubm ark:feats ark:post
        ivector-extractor-init --ivector-dim=8 --use-weights=false ubm ie
        for _ in 1 2; do ivector-extractor-acc-stats ie ark:feats ark:post acc; ivector-extractor-est ie acc ie; done
        ivector-extract ie ark:feats ark:post ark:raw; ivector-compute-lda --dim=6 ark:raw ark:utt2spk lda
        ivector-transform lda ark:raw ark:- | ivector-normalize-length ark:- ark:iv
        ivector-compute-plda ark:spk2utt ark:iv plda; ivector-mean ark:spk2utt ark:iv ark:means ark,t:counts""",
        cwd=folder,
    )
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def assert_same_vectors(ours, theirs):
    """Our products are in float32, and values are of the order of 1."""
    (our_keys, our_values), (their_keys, their_values) = read_vectors(ours), read_vectors(theirs)
    assert our_keys == their_keys
    assert_allclose(our_values, their_values, atol=2e-4)


def kaldi_scores(plda, options=""):
    printed = run(f"ivector-plda-scoring {options} --num-utts=ark:counts {plda} ark:means ark:iv trials -")
    return np.loadtxt(printed.splitlines(), usecols=2)


def assert_same_scores(ours, theirs):
    assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)  # Kaldi prints six digits.


@pytest.mark.parametrize("text", [False, True])
def test_kaldis_extractor_and_posteriors_give_its_ivectors(text):
    model = "ivector-extractor-copy --binary=false ie - |" if text else "ie"
    run(
        "extract_ivectors.py", model, "ark:copy-post ark:post ark,t:- |" if text else "ark:post", "ark:feats", "ark:out"
    )
    assert_same_vectors("ark:out", "ark:raw")


def test_kaldi_reads_our_extractor_which_is_the_same_from_one_process_or_several_jobs():
    os.symlink(ROOT / "steps", "steps")
    run(
        """set -e; train_ivector_extractor.py --ivector-dim=8 --num-iters=2 dubm ark:feats our.ie
        mkdir exp; cp dubm exp/final.dubm
        printf -- '--%s\\n' rasta=false delta-order=0 norm-{means,vars}=false > exp/postprocess.conf
        steps/train_ivector_extractor.sh --nj 2 --ivector-dim 8 --num-iters 2 data exp exp
        extract_ivectors.py our.ie dubm ark:feats ark:ours
        gmm-global-get-post dubm ark:feats ark:- | ivector-extract exp/final.ie ark:feats ark:- ark:theirs"""
    )
    # Besides rounding, we drop posteriors under 1e-5, of 80 frames that may lie several deviations away.
    assert_allclose(read_vectors("ark:ours")[1], read_vectors("ark:theirs")[1], atol=1e-3)


def test_lda_is_kaldis_but_for_the_sign_of_each_row():
    run("train_lda.py", "--dim=6", "ark:raw", "utt2spk", "our.lda")
    assert_allclose(np.abs(read_matrix("our.lda")), np.abs(read_matrix("lda")), atol=1e-3)  # Kaldi's is in floats.


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("--num-utts=ark:counts plda ark:means ark:iv", ""),
        ("--lda=lda --utt2spk=utt2spk 'ivector-copy-plda --binary=false plda - |' ark:raw ark:raw", ""),
        ("--normalize-length=false --utt2spk=utt2spk plda ark:iv ark:iv", "--normalize-length=false"),
    ],
)
def test_kaldis_plda_gives_its_scores(ours, theirs):
    printed = run(f"score_plda.py {ours} trials -")
    assert_same_scores(np.loadtxt(printed.splitlines(), usecols=2), kaldi_scores("plda", theirs))


def test_kaldi_scores_with_our_plda_as_with_its_own_before_and_after_adaptation():
    run("train_plda.py --lda=lda ark:raw utt2spk our.plda")
    assert_same_scores(kaldi_scores("our.plda"), kaldi_scores("plda"))
    with open_writer("ark:foreign") as write:
        for utt, vector in zip(*read_vectors("ark:iv"), strict=True):
            write(utt, vector * np.linspace(0.5, 2, 6, dtype="f") + 0.3)
    run("adapt_plda.py plda ark:foreign our.adapted; ivector-adapt-plda plda ark:foreign adapted")
    assert_same_scores(kaldi_scores("our.adapted"), kaldi_scores("adapted"))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("extract_ivectors.py 'ivector-extractor-init --use-weights=true ubm - |' dubm ark:feats ark:no", "supported"),
        ("extract_ivectors.py ie ubm ark:feats ark:no", "full-covariance"),
        ("extract_ivectors.py ie ark:post 'ark:subsample-feats --n=2 ark:feats ark:- |' ark:no", "80 frames, but"),
        ("extract_ivectors.py ie ark:/dev/null ark:feats ark:no", "no posteriors for s00-0"),
        ("score_plda.py plda ark:means ark:raw trials no", "has dimension 8, but 6 is needed"),
        ("train_plda.py ark:iv utt2spk ie", "will not overwrite ie"),
    ],
)
def test_what_does_not_fit_is_refused(command, message):
    assert message in refusal(command.replace(" - |", " - 2> /dev/null |"))
    assert not Path("no").exists()


@pytest.mark.parametrize(("name", "read"), [("ie", read_extractor), ("plda", read_plda)])
def test_a_model_that_is_cut_short_is_refused(name, read):
    whole = Path(name).read_bytes()
    for length in range(0, len(whole) - 2, 13):
        Path("cut").write_bytes(whole[:length])
        with pytest.raises(InputError):
            read("cut")
