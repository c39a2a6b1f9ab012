import os
import sys

from tests.helpers import ROOT, refusal, run


def test_a_copy_runs_with_the_python_that_made_it_even_after_a_move(here):
    run("create_recipe.py", "custom", "deep/a copy")
    copy = (here / "deep/a copy").rename(here / "it's moved")
    assert not [path for path in copy.rglob("*") if path.is_symlink()]
    bare = {"PATH": os.defpath}
    assert "--trials" in run(f'"{copy}/run.sh" --help 2>&1', env=bare)
    script = ". ./path.sh && utils/fix_data_dir.sh --help && python3 -c 'import sys; print(sys.prefix)'"
    assert run(script, cwd=copy, env=bare).strip() == sys.prefix


def test_nothing_is_overwritten_and_the_recipes_are_named(here):
    (here / "mine").mkdir()
    (here / "mine/run.sh").write_text("mine")
    assert "exists already" in refusal("create_recipe.py", "yoho", "mine")
    assert "an4, custom, librispeech, pretrained, sre12, yoho" in refusal("create_recipe.py", f"{ROOT}/egs/yoho", "new")
    assert [path.name for path in sorted(here.rglob("*"))] == ["mine", "run.sh"]
    assert (here / "mine/run.sh").read_text() == "mine"
