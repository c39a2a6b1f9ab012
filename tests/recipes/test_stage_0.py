"""Stage 0 of egs/librispeech, on a synthetic corpus of one utterance to a chapter."""

from pathlib import Path

import numpy as np
import soundfile

from corpus.voices import speak
from sv.io.text import read_table
from tests.helpers import ROOT, run

CHAPTERS = [("dev-other", speaker, 1) for speaker in range(10, 16)] + [("dev-clean", 20, 1), ("dev-clean", 20, 2)]


def test_noisy_copies_mismatched_anchors_noisy_tests_and_channels(here):
    for subset, speaker, chapter in CHAPTERS:
        path = here / f"corpus/{subset}/{speaker}/{chapter}/{speaker}-{chapter}-0.flac"
        path.parent.mkdir(parents=True)
        soundfile.write(path, speak(speaker, "f", chapter, 2, rate=16000).astype(np.int16), 16000)
    Path("corpus/SPEAKERS.TXT").write_text("".join(f"{speaker} | F |\n" for speaker in range(10, 21)))
    Path("my $channels/rooms").mkdir(parents=True)
    soundfile.write("my $channels/rooms/echo.wav", [0.5, 0, 0.2], 8000)

    options = "--corpus", "corpus", "--channels", "my $channels", "--mismatched-anchors", "true"
    run(ROOT / "egs/librispeech/run.sh", "--work", "work", "--stop-stage", "0", "--nj", "1", *options)
    assert len(read_table("work/data/train/wav.scp")) == 6 * 4
    names = ["dev_clean", "dev_clean_15db", "dev_clean_6db", "dev_clean_rooms"]
    assert list(read_table("work/data/test2enroll")) == names
    assert all(len(read_table(f"work/data/{name}/wav.scp")) == 1 for name in names)
    assert "extractor_dir=exp/anchors_mismatched\n" in Path("work/exp/plan").read_text()
