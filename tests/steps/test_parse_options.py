import shlex

import pytest

from tests.helpers import ROOT, attempt, refusal, run

SCRIPT = f"""#!/usr/bin/env bash
# Show the options.
#
# Usage: show.sh [options] <dir>

num_gauss=4  # Gaussians
loud=false  # Shout
name=  # Anything
. {shlex.quote(str(ROOT / "utils/step.sh"))}
echo "$num_gauss|$loud|$name|$1"
"""


@pytest.fixture(autouse=True)
def script(here):
    (here / "show.sh").write_text(SCRIPT)
    (here / "show.sh").chmod(0o755)


def test_values_stay_text(here):
    assert run("./show.sh", "--name", "$(touch x) '", "--loud", "--num_gauss=8", "a b") == "8|true|$(touch x) '|a b\n"
    assert not (here / "x").exists()


def test_the_command_line_wins_over_a_config_saved_on_windows(here):
    (here / "conf").write_bytes(b"\xef\xbb\xbfnum_gauss=16 # many\r\n\r\nname='a b'\r\nloud=true\r\n")
    assert run("./show.sh", "--loud", "false", "--config", "conf", "d") == "16|false|a b|d\n"


@pytest.mark.parametrize(
    ("words", "config", "message"),
    [
        (["--PATH", "x"], "", "unknown option --PATH"),
        (["--num-gauss", "1.5"], "", "whole number"),
        (["--loud=yes"], "", "true or false"),
        (["--config", "conf"], "num_gaus=3", "unknown setting num_gaus"),
        (["--config", "conf"], "--num-gauss=3\nname=x", "name=value"),
        (["--config", "conf"], "num_gauss = 3\nname=x", "name=value"),
        (["--config", "conf"], "name=$(date)", "name=value"),
    ],
)
def test_a_wrong_option_is_refused(here, words, config, message):
    (here / "conf").write_text(config)
    assert message in refusal("./show.sh", *words, "d")


@pytest.mark.parametrize(
    "script",
    sorted([*ROOT.glob("egs/*/run.sh"), *ROOT.glob("steps/*.sh")]),
    ids=lambda path: str(path.relative_to(ROOT)),
)
def test_every_script_explains_itself(script):
    if script.stat().st_mode & 0o100:
        result = attempt(script, "--help")
        assert result.returncode == 0 and "Usage:" in result.stderr and "--nj" in result.stderr
    else:
        assert "Usage:" not in script.read_text()
