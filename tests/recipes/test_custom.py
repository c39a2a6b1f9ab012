"""One run of egs/custom with the default preset, then what users do with it."""

import csv
import os
import re
import resource
import shutil
import signal
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from sv import daily
from sv.errors import InputError
from sv.io.audio import wav_bytes
from sv.io.kaldi.gmm_file import read_gmm, write_gmm
from sv.io.kaldi.objects import read_matrix
from sv.models.gmm import DiagGmm
from sv.recipe.folds import folds_of_run
from sv.recipe.sets import select_sets
from sv.system.backends.base import Labelled
from sv.system.files import Files
from sv.system.fold_scores import fit_without
from sv.system.loading import load_system
from tests.helpers import attempt, refusal, run
from tests.processes import started, wait_until
from tests.recipes.demos import eers
from tests.recipes.small import RUN, SMALL, all_scores, assert_same_scores, scores_of, write_task

SILENT = "s20-b0"


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    root = tmp_path_factory.mktemp("custom")
    task, work = root / "my corpus", root / "JOB's $(work), 1"
    options = write_task(task)
    (task / "test" / f"{SILENT}.wav").write_bytes(wav_bytes(np.zeros(16000), 8000))
    before = snapshot(task)
    result = attempt(RUN, *options, *SMALL, "--num-gauss", "256", "--nj", "1", "--work", work)
    assert result.returncode == 0, result.stderr
    assert snapshot(task) == before
    again = [RUN, "--work", work]
    return SimpleNamespace(task=task, options=options, work=work, result=result, scores=all_scores(work), again=again)


@contextmanager
def edited(path, content):
    original, status = path.read_bytes(), path.stat()
    path.write_bytes(content(original))
    try:
        yield
    finally:
        path.write_bytes(original)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_every_system_scores_the_trials_in_their_order_and_beats_chance(done):
    listed = [line.rsplit(" ", 1)[0] for line in (done.task / "trials").read_text().splitlines() if SILENT not in line]
    metrics = [f"anchor_{metric}" for metric in ("euclidean", "angular", "correlation", "rank")]
    svms = [kind + form for kind in ("svm", "anti") for form in ("", "_raw", "_compound")]
    systems = ["gmm", *metrics, *svms, "wccn", "wccn_mvn", "fusion", "fusion_compound"]
    assert set(done.scores) == {f"test/{system}" for system in systems}
    assert all(list(scores) == listed for scores in done.scores.values())
    assert max(eers(done.work).values()) < 35
    assert "fusion_compound" in done.result.stdout and "stage 8 took" in done.result.stderr


def test_the_run_ends_with_one_screen_and_a_step_can_be_repeated_from_its_log(done):
    assert len(done.result.stdout.splitlines()) <= 24 and "exp/results/index.html" in done.result.stdout
    assert "steps/" not in done.result.stderr and "LOG (" not in done.result.stderr
    log = (done.work / "exp/log/run.log").read_text().splitlines()
    enter, step = (
        log[1].partition("after: ")[2],
        next(line for line in log if line.startswith("steps/train_projection.sh")),
    )
    before = (done.work / "exp/nap/final.mat").read_bytes()
    with edited(done.work / "exp/nap/final.mat", bytes):
        (done.work / "exp/nap/final.mat").unlink()
        run(f"{enter} && {step}")
        assert (done.work / "exp/nap/final.mat").read_bytes() == before


def test_the_step_for_nap_alone_gives_the_recipes_matrix(done, tmp_path):
    run("steps/train_nap.sh", "exp/sets/nap", "exp/supervectors/train.scp", tmp_path, cwd=done.work)
    ours, recipes = (read_matrix(folder / "final.mat") for folder in (tmp_path, done.work / "exp/nap"))
    np.testing.assert_allclose(ours.T @ ours, recipes.T @ recipes, atol=1e-4)


def test_models_are_sized_to_the_data_and_the_log_says_how(done):
    assert "Gaussians instead of 256" in done.result.stderr and "16 anchors instead of 300" in done.result.stderr
    page = (done.work / "exp/results/index.html").read_text()
    size = read_gmm(done.work / "exp/ubm/final.dubm").size
    assert re.search(rf"Gaussians in ubm\D+{size}<", page) and re.search(r"anchors in anchors\D+16<", page)


