from pathlib import Path

import numpy as np
import pytest

from sv.io.kaldi.tables import open_writer, read_vectors
from sv.io.text import write_lines, write_table
from tests.helpers import refusal, run
from tests.network.models import cosine

RANDOM = np.random.default_rng(0)
ENROLL, TEST, COHORT = (
    {f"{kind}{n}": np.float32(RANDOM.normal(1, 1, 12)) for n in range(count)}
    for kind, count in (("e", 4), ("t", 5), ("c", 20))
)
COHORT["e0"] = ENROLL["e0"]  # A model that is in the cohort is not its own impostor.
TRIALS = [("e2", "t4"), ("e0", "t1"), ("e2", "t0"), ("e3", "t1")]


@pytest.fixture(autouse=True)
def tables(here):
    for name, vectors in {"enroll": ENROLL, "test": TEST, "cohort": COHORT}.items():
        with open_writer(f"ark:{name}") as write:
            for key, vector in vectors.items():
                write(key, vector)
    write_lines("trials", map(" ".join, TRIALS))


def scores(name):
    lines = [line.split() for line in Path(name).read_text().splitlines()]
    assert [tuple(line[:2]) for line in lines] == TRIALS
    return pytest.approx([float(line[2]) for line in lines], abs=1e-4)  # Six digits are written.


def adaptive_s_norm(model, test, mean, top):
    score, sides = cosine(ENROLL[model] - mean, TEST[test] - mean), []
    for key, vector in (model, ENROLL[model]), (test, TEST[test]):
        best = sorted(cosine(vector - mean, other - mean) for name, other in COHORT.items() if name != key)[-top:]
        sides.append((score - np.mean(best)) / np.std(best))
    return np.mean(sides)


def test_plain_cosine():
    run("score_cosine.py ark:enroll ark:test trials scores")
    assert scores("scores") == [cosine(ENROLL[model], TEST[test]) for model, test in TRIALS]


@pytest.mark.parametrize("top", [6, 300])
def test_centring_and_adaptive_s_norm(top):
    run(f"score_cosine.py --centre=ark:cohort --cohort=ark:cohort --top={top} ark:enroll ark:test trials scores")
    mean = np.mean(list(COHORT.values()), axis=0)
    assert scores("scores") == [adaptive_s_norm(model, test, mean, top) for model, test in TRIALS]


def test_adaptive_s_norm_of_any_systems_scores():
    def write(name, pairs, models, tests):
        write_lines(name, (f"{model} {test} {cosine(models[model], tests[test]):.8f}" for model, test in pairs))

    write("raw", TRIALS[::2], ENROLL, TEST)
    write("z", [("e2", name) for name in COHORT], ENROLL, COHORT)
    write("t", [(name, test) for name in COHORT for test in TEST], COHORT, TEST)
    write_table("utt2spk", {name: name for name in COHORT})
    run("normalize_scores.py --method=as --top=6 --z-scores=z --t-scores=t --utt2spk=utt2spk raw out")
    ours = [float(line.split()[2]) for line in Path("out").read_text().splitlines()]
    assert ours == pytest.approx([adaptive_s_norm(*trial, 0, 6) for trial in TRIALS[::2]], abs=1e-4)


def test_a_vector_without_direction_is_named():
    Path("zero").write_text("t0 [ " + "0 " * 12 + "]\n")
    Path("trials").write_text("e0 t0\n")
    assert "t0 has no direction" in refusal("score_cosine.py ark:enroll ark:zero trials scores")


def test_speakers_are_means_of_directions_and_never_replace_the_vectors_of_a_swapped_argument():
    write_table("utt2spk", {"e0": "bo", "e1": "ann", "e3": "bo"})
    run("average_vectors.py ark:enroll utt2spk ark:means")
    unit = {key: vector / np.linalg.norm(vector) for key, vector in ENROLL.items()}
    speakers, means = read_vectors("ark:means")
    assert speakers == ["ann", "bo"]
    length = np.linalg.norm([ENROLL["e0"], ENROLL["e3"]], axis=1).mean()
    np.testing.assert_allclose(means, [ENROLL["e1"], length * (unit["e0"] + unit["e3"]) / 2], atol=1e-5)
    assert "will not overwrite enroll" in refusal("average_vectors.py ark:means utt2spk ark:enroll")


@pytest.mark.parametrize("rspecifier", ["ark:many", "scp:many.scp"])
def test_speakers_may_be_spread_over_a_long_table(rspecifier):
    vectors = np.random.default_rng(0).normal(1, size=(700, 300))
    with open_writer("ark,scp:many,many.scp") as write:
        for row, vector in enumerate([*vectors, np.zeros(300)]):
            write(f"u{row}", vector)
    write_table("utt2spk", {f"u{row}": f"s{row % 7}" for row in range(700)})
    run(f"average_vectors.py {rspecifier} utt2spk ark:means")
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    expected = [(vectors / lengths)[n::7].mean(axis=0) * lengths[n::7].mean() for n in range(7)]
    np.testing.assert_allclose(read_vectors("ark:means")[1], expected, atol=1e-6)
    write_table("utt2spk", {f"u{row}": "s" for row in range(701)})
    assert "u700 has no direction" in refusal(f"average_vectors.py {rspecifier} utt2spk ark:means")


@pytest.mark.kaldi
def test_means_of_plain_vectors_equal_kaldis():
    write_table("utt2spk", {"e0": "bo", "e1": "ann", "e3": "bo"})
    run("average_vectors.py --normalize-length=false ark:enroll utt2spk ark:ours")
    run("printf 'ann e1\\nbo e0 e3\\n' | ivector-mean ark:- ark:enroll ark:theirs")
    np.testing.assert_allclose(read_vectors("ark:ours")[1], read_vectors("ark:theirs")[1], atol=1e-6)
