import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sv.errors import InputError
from sv.io.lists.scores import join_scores, match_scores, read_scores, write_scores
from sv.io.lists.trials import Trials, read_trials
from tests.helpers import ROOT


def grid(models, tests):
    model_index, test_index = np.divmod(np.arange(models * tests, dtype=np.int32), tests)
    return Trials([f"m%s{i}" for i in range(models)], [f"té{i}" for i in range(tests)], model_index, test_index)


def test_scores_are_joined_by_id_in_any_order_and_lose_no_precision(here):
    rng = np.random.default_rng(0)
    trials = grid(30, 400)
    scores = (rng.normal(size=len(trials)) * 10.0 ** rng.integers(-12, 12, len(trials))).astype(np.float32)
    write_scores("scores", trials, scores)
    assert np.array_equal(join_scores(trials, "scores").astype(np.float32), scores)
    Path("shuffled").write_text("".join(rng.permutation(Path("scores").read_text().splitlines(keepends=True))))
    some = rng.random(len(trials)) < 0.1
    assert np.array_equal(join_scores(trials.select(some), "shuffled").astype(np.float32), scores[some])


def test_unknown_model_unknown_test_and_absent_pair_are_counted(here):
    Path("scores").write_text("m%s1 té1 4\nm%s0 té0 0\nm%s0 té1 2 Target\nother té0 9\n")
    np.testing.assert_array_equal(match_scores(grid(3, 3), "scores"), [0, 2, np.nan, np.nan, 4, *[np.nan] * 4])
    with pytest.raises(InputError, match="no score for 6 of 9 trials: 'm%s0 té2', 'm%s1 té0'"):
        join_scores(grid(3, 3), "scores")


@pytest.mark.parametrize(
    "line",
    [
        "a c nan",
        "a c -inf",
        "a c 1e999",
        "a c 1,5",
        "a c 1_0",
        "a c -",
        "a c",
        "a c 1 234.5",
        "a c 1 target x",
        "1 a c",
    ],
)
def test_bad_line_is_named(here, line):
    Path("scores").write_text(f"a b 1\n{line}\n")
    with pytest.raises(InputError, match=f"scores:2: .*'{line}'"):
        read_scores("scores")


@pytest.mark.parametrize(
    "text",
    [
        "ann u1 0.7\nann u2 -1\n",
        "0.7 ann u1\n-1 ann u2\n",
        "0.7 ann u1 1\n-1 ann u2 0\n",
        "ann u1 1 0.7\nann u2 0 -1\n",
        "ann u1 target 0.7\nann u2 nontarget -1\n",
        "ann u1 0.7 1\nann u2 -1 0\n",
        "1 ann u1 0.7\n0 ann u2 -1\n",
        "ann,u1,a,0.7\nann,u2,a,-1\n",
        "ann,u1,7E-01\r\n\r\nann,u2,-1\r\n",
        "ann\tu1\t0,7\nann\tu2\t-1\n",
        "ann;u1;0,7\nann;u2;-1\n",
        ";ann;u1;;0,7\n;ann;u2;;-1\n",
        "Speaker verification scores\nmodel,test,score\nann,u1,0.7\nann,u2,-1\n",
        "modelid\tsegmentid\tside\tLLR\nann\tu1\ta\t0.7\nann\tu2\ta\t-1\n",
        '\ufeff"Score","Test file","Note","Enrolment file"\n"+.7","u1","loud, far","ann"\n"-1","u2","","ann"\n',
        "ann u1 0.7\nann u2 -1\nann u1 0.7000001\n",
    ],
)
def test_layouts_read_alike(here, text):
    Path("scores").write_bytes(text.encode())
    trials, scores = read_scores("scores")
    assert (list(trials.pairs(np.ones(len(trials), bool))), scores.tolist()) == (["ann u1", "ann u2"], [0.7, -1])


@pytest.mark.parametrize(
    ("text", "pair", "score"),
    [
        ("1001 2002 0.5", "1001 2002", 0.5),
        ("0.5 1001 2002", "1001 2002", 0.5),
        ("1001 2002 3", "1001 2002", 3),
        ("1 007 0.5", "1 007", 0.5),
        ("1e5 NA -2", "1e5 NA", -2),
        ("1001 2002 1 0.5", "1001 2002", 0.5),
        ("1 a 0.5 target", "1 a", 0.5),
    ],
)
def test_ids_that_are_numbers_are_not_taken_for_scores(here, text, pair, score):
    Path("scores").write_text(text)
    trials, scores = read_scores("scores")
    assert (f"{trials.models[0]} {trials.tests[0]}", scores[0]) == (pair, score)