def test_the_anchor_papers_claims_are_not_judged_on_whitened_vectors(done):
    claims = (done.work / "exp/results/claims.tsv").read_text()
    assert "Anti-model beats" in claims and "Rank beats" not in claims


def test_a_silent_test_is_named_and_its_trials_are_counted(done):
    assert f"{SILENT} (no speech)" in done.result.stderr
    with open(done.work / "exp/results/results.tsv") as stream:
        assert {row["skipped_trials"] for row in csv.DictReader(stream, delimiter="\t")} == {"3"}


@pytest.mark.parametrize("name", ["train", "enroll", "test"])
def test_the_data_directories_pass_kaldis_rules(done, name):
    run("validate_data_dir.sh", "--no-text", done.work / "data" / name)


def test_single_tools_reproduce_the_recipes_scores(done, here):
    (here / "exp").symlink_to(done.work / "exp")
    run(
        """set -e; s=exp/supervectors; m=scp:exp/svm/enroll.anti.scp; c=scp:exp/svm/tnorm.scp
        apply_nap.py exp/nap/final.mat scp:$s/test.scp ark:- | score_svms.py $m ark:- raw
        score_svms.py $m scp:$s/train.scp z; score_svms.py $c scp:$s/test.scp t; score_svms.py $c scp:$s/train.scp tz
        normalize_scores.py --z-scores=z --t-scores=t --cohort-scores=tz --utt2spk=exp/sets/train/utt2spk raw - |
          apply_calibration.py exp/calibration/anti.json - - |
          compound_llr.py --spk2gender=exp/sets/enroll/spk2gender - compound
        score_anchors.py scp:exp/anchors/enroll.scp scp:exp/anchors/test.scp exp/sets/test/trials rank"""
    )
    for system, name in ("anti_raw", "raw"), ("anti_compound", "compound"), ("anchor_rank", "rank"):
        theirs, ours = done.scores[f"test/{system}"], scores_of(here / name)
        assert {pair: ours[pair] for pair in theirs} == pytest.approx(theirs, abs=2e-3)


def test_a_folds_trials_cross_sessions_and_nothing_is_trained_on_its_tests(done):
    folds = folds_of_run(done.work / "exp/sets", 2)
    assert sorted(speaker for fold in folds for speaker in fold.speakers) == [f"s{n:02}" for n in range(16)]
    fold = folds[0]
    assert {utt[4] for utt in fold.enrolment} == {"a"} and {utt[4:] for utt in fold.tests} == {"b0", "b1"}
    for stream in load_system(Files(done.work / "exp")).parts["all"].fitted:
        read, vectors = set(), stream.backend.training.vectors
        stream.backend.training = replace(
            stream.backend.training, vectors=lambda utts, read=read, vectors=vectors: read.update(utts) or vectors(utts)
        )
        scorer = fit_without(stream.backend, stream.options, fold.speakers)
        scorer.enroll_and_score(
            Labelled(vectors(list(fold.enrolment)), list(fold.enrolment.values())), vectors(list(fold.tests)), True
        )
        assert {utt[:3] for utt in read} == set(folds[1].speakers)


def test_stage_7_gets_every_number_from_a_public_tool(done):
    logs = [*done.work.glob("exp/calibration/log/*.log"), *done.work.glob("exp/log/score.*.log")]
    programs = {word for log in logs for word in log.read_text().splitlines()[0].split() if word.endswith(".py")}
    assert programs == {"score_folds.py", "train_calibrations.py", "score_sets.py"}


def test_a_runs_tables_give_no_empty_baseline_with_the_exported_system(done, here):
    result = attempt("score_sets.py", "--tables=exp", "exp/system", "data", here, cwd=done.work)
    assert result.returncode == 0 and "Leaving out gmm" in result.stderr, result.stderr
    assert (here / "test/fusion").stat().st_size and not (here / "test/gmm").exists()
    run("train_calibrations.py", "exp", "exp/calibration/scores", here / "new", cwd=done.work)
    assert (here / "new/fusion.json").read_text() == (done.work / "exp/calibration/fusion.json").read_text()


