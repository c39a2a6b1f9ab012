"""Scoring a list with a stored system of format version 1."""

from pathlib import Path

import numpy as np
import pytest

from sv import daily
from sv.daily.lists import ListSettings, score_trials
from sv.io.lists.datadir import DataDir
from sv.io.lists.trials import Trials
from sv.system import trial_scores
from sv.system.part import Part
from tests.daily.stored import STORED, SYSTEM, audio, score_lines
from tests.helpers import ROOT, refusal, run

PACKED = STORED.with_name("daily_v3") / "system"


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
    system, random = daily.System(SYSTEM), np.random.default_rng(0)
    part, names = system.parts["f"], [f"u{n:03}" for n in range(300)]
    models, tests = {}, {}
    for stream in part.fitted:
        cohort, segments = stream.cohort.models, stream.backend.training.segments
        models[stream] = cohort[random.integers(len(cohort), size=300)] * random.random((300, 1), "f")
        tests[stream] = segments[random.integers(len(segments), size=300)]
    whole = part.main_scores([s.scorer.prepare(rows, names) for s, rows in models.items()], list(tests.values()))

    def tables(rows_of):
        return {"f": {stream.name: dict(zip(names, rows, strict=True)) for stream, rows in rows_of.items()}}

    monkeypatch.setattr(trial_scores, "_MAX_BLOCK", 16)
    sizes, score = [], Part.score
    monkeypatch.setattr(Part, "score", lambda *given: sizes.append(len(given[2]["svm"].values)) or score(*given))
    enrolment = trial_scores.Enrolment(DataDir({"utt2spk": dict(zip(names, names, strict=True))}), False)
    scorer = trial_scores.TrialScorer(system, {"fusion": system.outputs["fusion"]}, False, enrolment, tables(models))
    trials = Trials(names, names, random.permutation(300), np.arange(300))
    listed = scorer.score(trials, tables(tests))
    assert listed["fusion"] == pytest.approx(whole[trials.model_index, trials.test_index], abs=1e-3)
    assert max(sizes) == 16


def test_the_library_scores_a_list_without_a_named_file_whether_or_not_its_vectors_fit_in_memory(here, monkeypatch):
    run("score_trials.py", "--scores=all", PACKED, "enroll", "test", "trials", "scores")
    (temporary := here / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    monkeypatch.setattr("sv.io.spool._MAX_HELD_BYTES", 1)
    monkeypatch.setattr(Part, "score", lambda *given, score=Part.score: list(temporary.iterdir()) or score(*given))
    _, scores = score_trials(daily.System(PACKED), Path("enroll"), Path("test"), "trials", ListSettings(scores="all"))
    assert {"gmm", "fusion_compound", "anchor_euclidean"} < scores.keys()
    for name, values in scores.items():
        assert values == pytest.approx([line[2] for line in score_lines(Path("scores", name))], abs=1e-3)


@pytest.mark.slow
def test_parallel_jobs_give_the_scores_of_the_tool():
    run("score_trials.py", "--scores=all", PACKED, "enroll", "test", "trials", "scores")
    run(ROOT / "steps/score_trials.sh", "--nj", "2", "--scores", "all", PACKED, "enroll", "test", "trials", "new")
    for file in Path("scores").iterdir():
        ours, theirs = score_lines(file), score_lines(Path("new/exp/scores/test", file.name))
        assert [line[2] for line in theirs] == pytest.approx([line[2] for line in ours], abs=1e-3)
