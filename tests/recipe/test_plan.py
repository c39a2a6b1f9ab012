"""From a command line to the streams, and the folders that they share."""

from collections import Counter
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
        ("a", "backend=rank", "the back end rank does not take the vectors of supervector"),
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


def test_the_plan_lists_what_each_gender_makes_once_and_an_extractors_own_training(here):
    plan("--streams", "svm wccn ivector_plda", "--ivector-dim", "30").write(Path("plan"), ["f", "m"])
    sections = [text.splitlines() for text in Path("plan").read_text().split("\n\n")[1:]]
    counts = Counter(lines[0].strip("[]") for lines in sections)
    assert [counts[kind] for kind in ("front_end", "ubm", "vectors", "projection", "backend")] == [1, 2, 4, 4, 6]
    _, male = (set(lines) for lines in sections if lines[0] == "[extractor_training]")
    assert male >= {"stream=ivector_plda", "ubm_dir=exp/m/ubm", "extractor_dir=exp/m/ivectors"}
    assert "training_step=steps/train_ivector_extractor.sh --ivector-dim=30 --num-iters=5" in male