def test_the_system_gives_every_score_of_the_recipe_from_the_audio(done, here):
    run(
        "score_trials.py",
        "--scores=all",
        done.work / "exp/system",
        done.task / "enroll",
        done.task / "test",
        done.task / "trials",
        "test",
    )
    assert_same_scores({f"test/{path.name}": scores_of(path) for path in here.glob("test/*")}, done.scores)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--stage", "6", "--nap-rank", "3"], "stage 5 ran with --nap-rank '40', not '3'; rerun with --stage 5"),
        (["--stage", "3", "--preset", "svm-paper"], "rerun with --stage 0"),
        (["--stage", "9"], "stages go from 0 to 8"),
        (["--stage", "3", "--nj", "0"], "--nj must be"),
        (["--stage", "3", "--num-gaus", "4"], "unknown option --num-gaus"),
        (["--stage", "3", "--preset", "tunned"], "there are: an4 anchor-paper"),
        (["--stage", "3", "--cmd", ""], "--cmd is empty"),
        (["--cmd", "queue.pl --mem 4G"], "queue.pl is not on PATH"),
        (["--num-folds", "1"], "--num-folds must be at least 2"),
        (["--p-known", "2"], "--p-known must be at most 1"),
        (["--streams", "svm mnv"], "conf/streams/ has: "),
        (["--stage", "8", "--streams", "svm"], "rerun with --stage 7"),
        (["--test", "/", "--test", "/usr"], "one --trials for each --test"),
        (["--train", "/", "--train", "/usr"], "--train is given twice"),
    ],
)
def test_a_refused_command_line_changes_nothing(done, options, message):
    before = (done.work / "exp/options").read_text()
    assert message in refusal(*done.again, *options)
    assert (done.work / "exp/options").read_text() == before and (done.work / "exp/results/index.html").exists()


@pytest.mark.parametrize(
    ("place", "name", "stage"),
    [
        ("task", "trials", 0),
        ("task", "train/utt2spk", 0),
        ("task", "enroll/s21-a0.wav", 0),
        ("work", "data/enroll/wav.scp", 1),
        ("work", "data/enroll/utt2spk", 2),
        ("work", "exp/ubm/final.dubm", 3),
        ("work", "exp/nap/final.mat", 6),
        ("work", "exp/svm/tnorm.ark", 6),
        ("work", "exp/calibration/fusion.json", 7),
    ],
)
def test_a_changed_input_names_the_stage_to_rerun(done, place, name, stage):
    with edited(getattr(done, place) / name, lambda content: content + b"\n"):
        assert f"rerun with --stage {stage}" in refusal(*done.again, "--stage", "8")


def test_a_failed_stage_0_leaves_the_earlier_run_whole(done):
    before = snapshot(done.work / "data")
    with edited(done.task / "trials", lambda content: content + b"nobody s20-b1 nontarget\n"):
        assert "nobody" in refusal(*done.again)
    assert snapshot(done.work / "data") == before
    run(*done.again, "--stage", "5", "--stop-stage", "5", "--relevance", "2", "--svm-c", "0.10")


def test_a_folder_with_someone_elses_data_is_not_used_as_a_work_directory(done, tmp_path):
    (tmp_path / "data/train").mkdir(parents=True)
    assert "was not made by this recipe" in refusal(RUN, *done.options, "--work", tmp_path)
    assert [path.name for path in tmp_path.rglob("*")] == ["data", "train"]
    (tmp_path / "exp/stages").mkdir(parents=True)
    assert "was not made by this recipe" in refusal(RUN, *done.options, "--work", tmp_path)


