"""The package as pip installs it, outside the checkout and with its environment not activated."""

import os
import re
import shutil
import sys
import sysconfig
import zipfile
from pathlib import Path

import numpy as np
import pytest

from sv import daily
from sv.io.audio import read_audio, wav_bytes, wav_scp_value
from sv.io.audio.commands import as_decoding
from sv.io.lists.datadir import DataDir
from sv.io.text import read_table
from tests.daily.stored import fields, score_lines
from tests.helpers import ROOT, attempt, run
from tests.recipes.demos import eers

pytestmark = pytest.mark.slow
TOOLS = sorted(path.name for path in ROOT.glob("sv/bin/*.py"))
BARE = {"PATH": os.defpath}
FOR_PIP = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
# Runs each installed script in one process, so that the libraries are imported once.
HELP_OF_EACH = """import runpy, sys
for script in sys.argv[1:]:
    sys.argv = [script, "--help"]
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as end:
        assert end.code == 0, script"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the working tree, after a run."""
    outputs = shutil.ignore_patterns(".git", ".venv*", ".*_cache", "__pycache__", "data", "exp", "demo", "downloads")
    folder = shutil.copytree(ROOT, tmp_path_factory.mktemp("source") / "repository", symlinks=True, ignore=outputs)
    (folder / "egs/yoho/exp").mkdir()
    (folder / "egs/yoho/exp/output.sh").touch()
    run("git init -q && git add . && git -c user.name=test -c user.email=test@invalid commit -qm Test", cwd=folder)
    return folder


