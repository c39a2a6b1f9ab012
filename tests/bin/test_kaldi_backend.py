"""A back end as Kaldi's recipes publish it: mean.vec, transform.mat and plda, here made from synthetic vectors."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sv.io.kaldi.objects import read_matrix, write_matrix
from sv.io.kaldi.tables import open_writer, read_vectors
from sv.io.text import write_lines, write_table
from tests.helpers import refusal, run

pytestmark = pytest.mark.kaldi
UTTS = {f"s{speaker:02}-{n}": f"s{speaker:02}" for speaker in range(60) for n in range(4)}
BACKEND = "--mean=mean.vec --lda=transform.mat"


def projected(table, mean="mean.vec"):
    steps = f"{mean} {table} ark:- | transform-vec transform.mat ark:- ark:- | ivector-normalize-length ark:- ark:- |"
    return f"'ark:ivector-subtract-global-mean {steps}'"


def save(name, vectors):
    with open_writer(f"ark:{name}") as write:
        for utt, vector in zip(UTTS, vectors, strict=True):
            write(utt, vector.astype("f"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("backend"), np.random.default_rng(0)
    vectors = np.repeat(random.normal(size=(60, 30)), 4, axis=0) + random.normal(size=(240, 30))
    save(folder / "x", vectors + random.normal(0, 10, 30))
    save(folder / "shifted", read_vectors(f"ark:{folder}/x")[1] + random.normal(0, 0.7, 30))
    write_table(folder / "utt2spk", UTTS)
    write_lines(folder / "trials", (f"{model} {test}" for model in list(UTTS)[::9] for test in list(UTTS)[1::5]))
    write_lines(folder / "speaker_trials", (f"s{speaker:02} {test}" for speaker in (7, 0) for test in UTTS))
    run(
        f"""set -e; utt2spk_to_spk2utt.py utt2spk > spk2utt; ivector-mean ark:x mean.vec
        ivector-compute-lda --dim=20 'ark:ivector-subtract-global-mean ark:x ark:- |' ark:utt2spk transform.mat
        ivector-compute-plda ark:spk2utt {projected("ark:x")} plda
        ivector-mean ark:spk2utt ark:x ark:means ark,t:counts; mkdir apart; cp transform.mat apart""",
        cwd=folder,
    )
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def scores(command):
    return np.loadtxt(run(f"{command} -").splitlines(), usecols=2)


def assert_same_scores(ours, theirs):
    assert_allclose(scores(ours), scores(theirs), rtol=1e-4, atol=1e-3)  # Kaldi prints six digits, of floats.


def kaldi(plda="plda", table="ark:x"):
    return f"ivector-plda-scoring {plda} {projected(table)} {projected(table)} trials"


def test_scores_are_those_of_kaldis_pipeline():
    assert_same_scores(f"score_plda.py {BACKEND} plda ark:x ark:x trials", kaldi())
    assert_same_scores(f"score_plda.py {BACKEND} plda ark:shifted ark:shifted trials", kaldi(table="ark:shifted"))


@pytest.mark.parametrize("enrolment", ["--utt2spk=utt2spk plda ark:x", "--num-utts=ark:counts plda ark:means"])
def test_speakers_are_enrolled_as_in_kaldis_recipes(enrolment):
    theirs = f"ivector-plda-scoring --num-utts=ark:counts plda {projected('ark:means')} {projected('ark:x')}"
    assert_same_scores(f"score_plda.py {BACKEND} {enrolment} ark:x speaker_trials", f"{theirs} speaker_trials")


def test_a_transform_may_be_linear():
    write_matrix("linear.mat", read_matrix("transform.mat")[:, :-1])  # The offset is zero, but for rounding.
    assert_same_scores("score_plda.py --mean=mean.vec --lda=linear.mat plda ark:x ark:x trials", kaldi())


def test_training_and_adaptation_take_the_mean():
    run(f"train_plda.py {BACKEND} ark:x utt2spk our.plda")
    assert_same_scores(kaldi("our.plda"), kaldi())
    run(f"adapt_plda.py {BACKEND} plda ark:shifted our.adapted")
    run(f"ivector-adapt-plda plda {projected('ark:shifted')} adapted")
    assert_same_scores(kaldi("our.adapted"), kaldi("adapted"))


def test_the_cosine_takes_the_mean():
    unit = "'ark:ivector-subtract-global-mean ark:x ark:- | ivector-normalize-length --scaleup=false ark:- ark:- |'"
    theirs = f"ivector-compute-dot-products trials {unit} {unit}"
    assert_same_scores("score_cosine.py --mean=mean.vec ark:x ark:x trials", theirs)


def test_one_speaker_alone_fits_and_so_do_vectors_that_are_centred_already():
    Path("one").write_text("s00-0 s00-1\n")
    centred = "'ark:ivector-subtract-global-mean ark:x ark:- |'"
    ours = f"score_plda.py {BACKEND} plda ark:x ark:x one"
    assert_same_scores(ours, f"score_plda.py --lda=transform.mat plda {centred} {centred} one")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("score_plda.py --lda=transform.mat plda ark:x ark:x trials", "give --mean=mean.vec"),
        ("train_plda.py --lda=transform.mat ark:x utt2spk", "give --mean=mean.vec"),
        ("score_plda.py --lda=apart/transform.mat plda ark:x ark:x trials", "do not fit plda"),
        ("adapt_plda.py --lda=apart/transform.mat plda ark:x", "do not fit plda"),
        (f"score_plda.py {BACKEND} plda ark:centred ark:centred trials", "do not fit plda"),
        ("score_plda.py --mean=short.vec --lda=transform.mat plda ark:x ark:x trials", "short.vec has dimension 2"),
    ],
)
def test_vectors_that_do_not_fit_are_refused(command, message):
    run("ivector-subtract-global-mean ark:x ark:centred; echo [ 1 2 ] > short.vec")
    assert message in refusal(f"{command} out")
    assert not Path("out").exists()