def test_nothing_that_a_user_keeps_in_the_work_directory_is_removed(done):
    (mine := done.work / "data/mine").mkdir()
    assert "data/mine was not made by this recipe" in refusal(*done.again)
    mine.rmdir()
    assert "which the run overwrites" in refusal(*done.again, "--train", done.work / "data/train")
    assert "which the run overwrites" in refusal(*done.again, "--mfcc-config", done.work / "exp/conf/mfcc-config.conf")
    assert (done.work / "data/train/utt2spk").exists() and (done.work / "exp/conf/mfcc-config.conf").exists()


def test_a_corpus_that_is_gone_makes_nothing_stale(done):
    done.task.rename(away := done.task.with_name("away"))
    try:
        run(*done.again, "--stage", "5", "--stop-stage", "5")
    finally:
        away.rename(done.task)


def test_an_utterance_cannot_be_relabelled_without_its_copies(done, tmp_path):
    shutil.copy(done.work / "exp/streams.json", tmp_path)
    with (
        edited(done.work / "data/enroll/utt2spk", lambda content: content.replace(b"s20-a0 s20", b"s20-a0 s22")),
        pytest.raises(InputError, match="relabel both"),
    ):
        select_sets(done.work / "data", tmp_path, gender_dependent=False)


def test_a_failed_export_leaves_the_old_system(done):
    before = snapshot(done.work / "exp/system")
    assert attempt("steps/export_system.sh", "--cmd", "false", "data", "exp", cwd=done.work).returncode
    assert before and snapshot(done.work / "exp/system") == before


def test_a_failed_report_leaves_the_old_one(done):
    run("steps/report.sh", "data", "exp", cwd=done.work)
    before = snapshot(done.work / "exp/results")
    with edited(done.work / "exp/scores/test/svm", lambda content: content[:50]):
        assert attempt("steps/report.sh", "data", "exp", cwd=done.work).returncode
    assert before and snapshot(done.work / "exp/results") == before


def test_a_moved_work_directory_is_named_as_the_cause(done):
    done.work.rename(moved := done.work.with_name("moved"))
    try:
        assert f"moved or copied from {done.work}" in refusal(RUN, "--work", moved, "--stage", "1")
    finally:
        moved.rename(done.work)


@pytest.mark.slow
def test_three_jobs_and_unlabelled_trials_give_the_same_scores(done, tmp_path):
    lines = (done.task / "trials").read_text().splitlines()
    (tmp_path / "trials").write_text("".join(line.rsplit(" ", 1)[0] + "\n" for line in lines))
    options = [*done.options[:-2], *SMALL, "--num-gauss", "256", "--trials", tmp_path / "trials", "--nj", "3"]
    assert "EER" not in run(RUN, *options, "--work", tmp_path / "work")
    assert_same_scores(all_scores(tmp_path / "work"), done.scores)