def install(folder, requirement):
    """Into a new environment, which borrows this one's dependencies. Returns its bin folder."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    (next(folder.glob("lib/*/site-packages")) / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    run(folder / "bin/python", "-m", "pip", "install", "--no-deps", "--ignore-installed", requirement, env=FOR_PIP)
    where = run(folder / "bin/python", "-c", "import sv; print(sv.__file__)", env=BARE, cwd=folder)
    assert where.startswith(str(folder))
    return folder / "bin"


@pytest.fixture(scope="module")
def wheel(source):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", source.parent, source, env=FOR_PIP)
    return next(source.parent.glob("*.whl"))


@pytest.fixture(scope="module")
def tools(wheel, tmp_path_factory):
    return install(tmp_path_factory.mktemp("from a wheel"), wheel)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder): (path.read_bytes(), os.access(path, os.X_OK)) for path in files}


def test_the_wheel_holds_the_recipes_whole_and_no_run_outputs(source, wheel, tools):
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if "/exp/" in name or name.startswith("tests")]
    share = next(tools.parent.glob("lib/*/site-packages/sv/share"))
    for name in "conf", "local", "steps", "utils":
        assert contents(share / name) == contents(source / name)


@pytest.fixture(scope="module")
def from_git(source, tmp_path_factory):
    return install(tmp_path_factory.mktemp("from git"), f"kaldi-sv[neural] @ git+file://localhost{source}")


@pytest.mark.speech
def test_straight_after_installing_from_a_git_url_pretrained_compares_two_files(from_git, speech_data, here):
    ours, theirs = (sorted(speech_data.glob(f"an4/wav/an4_clstk/{name}/cen*.opus")) for name in ("fbbh", "fclc"))
    command, env = (from_git / "compare_speakers.py", "pretrained"), BARE | {"SV_MODELS": str(speech_data / "models")}
    same, different = (attempt(*command, ours[0], other, env=env) for other in (ours[1], theirs[1]))
    assert (same.returncode, fields(same.stdout)["decision"]) == (0, "accept"), same.stderr
    assert (different.returncode, fields(different.stdout)["decision"]) == (1, "reject")


def test_a_git_url_installs_the_same_and_every_tool_runs(from_git, tools, tmp_path):
    ours, theirs = (contents(next(bin.parent.glob("lib/*/site-packages/sv"))) for bin in (tools, from_git))
    assert ours == theirs
    assert sorted(path.name for path in tools.glob("*.py")) == TOOLS
    result = attempt(
        from_git / "python", "-c", HELP_OF_EACH, *(from_git / name for name in TOOLS), env=BARE, cwd=tmp_path
    )
    assert result.returncode == 0 and not [name for name in TOOLS if f"Usage: {name}" not in result.stderr], (
        result.stderr
    )


def assert_scores_of_the_recipe(work, test_set, enroll_set, file_of, models):
    """For a few models of each gender, enrolled from the audio alone."""
    system, store = daily.System(work / "exp/system"), daily.Store(work / "parity")
    enrolment, lines = (
        DataDir.read(work / "data" / enroll_set),
        score_lines(work / "exp/scores" / test_set / system.scores),
    )
    for model in models:
        files = [file_of(enroll_set, utt) for utt in enrolment.spk2utt[model] if not utt.endswith("+copy")]
        daily.enroll(system, store, model, files, daily.EnrollSettings(gender=enrolment.genders[model]))
        tests, expected = zip(*[(test, score) for name, test, score in lines if name == model][:20], strict=True)
        settings = daily.DecisionSettings(min_speech=0)
        ours = [daily.verify(system, store, model, file_of(test_set, test), settings).llr for test in tests]
        np.testing.assert_allclose(ours, expected, atol=1e-3)
    return system


def test_a_created_demo_runs_and_its_system_gives_the_svm_scores(tools, tmp_path):
    work = tmp_path / "my yoho"
    run(tools / "create_recipe.py", "yoho", work, env=BARE)
    assert "[synthetic]" in run(work / "run.sh", "--demo", "--nj=1", "--num-gauss=8", "--ubm-iters=1", env=BARE)
    test_set, enroll_set = next(iter(read_table(work / "data/test2enroll").items()))

    def file_of(name, utt):
        return as_decoding(read_table(work / "data" / name / "wav.scp")[utt]).source

    models = list(DataDir.read(work / "data" / enroll_set).spk2utt)[:2]
    system = assert_scores_of_the_recipe(work, test_set, enroll_set, file_of, models)
    assert (system.scores, system.label, list(system.parts)) == ("svm", "synthetic", ["all"])


def chapters(corpus, subset):
    """The files of each chapter, for the speakers who have several chapters."""
    found = {
        s.name: [sorted(c.glob("*.flac")) for c in sorted(s.iterdir())] for s in sorted((corpus / subset).iterdir())
    }
    return {speaker: own for speaker, own in found.items() if len(own) > 1}


@pytest.fixture(scope="module")
def real(tools, speech_data, tmp_path_factory):
    """A small gender-dependent run of the default preset on real speech, and its enrolment and test files."""
    corpus, folder = speech_data / "LibriSpeech", tmp_path_factory.mktemp("real speech")
    genders = dict(re.findall(r"^(\d+) *\| ([fm]) ", (corpus / "SPEAKERS.TXT").read_text().lower(), re.MULTILINE))
    background = chapters(corpus, "dev-other") | chapters(corpus, "test-other")
    evaluation = dict(list(chapters(corpus, "dev-clean").items())[:8])
    files = {
        "train": [file for own in background.values() for chapter in own[:2] for file in chapter[:2]],
        "enroll": [file for own in evaluation.values() for file in own[0][:3]],
        "test": [file for own in evaluation.values() for file in own[1][:4]],
    }
    for name, paths in files.items():
        utt2spk = {path.stem: path.parts[-3] for path in paths}
        tables = {
            "wav.scp": {path.stem: wav_scp_value(path, rate=8000) for path in paths},
            "utt2session": {path.stem: path.parts[-2] for path in paths},
            "spk2gender": {speaker: genders[speaker] for speaker in utt2spk.values()},
        }
        DataDir(tables | {"utt2spk": utt2spk}).write(folder / name)
    pairs = [
        (model, test) for model in evaluation for test in files["test"] if genders[model] == genders[test.parts[-3]]
    ]
    (folder / "trials").write_text("".join(f"{m} {t.stem} {'non' * (m != t.parts[-3])}target\n" for m, t in pairs))
    run(tools / "create_recipe.py", "custom", "work", env=BARE, cwd=folder)
    options = [f"--{name}={name}" for name in (*files, "trials")] + ["--num-gauss=32", "--ubm-iters=1", "--nap-rank=10"]
    run("work/run.sh", *options, "--gender-dependent=true", "--num-folds=2", "--nj=1", env=BARE, cwd=folder)
    return folder / "work", files


@pytest.mark.speech
def test_a_gender_dependent_tuned_system_gives_the_fusion_scores(real):
    work, files = real
    paths = {path.stem: path for own in files.values() for path in own}
    models = {gender: speaker for speaker, gender in DataDir.read(work / "data/enroll").genders.items()}
    system = assert_scores_of_the_recipe(work, "test", "enroll", lambda _, utt: paths[utt], models.values())
    assert (system.scores, system.label, list(system.parts), len(models)) == ("fusion", "", ["f", "m"], 2)


@pytest.mark.speech
def test_exporting_again_gives_the_same_bytes_and_no_paths(real):
    work, _ = real
    before = contents(work / "exp/system")
    run("steps/export_system.sh", "--nj=2", "data", "exp", env=BARE, cwd=work)
    assert contents(work / "exp/system") == before
    assert not [name for name, (content, _) in before.items() if b"real speech" in content or b".flac" in content]


@pytest.mark.speech
def test_the_installed_tools_enrol_verify_identify_and_search_real_speech(real, tools, here):
    work, files = real
    shutil.copytree(work / "exp/system", "system")

    def tool(name, *arguments):
        return attempt(tools / f"{name}.py", "system", *arguments, env=BARE)

    def of(speaker, name):
        return [path for path in files[name] if path.parts[-3] == speaker]

    first, second = list(dict.fromkeys(path.parts[-3] for path in files["enroll"]))[:2]
    for speaker in first, second:
        assert tool("enroll_speaker", "speakers", f"speaker {speaker}", *of(speaker, "enroll")).returncode == 0
    test = of(first, "test")[0]
    accepted, rejected = (
        tool("verify_speaker", "--p-target=0.5", "speakers", f"speaker {s}", test) for s in (first, second)
    )
    assert (accepted.returncode, rejected.returncode) == (0, 1)
    scores = {(model, utt): score for model, utt, score in score_lines(work / "exp/scores/test/fusion")}
    assert float(fields(accepted.stdout)["llr"]) == pytest.approx(scores[first, test.stem], abs=1e-3)
    assert fields(tool("identify_speaker", "--p-target=0.25", "speakers", test).stdout)["speaker"] == f"speaker {first}"
    assert tool("identify_speaker", "speakers", files["test"][-1]).returncode == 1
    assert tool("index_recordings", "index", *files["test"]).returncode == 0
    for options in [], ["--rescore=10"]:
        hits = tool("search_recordings", *options, "--top=3", "index", of(first, "enroll")[0]).stdout.splitlines()
        assert [Path(hit.split("\t")[0]).parts[-3] for hit in hits] == [first] * 3


@pytest.mark.speech
def test_the_neural_preset_runs_and_its_system_does_all_the_daily_work(tools, speech_data, here):
    corpus = speech_data / "LibriSpeech"
    background = chapters(corpus, "dev-other") | chapters(corpus, "test-other")
    evaluation = dict(list(chapters(corpus, "dev-clean").items())[:4])
    sources = {
        "train": [chapter[0] for own in list(background.values())[:32] for chapter in own[:2]],
        "enroll": [file for own in evaluation.values() for file in own[0][:2]],
        "test": [file for own in evaluation.values() for file in own[1][:3]],
    }
    for name, paths in sources.items():
        Path(name).mkdir()
        for path in paths:
            Path(f"{name}/{path.stem}.wav").write_bytes(wav_bytes(read_audio(path)[0][:28000], 8000))
        wavs = {path.stem: f"{here}/{name}/{path.stem}.wav" for path in paths}
        DataDir({"wav.scp": wavs, "utt2spk": {path.stem: path.parts[-3] for path in paths}}).write(name)
    pairs = [(model, test) for model in evaluation for test in sources["test"]]
    Path("trials").write_text("".join(f"{m} {t.stem} {'non' * (m != t.parts[-3])}target\n" for m, t in pairs))
    shutil.copy(speech_data / "models/campplus.onnx", "my model.onnx")
    run(tools / "create_recipe.py", "custom", "work", env=BARE)
    options = [f"--{name}={name}" for name in (*sources, "trials")] + ["--embedding-model=my model.onnx"]
    run("work/run.sh", "--preset=neural", *options, "--num-conditions=8", "--num-folds=2", "--nj=1", env=BARE)
    assert eers(here / "work")["test", "fusion"] < 10  # One of the 12 targets, and a little.

    Path("my model.onnx").write_bytes(b"another model")
    assert "my model.onnx has changed since stage 1 ran" in attempt("work/run.sh", "--stage=7", env=BARE).stderr
    shutil.move("work/exp/system", "system")
    scores = {(model, utt): score for model, utt, score in score_lines(here / "work/exp/scores/test/fusion")}
    shutil.rmtree("work")
    assert b"my model" not in Path("system/system.json").read_bytes()

    system, store, (first, second, *_) = daily.System("system"), daily.Store("people"), evaluation
    enrolment, tests = ({s: sorted(here.glob(f"{name}/{s}-*.wav")) for s in evaluation} for name in ("enroll", "test"))
    for speaker in first, second:
        daily.enroll(system, store, speaker, enrolment[speaker])
    test, even = tests[first][0], daily.DecisionSettings(p_target=0.25)
    verdict = fields(run(tools / "verify_speaker.py", "--p-target=0.5", "system", "people", first, test, env=BARE))
    assert float(verdict["llr"]) == pytest.approx(scores[first, test.stem], abs=1e-3)
    assert daily.identify(system, store, test, even).speaker == first
    assert daily.compare(system, test, tests[first][1], even)
    assert not daily.compare(system, test, tests[second][0], even)
    daily.build_index(system, "index", "test")
    hits = daily.search(system, daily.Index("index"), enrolment[first][0], daily.SearchSettings(top=3, rescore=4))
    assert {Path(hit.key).name for hit in hits} == {path.name for path in tests[first]}
    adapted = daily.adapt(system, "train", "adapted", daily.AdaptSettings(min_speech=0))
    assert daily.verify(adapted, store, first, test).llr > daily.verify(adapted, store, second, test).llr
