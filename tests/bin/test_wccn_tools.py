from pathlib import Path

import numpy as np
import pytest

from sv.frontend.augment import copy_name
from sv.io.kaldi.tables import open_writer
from tests.helpers import refusal, run

RANDOM = np.random.default_rng(0)
TRAIN = (RANDOM.normal(size=(60, 6)) * [5, 3, 1, 1, 1, 1] + 2).astype(np.float32)
ENROLMENT, TESTS = RANDOM.normal(size=(2, 4, 6)).astype(np.float32)
COPY = copy_name("a1", "hvac")
SCORE = "score_wccn.py wccn ark:enroll enroll.utt2spk ark:test scores"


@pytest.fixture(autouse=True)
def trained(here):
    tables = {
        "train": {f"t{row:02}": vector for row, vector in enumerate(TRAIN)},
        "enroll": dict(zip(["a1", COPY, "a2", "b1"], ENROLMENT, strict=True)),
        "test": dict(zip("wxyz", TESTS, strict=True)),
        "short": {"w": TESTS[0, :5]},
    }
    for name, table in tables.items():
        with open_writer(f"ark:{name}") as write:
            for key, vector in table.items():
                write(key, vector)
    Path("utt2spk").write_text("".join(f"t{row:02} s{row // 6}\n" for row in range(60)))
    Path("enroll.utt2spk").write_text(f"b1 b\na1 a\na2 a\n{COPY} a\n")
    run("train_wccn.py --wccn-rank=2 ark:train utt2spk wccn")


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def scores():
    return {
        (model, test): float(score) for model, test, score in map(str.split, Path("scores").read_text().splitlines())
    }


def test_the_scores_are_cosines_after_shrinking_with_the_nearer_of_clean_and_noisy_speech():
    residuals = (TRAIN.reshape(10, 6, 6) - TRAIN.reshape(10, 6, 6).mean(axis=1, keepdims=True)).reshape(60, 6)
    values, axes = np.linalg.eigh(residuals.T @ residuals)
    shrink = axes * np.sqrt(np.minimum(1, values[-3] / values))
    enrolled, tests = (unit((vectors - TRAIN.mean(axis=0)) @ shrink) for vectors in (ENROLMENT, TESTS))
    rows = {"a": np.maximum(tests @ unit(enrolled[0] + enrolled[2]), tests @ enrolled[1]), "b": tests @ enrolled[3]}
    expected = {(model, test): score for model in rows for test, score in zip("wxyz", rows[model], strict=True)}
    run(SCORE)
    assert scores() == pytest.approx(expected, abs=1e-5)
    Path("trials").write_text("b z\nb w\n")
    run(SCORE.replace(" wccn ", " --trials=trials wccn "))
    assert scores() == pytest.approx({pair: expected[pair] for pair in [("b", "z"), ("b", "w")]}, abs=1e-5)


def test_a_wrong_matrix_dimension_or_model_is_refused():
    run("train_nap.py --rank=2 ark:train utt2spk nap")
    assert "not a WCCN matrix" in refusal(SCORE.replace(" wccn ", " nap "))
    assert "dimension" in refusal(SCORE.replace("ark:test", "ark:short"))
    Path("trials").write_text("c w\n")
    assert "lacks 1 of the trials' models: c" in refusal(SCORE.replace(" wccn ", " --trials=trials wccn "))
