"""What a user calls an utterance must not make it one of our noisy copies."""

from pathlib import Path

import pytest

from sv.io.lists.datadir import DataDir
from tests.daily.stored import SYSTEM, audio, score_lines
from tests.helpers import ROOT, run

WCCN_SYSTEM = ROOT / "tests/fixtures/daily_v3/system"  # It makes no copies, as SYSTEM does, but would treat them apart.


def scores(name, wavs, originals=None, system=SYSTEM):
    tables = {"utt2spk": dict.fromkeys(wavs, "fay"), "wav.scp": {utt: str(wav) for utt, wav in wavs.items()}}
    tables["spk2gender"] = {"fay": "f"}
    DataDir(tables | ({"utt2uniq": originals} if originals else {})).write(name)
    DataDir({"utt2spk": {"t": "t"}, "wav.scp": {"t": str(audio("fiona-1"))}}).write("test")
    Path("trials").write_text("fay t\n")
    run("score_trials.py", system, name, "test", "trials", f"{name}.scores")
    return [score for _, _, score in score_lines(Path(f"{name}.scores"))]


@pytest.mark.parametrize("system", [SYSTEM, WCCN_SYSTEM], ids=["with copies", "without"])
def test_a_users_utterance_is_enrolled_whatever_it_is_called(here, system):
    expected = pytest.approx(scores("plain", {"a": audio("fay-0"), "b": audio("fay-1")}, system=system), abs=1e-3)
    wavs = {"a": audio("fay-0"), "a-babble": audio("fay-1")}
    assert scores("alike", wavs, system=system) == expected
    assert scores("augmented", wavs, {"a-babble": "a"}, system) == expected


@pytest.mark.parametrize("copy", ["a-hvac+copy", "a-hvac"], ids=["today's name", "that of 0.3.0"])
def test_the_copies_that_a_run_made_are_not_enrolled_again(here, copy):
    Path("audio").mkdir()
    Path("audio/hvac.1.ark").write_bytes(b"a " + audio("fay-1").read_bytes())
    wavs = {"a": audio("fay-0"), copy: here / "audio/hvac.1.ark:2"}
    expected = scores("plain", {"a": audio("fay-0")})
    assert scores("run", wavs, {"a": "a", copy: "a"}) == pytest.approx(expected, abs=1e-3)
