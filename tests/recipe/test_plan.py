"""From a command line to the streams, and the folders that they share."""

from pathlib import Path

import pytest

from sv.errors import InputError
from sv.recipe.command_line import Options
from sv.recipe.plan import Plan
from tests.helpers import ROOT


def plan(*words):
    options = Options(ROOT / "egs/custom/run.sh", ROOT, "run.py")
    options.settle(["--work", "work", *words])
    return Plan.of(options)


@pytest.mark.parametrize("preset", sorted(path.stem for path in ROOT.glob("conf/*.preset")))
def test_every_preset_describes_streams(here, preset):
    assert plan("--preset", preset).streams


def test_streams_share_exactly_what_they_have_in_common(here):
    files = {"soft": "svm_c=0.01", "big": "num_gauss=512", "wide": "mfcc_config=conf/mfcc_wideband.conf"}
    for name, text in files.items():
        Path(f"{name}.conf").write_bytes(f"\ufeff# Saved on Windows\r\n{text}\r\n".encode())
    found = plan("--preset", "svm-paper", "--streams", "svm anchor_rank soft.conf big.conf wide.conf")
    shared = {
        stream.name: [folder for folder in stream.folders.values() if "/" not in folder] for stream in found.streams
    }
    assert shared == {
        "svm": ["sets", "ubm", "supervectors", "nap", "svm"],
        "anchor_rank": ["sets", "ubm", "anchors", "anchors"],
        "soft": ["sets", "ubm", "supervectors", "nap"],
        "big": ["sets"],
        "wide": [],
    }
    assert found.sample_rate == 16000


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a", "nap_rnak=3", "a.conf: unknown option --nap-rnak; did you mean --nap-rank"),
        ("a", "svm_c=0", "a.conf: --svm-c must be at least"),
        ("a", "backend=rank", "anchor vectors go with"),
        ("a", "--backend=svm", "not a file of name=value lines"),
        ("fusion", "", "name of another score"),
        ("anti", "", "name of another score"),
        ("svm", "", "different names"),
    ],
)
def test_a_wrong_stream_file_is_refused_before_any_work(here, name, text, message):
    Path(f"{name}.conf").write_text(text)
    with pytest.raises(InputError, match=message):
        plan("--streams", f"svm {name}.conf")


def test_a_value_comes_from_the_command_line_then_earlier_runs_then_the_preset(here):
    Path("work/exp").mkdir(parents=True)
    Path("work/exp/options").write_text("preset anchor-paper\nnap_rank 7\nrelevance 3.0\n")
    Path("config").write_text("nap_rank=8\nsvm_c=$((2 * 3))\n")
    settings = plan("--nap-rank=9", "--config", "config").settings["svm"]
    assert [settings[name] for name in ("nap-rank", "svm-c", "relevance", "num-gauss")] == ["9", "6", "3", "64"]
