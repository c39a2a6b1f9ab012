"""The preset `vectors`, on synthetic speakers with nothing but a table of vectors."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from sv.io.kaldi.tables import open_writer, read_vectors
from sv.io.text import read_table, write_lines, write_table
from sv.recipe.command_line import Options
from sv.recipe.plan import Plan
from tests.daily.stored import audio
from tests.helpers import ROOT, attempt, refusal, run
from tests.network.models import cosine
from tests.recipes.demos import eers
from tests.recipes.small import RUN, assert_same_scores, scores_of

DIM = 32
SETS = {"train": (range(60), "abcd"), "enroll": (range(60, 70), "ab"), "test": (range(60, 74), "cde")}


def write_set(folder, name, table="emb.scp", dim=DIM, origin=None):
    """Voices far from the origin, as Kaldi's x-vectors are. The scp's paths start from the data directory."""
    speakers, sessions = SETS[name]
    utt2spk = {f"s{speaker:02}-{session}": f"s{speaker:02}" for speaker in speakers for session in sessions}
    (path := folder / name).mkdir(parents=True)
    write_table(path / "utt2spk", utt2spk)
    with open_writer(f"ark,scp:{path}/emb.ark,{path}/{table}", origin=origin or {"network": "a"}) as write:
        for utt in sorted(utt2spk.keys() - {"s73-e"}):
            voice, noise = (np.random.default_rng(list(key.encode())).normal(size=dim) for key in (utt[:3], utt))
            write(utt, np.float32(2 + voice + 0.8 * noise))
    (path / table).write_text((path / table).read_text().replace(f"{path}/", ""))
    return path


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vectors")
    options = [f"--{name}={write_set(folder, name)}" for name in SETS]
    tests = read_table(folder / "test/utt2spk")
    pairs = ((f"s{number}", utt) for number in SETS["enroll"][0] for utt in tests)
    write_lines(folder / "trials", (f"{m} {utt} {'non' * (tests[utt] != m)}target" for m, utt in pairs))
    options += ["--trials=trials", "--preset=vectors", "--vectors=emb.scp", "--num-folds=2", "--nj=1", "--work=work"]
    run(RUN, *options, cwd=folder)
    return folder


@pytest.mark.slow
def test_the_plain_cosine_is_plain_and_the_fusion_is_no_worse(task):
    vectors = {k: v for name in SETS for k, v in zip(*read_vectors(f"ark:{task}/{name}/emb.ark"), strict=True)}
    scores = scores_of(task / "work/exp/scores/test/vectors_cosine")
    unit = {utt: vector / np.linalg.norm(vector) for utt, vector in vectors.items()}
    plain = [cosine(unit[f"{model}-a"] + unit[f"{model}-b"], unit[test]) for model, test in map(str.split, scores)]
    assert np.corrcoef(plain, list(scores.values()))[0, 1] > 1 - 1e-6  # Calibration only scales and shifts it.
    errors = eers(task / "work")
    assert errors["test", "fusion"] <= errors["test", "vectors_cosine"] < 25
    assert read_table(task / "work/data/test/skipped") == {"s73-e": "not in emb.scp"}


@pytest.mark.slow
def test_the_system_scores_other_directories_alike_and_refuses_other_vectors_and_audio(task, here):
    system, trials = task / "work/exp/system", task / "trials"
    sets = [write_set(here, name, "xvector.scp") for name in ("enroll", "test")]
    run("score_trials.py", "--vectors=xvector.scp", "--scores=fusion,fusion_compound", system, *sets, trials, "out")
    ours, theirs = (
        {name: scores_of(folder / name) for name in ("fusion", "fusion_compound")}
        for folder in (Path("out"), task / "work/exp/scores/test")
    )
    assert_same_scores(ours, theirs)
    for change, message in ({"dim": 8}, "dimension 8, but 32"), ({"origin": {"network": "b"}}, "network=b"):
        shutil.rmtree("test")
        sets = task / "enroll", write_set(here, "test", **change)
        assert message in refusal("score_trials.py", system, *sets, trials, "scores")
    assert "cannot listen to audio" in refusal("compare_speakers.py", system, audio("fay-0"), audio("fay-1"))


@pytest.mark.slow
def test_vectors_that_are_extracted_again_make_a_run_stale(task):
    (task / "train/emb.ark").touch()
    result = attempt(RUN, "--work", task / "work", "--stage=7")
    assert result.returncode and "rerun with --stage 1" in result.stderr


def test_a_back_end_that_cannot_enrol_so_many_models_is_left_out(tmp_path):
    options = Options(RUN, ROOT, "run.py")
    options.settle(["--preset=vectors", f"--work={tmp_path}", "--cmd=bash"])
    plan = Plan.of(options)
    assert plan.within(5000).settings == plan.settings
    assert plan.settings.keys() - plan.within(145_000).settings.keys() == {"vectors_svm"}
