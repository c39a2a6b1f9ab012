"""Stage 0 decodes each file once, however many of its steps need the samples."""

import os
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import soundfile

from corpus.voices import speak
from tests.helpers import ROOT, run

# Imported in place of soundfile. It notes each file from which libsndfile is asked for samples.
SPY = """
import os, sys
sys.path.remove(os.path.dirname(__file__))
del sys.modules["soundfile"]
import soundfile
read = soundfile.SoundFile.read
def noted(sound, *arguments, **options):
    if not sound.tell():
        with open(os.path.dirname(__file__) + "/decodes", "a") as log:
            print(os.path.basename(sound.name.name), file=log)
    return read(sound, *arguments, **options)
soundfile.SoundFile.read = noted
"""
CHAPTERS = [("dev-other", speaker, 1) for speaker in range(10, 16)] + [("dev-clean", 20, 1), ("dev-clean", 20, 2)]


@pytest.fixture
def files(here):
    """A LibriSpeech of one utterance to a chapter, at 16 kHz."""
    paths = [here / f"corpus/{subset}/{who}/{chapter}/{who}-{chapter}-0.flac" for subset, who, chapter in CHAPTERS]
    for path, (_, speaker, chapter) in zip(paths, CHAPTERS, strict=True):
        path.parent.mkdir(parents=True)
        soundfile.write(path, speak(speaker, "f", chapter, 2, rate=16000).astype(np.int16), 16000)
    Path("corpus/SPEAKERS.TXT").write_text("".join(f"{speaker} | F |\n" for speaker in range(10, 21)))
    return paths


def stage_0(recipe, *options):
    Path("spy").mkdir()
    Path("spy/soundfile.py").write_text(SPY)
    command = ROOT / "egs" / recipe / "run.sh", "--work", "work", "--stop-stage", "0", "--nj", "1", *options
    run(*command, env=os.environ | {"PYTHONPATH": os.path.abspath("spy")})
    assert not Path("work/data/.kept").exists()
    return Counter(Path("spy/decodes").read_text().split())


def test_librispeech_with_noisy_copies_mismatched_anchors_noisy_tests_and_channels(files):
    Path("channels/rooms").mkdir(parents=True)
    soundfile.write("channels/rooms/echo.wav", [0.5, 0, 0.2], 8000)
    decodes = stage_0("librispeech", "--corpus", "corpus", "--channels", "channels", "--mismatched-anchors", "true")
    assert decodes == {path.name: 1 for path in files}
    assert len(Path("work/data/train/wav.scp").read_text().splitlines()) == 6 * 4


def test_custom_with_the_search_for_shared_audio_and_for_the_band(files):
    for name, paths in {"train": files[:6], "enroll": files[6:7], "test": files[7:]}.items():
        Path(name).mkdir()
        Path(name, "wav.scp").write_text("".join(f"{path.stem} {path}\n" for path in paths))
        Path(name, "utt2spk").write_text("".join(f"{path.stem} {path.stem[:2]}\n" for path in paths))
    Path("trials").write_text("20 20-2-0\n")
    inputs = [word for name in ("train", "enroll", "test", "trials") for word in (f"--{name}", name)]
    assert stage_0("custom", *inputs, "--preset", "wideband") == {path.name: 1 for path in files}
    assert len(Path("work/data/enroll/wav.scp").read_text().splitlines()) == 3