@pytest.mark.parametrize("model", ["1.5", "-3", "0", "1,5", "a,1,b", "a;1;b", "model", "a,", "#"])
@pytest.mark.parametrize("score", [0.25, 1])
def test_what_is_written_is_read_back_whatever_the_ids(here, model, score):
    trials = Trials([model], ["test"], np.array([0]), np.array([0]))
    write_scores("scores", trials, np.array([score]))
    assert join_scores(trials, "scores").tolist() == [score]


def test_nists_scores_meet_their_key_side_by_side_and_accents_in_either_encoding(here):
    Path("key").write_bytes(
        "modelid\tsegment\tside\ttargettype\n\u00e9\tx\ta\ttarget\n\u00e9\tx\tb\tnontarget".encode()
    )
    Path("scores").write_bytes("modelid\tsegment\tside\tllr\ne\u0301\tx\tb\t-2\n\u00e9\tx\ta\t3".encode())
    assert join_scores(read_trials("key"), "scores").tolist() == [3, -2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "no scores"),
        ("a b 1\na c 2\na b 1.01\n", "scores:3: duplicate trial 'a b', with another score"),
        ("0.5 a 1.5\n", "could be 'model test score' or 'score model test'; add a header"),
        ("0.5 a 2002\nnan a 2003\n", "scores:2: expected a finite score"),
        ("1 a b\n0 a c\n", "look like trials"),
        ("a b target\n", "scores:1: expected 'model test score'"),
        ("a b 1 0\na c 0 1\n", "could be 'model test score label' or 'model test label score'"),
        ("a,b,0,7\na,c,1,25\n", "scores:1: the last two fields could be one number"),
        ("model,test,score\na,b,0,7\n", "scores:2: .*no more fields than the header"),
        ("a\tb\t1,200\n", "scores:1: expected a finite score"),
        ("a;b;1,200\na;c;0.5\n", "scores:2: expected a finite score"),
        ("model,test,distance\na,b,0.5\n", "no column is named score"),
    ],
)
def test_an_empty_or_ambiguous_list_is_refused_with_the_reason(here, text, message):
    Path("scores").write_text(text)
    with pytest.raises(InputError, match=message):
        read_scores("scores")


def test_nan_is_not_written(here):
    with pytest.raises(InputError, match="m%s0 té1"):
        write_scores("scores", grid(1, 2), np.array([0, np.nan]))
    assert not Path("scores").exists()


def test_a_matrix_loses_no_score_to_overflow(here):
    with pytest.raises(InputError, match="m%s0 té1"):
        write_scores("x.smat", grid(1, 2), np.array([0, 1e50]))
    Path("x.smat").write_bytes(b"sv-scores 1\na\nb c\n" + np.array([0, np.inf], "<f4").tobytes())
    with pytest.raises(InputError, match="1 scores are infinite"):
        read_scores("x.smat")


def test_numbers_are_exactly_pythons(here):
    rng = random.Random(0)
    words = [f"{rng.gauss(0, 30):{rng.choice(['', '+'])}.{rng.randrange(19)}{rng.choice('feE')}}" for _ in range(5000)]
    Path("scores").write_text("".join(f"a b{i} {word}\n" for i, word in enumerate(words)))
    assert read_scores("scores")[1].tolist() == [float(word) for word in words]


def test_tools_that_read_no_list_do_not_wait_for_pyarrow():
    code = "import sys, sv.io.lists.scores; sys.exit('pyarrow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=False).returncode == 0


def test_scores_of_any_size_are_written_to_nine_digits(here):
    numbers = np.random.default_rng(0)
    scores = np.r_[numbers.normal(size=994) * 10 ** numbers.uniform(-12, 8, 994), 0, -1, 1e-7, 1e-300, 1e100, 3e25]
    write_scores("scores", grid(10, 100), scores)
    written = [line.split()[2] for line in Path("scores").read_text().splitlines()]
    assert list(map(float, written[:-3])) == [float(f"{score:.9g}") for score in scores[:-3]]
    np.testing.assert_allclose(read_scores("scores")[1], scores, rtol=5e-9, atol=1e-290)
