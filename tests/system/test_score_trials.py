"""Scoring a list with a stored system of format version 1."""

from pathlib import Path

import numpy as np
import pytest

from sv import daily
from sv.io.kaldi.tables import open_writer
from sv.io.lists.datadir import DataDir
from sv.io.lists.trials import Trials
from sv.system import trial_scores
from sv.system.tables import Tables, wspecifier
from tests.daily.stored import SYSTEM, audio, score_lines
from tests.helpers import refusal, run


def write_dir(name, utts):
    utt2spk = {utt: utt.partition("-")[0] for utt in utts}
    genders = {speaker: speaker[0] for speaker in utt2spk.values()}
    DataDir({"utt2spk": utt2spk, "wav.scp": {utt: str(audio(utt)) for utt in utts}, "spk2gender": genders}).write(name)


@pytest.fixture(autouse=True)
def task(here):
    write_dir("enroll", ["fay-0", "fiona-0", "milo-0"])
    write_dir("test", ["fay-1", "fiona-1", "milo-1"])
    Path("trials").write_text("milo milo-1\nfiona fay-1\nfay fay-1\n")


def test_the_scores_are_those_of_verification_in_the_order_of_the_trials():
    run("score_trials.py", SYSTEM, "enroll", "test", "trials", "scores")
    system, store, lines = daily.System(SYSTEM), daily.Store("people"), score_lines(Path("scores"))
    assert [line[:2] for line in lines] == [("milo", "milo-1"), ("fiona", "fay-1"), ("fay", "fay-1")]
    for model, test, score in lines:
        daily.enroll(system, store, model, audio(f"{model}-0"), daily.EnrollSettings(gender=model[0]))
        assert daily.verify(system, store, model, audio(test)).llr == pytest.approx(score, abs=1e-3)


def test_what_cannot_be_scored_rightly_is_refused():
    def refused(*options, enroll="enroll"):
        return refusal("score_trials.py", *options, SYSTEM, enroll, "test", "trials", "scores")

    assert "gives no score 'svm'; it has svm_raw" in refused("--scores=svm")  # Version 1 kept one calibration.
    write_dir("leaky", ["fay-1", "fiona-0", "milo-0"])
    assert "the test audio is part of the model's enrolment" in refused(enroll="leaky")
    Path("enroll/spk2gender").unlink()
    assert "spk2gender is missing" in refused()
    assert not Path("scores").exists()


def test_a_sparse_list_is_scored_in_small_blocks_to_the_scores_of_all_its_pairs(monkeypatch):
    system, tables, random = daily.System(SYSTEM), Tables(Path("tables")), np.random.default_rng(0)
    part, names = system.parts["f"], [f"u{n:03}" for n in range(300)]
    DataDir({"utt2spk": dict(zip(names, names, strict=True))}).write("many")
    models, tests = [], []
    for stream in part.fitted:
        models.append(
            stream.cohort.models[random.integers(len(stream.cohort.models), size=300)] * random.random((300, 1), "f")
        )
        tests.append(stream.training_segments[random.integers(len(stream.training_segments), size=300)])
        for scp, rows in (
            (tables.models(part, stream, "many")[stream.name], models[-1]),
            (tables.vectors(part, stream, "many"), tests[-1]),
        ):
            with open_writer(wspecifier(scp)) as write:
                for name, row in zip(names, rows, strict=True):
                    write(name, row)
    outputs, trials = (
        {"fusion": system.outputs["fusion"]},
        Trials(names, names, random.permutation(300), np.arange(300)),
    )
    prepared = {
        stream.name: stream.scorer.prepare(rows, names) for stream, rows in zip(part.fitted, models, strict=True)
    }
    whole = part.score(
        outputs, prepared, {s.extractor.folder: rows for s, rows in zip(part.fitted, tests, strict=True)}
    )
    monkeypatch.setattr(trial_scores, "_MAX_BLOCK", 16)
    sizes, score = [], part.score
    monkeypatch.setattr(
        part, "score", lambda *arguments: sizes.append(len(arguments[1]["svm"].values)) or score(*arguments)
    )
    listed = trial_scores.score_trials(system, outputs, tables, Path("many"), Path("many"), trials)
    assert listed["fusion"] == pytest.approx(whole["fusion"][trials.model_index, trials.test_index], abs=1e-3)
    assert max(sizes) == 16
