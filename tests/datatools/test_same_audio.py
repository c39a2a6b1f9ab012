"""Shared audio is found by its samples. The tests know the truth, because they cut and convert the audio themselves."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from sv.datatools import audio_copies
from sv.datatools.same_audio import shared_audio
from sv.io.audio import wav_bytes
from sv.io.lists.datadir import DataDir
from tests.helpers import ROOT

pytestmark = pytest.mark.usefixtures("here")

SHARED = {("a", "b")}
BEEP = np.rint(3000 * np.sin(np.arange(80000) * 2 * np.pi * 443 / 8000))


def noise(seed, seconds=6):
    return np.random.default_rng(seed).integers(-3000, 3000, int(8000 * seconds))


def saved(name, *pieces, **options):
    soundfile.write(name, np.concatenate(pieces).astype(np.int16), 8000, **options)
    return name


def directory(**wavs):
    return DataDir({"utt2spk": dict.fromkeys(wavs, "s"), "wav.scp": wavs})


def segmented(value, **segments):
    lines = {utt: f"r {times}" for utt, times in segments.items()}
    return DataDir({"utt2spk": dict.fromkeys(segments, "s"), "wav.scp": {"r": value}, "segments": lines})


def shared(first, second):
    return shared_audio(directory(a=first), directory(b=second))


@pytest.fixture(params=[0, audio_copies.ALLOWANCE], ids=["large corpus", "small corpus"])
def any_size(request, monkeypatch):
    monkeypatch.setattr(audio_copies, "ALLOWANCE", request.param)


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("seconds", [0.02, 6])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("x.flac", {}),
        ("x.aiff", {}),
        ("x.nist", {}),
        ("x.caf", {"subtype": "ALAC_16"}),
        ("x.wav", {"subtype": "PCM_24"}),
    ],
)
def test_a_lossless_copy_is_found_under_any_name(name, options, seconds):
    first = directory(a=saved("a.wav", noise(0, seconds)), c=saved("c.wav", noise(1, seconds)))
    second = directory(b=saved(name, noise(0, seconds), **options), c=saved("d.wav", noise(2, seconds)))
    assert shared_audio(first, second) == SHARED


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize(
    "value",
    [
        "cat x.flac | cat |",
        "decode_audio.py --sample-frequency=4000 x.flac |",
        "/absent/flac -c -d -s x.flac |",
        "/absent/ffmpeg -v 8 -i x.flac -f wav -acodec pcm_s16le - |",
        "/absent/sox x.flac -r 8000 -t wav - |",
        "sph2pipe -f wav -p -c 2 x.flac |",
        "decode_audio.py --channel=1 call.wav |",
        "wav.ark:2",
    ],
)
def test_a_copy_is_found_through_commands_channels_and_archives(value):
    saved("x.flac", noise(0))
    saved("call.wav", np.stack([noise(1), noise(0)], 1))
    Path("wav.ark").write_bytes(b"b " + wav_bytes(noise(0), 8000))
    assert shared(saved("a.wav", noise(0)), value) == SHARED
    assert not shared(saved("c.wav", noise(2)), value)


def test_the_sides_of_a_call_differ_unless_it_is_mono():
    saved("call.wav", np.stack([noise(1), noise(0)], 1))
    saved("mono.wav", noise(0))
    assert not shared("sph2pipe -f wav -c 1 call.wav |", "sph2pipe -f wav -c 2 call.wav |")
    assert shared("sph2pipe -f wav -c 1 mono.wav |", "sph2pipe -f wav -c 2 mono.wav |") == SHARED


@pytest.mark.parametrize(("start", "end"), [(0, 9000), (12345, 20001), (30001, None)])
def test_a_cut_piece_is_found(start, end):
    whole, piece = saved("a.wav", noise(0)), saved("b.flac", noise(0)[start:end])
    assert shared(whole, piece) == shared(piece, whole) == SHARED


def test_only_the_segments_that_overlap_a_copy_or_piece_share_it():
    first = segmented(saved("a.wav", noise(0)), early="0 2", a="2 4", late="4 -1")
    assert shared_audio(first, directory(b=saved("b.wav", noise(0)[16000:32000]))) == SHARED
    assert shared_audio(first, segmented(saved("c.flac", noise(0)), b="2.5 3")) == SHARED


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("padding", [np.zeros(40000), BEEP[:4000]])
def test_added_silence_or_a_beep_does_not_hide_a_copy(padding):
    assert shared(saved("a.wav", noise(0)), saved("b.wav", padding, noise(0), padding)) == SHARED


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("sound", [np.zeros(40000), BEEP, noise(9)], ids=["silence", "tone", "jingle"])
def test_a_sound_before_or_after_different_speech_is_not_shared_audio(sound):
    first = saved("a.wav", sound, noise(0, 1), sound)
    assert not shared(first, saved("b.wav", sound, noise(1, 1), sound))


@pytest.mark.parametrize("level", [0, 8])
def test_digital_silence_is_not_shared_audio(level):
    assert not shared(saved("a.wav", np.full(8000, level)), saved("b.wav", np.full(8000, level)))


def test_augmented_copies_share_what_their_original_does_and_are_not_made():
    first = directory(a=saved("a.wav", noise(0)), noisy="touch made; cat a.wav |")
    first.tables["utt2uniq"] = {"noisy": "a"}
    assert shared_audio(first, directory(b=saved("b.flac", noise(0)))) == SHARED | {("noisy", "b")}
    assert not Path("made").exists()


def test_shortened_mu_law_is_known_by_its_samples_in_a_corpus_of_any_size(monkeypatch):
    for name in "abcd":
        shutil.copy(ROOT / "tests/fixtures/sphere/ulaw_shorten_v2.sph", name)
    monkeypatch.setattr(audio_copies, "ALLOWANCE", 0)
    assert shared("c", str(ROOT / "tests/fixtures/sphere/expected_ulaw.wav")) == SHARED
    assert shared("sph2pipe -f wav -c 2 a |", "sph2pipe -f wav -c 2 b |") == SHARED
    assert not shared("sph2pipe -f wav -c 1 a |", "sph2pipe -f wav -c 2 d |")


def test_unreadable_audio_is_left_for_feature_extraction_to_report():
    Path("junk.wav").write_bytes(b"junk")
    assert not shared_audio(directory(a="junk.wav", c="absent.wav"), directory(b="false |", d=saved("d.wav", noise(0))))


def test_a_file_that_is_rewritten_is_judged_by_its_new_audio():
    first = directory(a=saved("a.wav", noise(1)))
    assert shared_audio(first, directory(b=saved("b.wav", noise(1)))) == {("a", "b")}
    assert not shared_audio(first, directory(b=saved("b.wav", noise(2)[:-1])))


def test_in_a_large_corpus_only_suspects_are_read_to_the_end_and_nothing_is_read_again(monkeypatch):
    reads, read = [], audio_copies._read
    monkeypatch.setattr(audio_copies, "ALLOWANCE", 0)
    monkeypatch.setattr(audio_copies, "_read", lambda *call: reads.append(call) or read(*call))
    first = directory(**{f"u{seed}": saved(f"{seed}.wav", noise(seed)) for seed in range(5)})
    assert len(shared_audio(first, first)) == 5
    assert shared_audio(first, directory(b=saved("b.flac", noise(3)))) == {("u3", "b")}
    assert sorted(Path(source.name).name for source, to_the_end in reads if to_the_end) == ["3.wav", "b.flac"]
    assert len(reads) == 8