def processes_in(folder):
    """Those that still run with this as their current directory."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            found += [link.parent.name] * (link.readlink() == folder)
    return found


def job_started(work, pattern, since):
    return any(path.stat().st_mtime_ns > since for path in work.glob(pattern))


@pytest.mark.slow
def test_each_stage_can_be_interrupted_and_rerun_to_the_same_scores(done):
    logs = "mfcc/log/*", "ubm/log/*", "anchors/log/enroll*", "supervectors/log/*", "nap/log/*", "svm/log/*"
    for stage, log in enumerate([*logs, "calibration/log/*"], 1):
        only = [*done.again, "--stage", str(stage), "--stop-stage", str(stage)]
        (marker := done.work / "now").touch()
        with started(*only, stderr=subprocess.DEVNULL) as process:
            wait_until(lambda log=log, marker=marker: job_started(done.work / "exp", log, marker.stat().st_mtime_ns))
            os.killpg(process.pid, signal.SIGSTOP)
            assert "another run is using" in refusal(*only)
            process.send_signal([signal.SIGTERM, signal.SIGINT, signal.SIGKILL][stage % 3])
            os.killpg(process.pid, signal.SIGCONT)
            assert process.wait() != 0
            wait_until(lambda: not processes_in(done.work), seconds=15)
        assert f"stage {stage} has not finished" in refusal(*done.again, "--stage", "8")
        run(*only)
        if stage == 2:
            assert "stage 3 has not finished" in refusal(*done.again, "--stage", "4")
    assert_same_scores(all_scores(done.work), done.scores, 0)
    assert not list((done.work / "exp").rglob("*.partial"))


@pytest.mark.slow
def test_a_stage_that_runs_out_of_space_fails_and_reruns_to_the_same_scores(done):
    full = attempt(
        *done.again, "--stage", "4", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000,) * 2)
    )
    assert full.returncode != 0 and "File too large" in full.stderr and "Traceback" not in full.stderr
    assert not (done.work / "exp/supervectors/train.scp").exists()
    run(*done.again, "--stage", "4")
    assert_same_scores(all_scores(done.work), done.scores, 0)


@pytest.mark.slow
def test_a_ubm_of_the_users_own_also_replaces_the_baselines(done):
    exp, only = done.work / "exp", ["--stage", "3", "--stop-stage", "3"]
    with edited(exp / "ubm/final.dubm", bytes):
        ubm = read_gmm(exp / "ubm/final.dubm")
        write_gmm(exp / "mine", DiagGmm(ubm.weights, ubm.means, 2 * ubm.variances))
        (exp / "mine").replace(exp / "ubm/final.dubm")
        run(*done.again, *only)
        assert [path.read_bytes() for path in exp.glob("replaced/*/*")] == [(exp / "ubm/final.dubm").read_bytes()]
        assert scores_of(exp / "scores/test/gmm") != pytest.approx(done.scores["test/gmm"], abs=0.01)
    run(*done.again, *only)
    assert_same_scores(all_scores(done.work), done.scores, 0)


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_run_that_is_killed_in_stage_0_stops_its_steps_and_loses_nothing(done, number):
    before = snapshot(done.work / "data")
    with started(*done.again, stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: (done.work / "exp/old_data/0.json").exists() and (done.work / "data/enroll/audio").exists())
        process.send_signal(number)
        assert process.wait() != 0
    wait_until(lambda: not processes_in(done.work), seconds=15)
    run(*done.again, "--stage", "5", "--stop-stage", "5")
    assert snapshot(done.work / "data") == before


@pytest.mark.slow
def test_other_test_sets_reuse_the_training_and_another_setting_keeps_the_system_that_a_store_needs(done, here):
    exp, file = done.work / "exp", done.task / "enroll/s21-a0.wav"
    run(*done.again, "--stage", "3")
    first, store = daily.System(exp / "system"), daily.Store("people")
    daily.enroll(first, store, "s21", file)
    (exp / "system/notes.txt").write_text("mine")
    (exp / "results/notes.txt").write_text("mine")
    trained = {
        path: path.stat().st_mtime_ns for name in ("final.dubm", "final.mat", "train.*.ark") for path in exp.rglob(name)
    }
    (here / "few").write_text("".join((done.task / "trials").read_text().splitlines(True)[:40]))
    sets = [
        word for trials in (done.task / "trials", "few") for word in ("--test", done.task / "test", "--trials", trials)
    ]
    result = attempt(*done.again, *sets, "--p-known", "0.9")
    assert result.returncode == 0 and "reusing the UBMs" in result.stderr, result.stderr
    assert all(path.stat().st_mtime_ns == date for path, date in trained.items() if "system" not in path.parts)
    assert sorted(path.name for path in exp.glob("scores/*/") if path.is_dir()) == ["few", "trials"]
    for name in "few", "trials":
        scores = scores_of(exp / "scores" / name / "fusion")
        assert scores == pytest.approx({pair: done.scores["test/fusion"][pair] for pair in scores}, abs=1e-3)
    assert (exp / "systems" / first.id / "notes.txt").read_text() == (exp / "results/notes.txt").read_text() == "mine"
    assert daily.verify(daily.System(exp / "system"), store, "s21", file).llr > 0

    run(*done.again, "--stage", "5", "--nap-rank", "2")
    kept = (
        refusal("verify_speaker.py", exp / "system", "people", "s21", file)
        .partition("kept in ")[2]
        .partition(", or")[0]
    )
    assert daily.verify(daily.System(kept), store, "s21", file).llr > 0
