"""The manual's commands run, and what it names exists."""

import pkgutil
import re
import shlex
import shutil
from functools import cache

import pytest

from tests.helpers import ROOT, attempt, run
from tests.recipes.small import RUN, SMALL, write_task

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Whole recipes and benchmarks have their own tests, or need corpora. They are only asked for their help.
LONG = re.compile(r"^((?:\S*/run\.sh|tests/benchmarks/\S+)[^#\n]*)(#.*)?$", re.MULTILINE)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@cache
def options_of(program):
    result = attempt(ROOT / program, "--help")
    assert result.returncode == 0, result.stderr
    return {"--help", "--config", *re.findall(r"(?m)^  (--[\w-]+)", result.stdout + result.stderr)}


def unknown_options(script):
    """Those that the checkout's long commands are given, and do not list in their help."""
    commands = [shlex.split(command) for command, _ in LONG.findall(script.replace("\\\n", ""))]
    return [
        f"{program} {word}"
        for program, *words in commands
        if program.startswith(("egs/", "tests/benchmarks/"))
        for word in words
        if word.startswith("--") and word.partition("=")[0] not in options_of(program)
    ]


def test_a_wrong_option_is_found():
    script = "egs/yoho/run.sh --demo \\\n --sre04 x  # --why\ntests/benchmarks/speed.py --verbose=1 --verbos=1"
    assert unknown_options(script) == ["egs/yoho/run.sh --sre04", "tests/benchmarks/speed.py --verbos=1"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_long_commands_have_the_options_shown(page):
    assert unknown_options("".join(blocks(page, "bash"))) == []


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """The work directory of an egs/custom run, which also stands in for a checkout."""
    task, work = tmp_path_factory.mktemp("task"), tmp_path_factory.mktemp("work")
    run(RUN, *write_task(task), *SMALL, "--preset", "svm-paper", "--streams", "svm mvn anchor_rank", "--work", work)
    for name in "egs", "tests":
        (work / name).symlink_to(ROOT / name)
    (work.parent / "other-run").symlink_to(work)
    shutil.copy(work / "exp/scores/test/gmm", work / "plda_scores")
    return work, task


@pytest.mark.slow
@pytest.mark.kaldi
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "bash")], ids=lambda page: page.name)
def test_the_commands_run(work, page, tmp_path):
    folder, task = work
    if page.name == "data.md":  # It starts from audio, and writes its own data/.
        folder = tmp_path
        for wav in task.glob("[et][ne]*/*.wav"):
            (speaker := folder / "audio" / wav.parent.name / wav.name[:3]).mkdir(parents=True, exist_ok=True)
            shutil.copy(wav, speaker)
    for block in blocks(page, "bash"):
        script = LONG.sub(r"\1 --help", re.sub(r"(?m)^tests/run\.sh.*", "", block.replace("\\\n", "")))
        run(f"set -e\n{script}", cwd=folder)
    for block in blocks(page, "python"):
        run("python3", "-c", block, cwd=folder)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_functions_exist(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    for name in re.findall(r"`(sv(?:\.\w+)+)`", text):
        assert callable(pkgutil.resolve_name(name))


def test_the_tool_reference_is_up_to_date():
    assert run(ROOT / "docs/generate_tools.py", "--") == (ROOT / "docs/tools.md").read_text()
