"""Adding speechocean762's training speakers, from a synthetic corpus in its layout."""

from pathlib import Path

from sv.io.audio import read_audio, wav_bytes
from sv.io.lists.datadir import DataDir
from sv.io.text import write_lines
from tests.frontend.signals import syllables
from tests.helpers import ROOT, refusal, run

TOOL = ROOT / "local/add_speechocean.py"


def write_corpus(count):
    speakers, content = [f"{number:04}" for number in range(count)], wav_bytes(syllables(0.1), 16000)
    for name in "corpus/train", "corpus/WAVE":
        Path(name).mkdir(parents=True)
    for speaker in speakers:
        Path(f"corpus/WAVE/0{speaker}0011.WAV").write_bytes(content)
    write_lines("corpus/train/wav.scp", (f"0{s}0011\tWAVE/0{s}0011.WAV" for s in speakers))
    write_lines("corpus/train/utt2spk", (f"0{s}0011 {s}" for s in speakers))
    write_lines("corpus/train/spk2gender", (f"{s}\tf" for s in speakers))
    tables = {"utt2spk": {"0002-a": "0002"}, "wav.scp": {"0002-a": "a.flac"}, "spk2gender": {"0002": "m"}}
    DataDir(tables | {"utt2session": {"0002-a": "chapter"}}).write("train")


def test_every_second_speaker_is_added_under_a_name_of_their_own(here):
    write_corpus(125)
    run(TOOL, "corpus", "train")
    data = DataDir.read("train")
    assert data.genders == {"0002": "m"} | {f"ocean{number:04}": "f" for number in range(0, 125, 2)}
    assert data.sessions["0002-a"] == "chapter"
    assert read_audio(data.tables["wav.scp"]["ocean0002-000020011"])[1] == 16000


def test_another_corpus_is_refused(here):
    write_corpus(10)
    assert "has 10 speakers" in refusal(TOOL, "corpus", "train")
