import re

import numpy as np
import pytest
import soundfile

from sv.frontend.resample import resample
from sv.io.kaldi.tables import read_arrays
from sv.io.origin import origin_of
from tests.frontend.signals import RATE, real_speech, syllables, tone, write_wavs
from tests.helpers import attempt, refusal, run

TOOL = "compute_mfcc.py --sample-frequency=8000"
KALDI_CONFIGS = [
    "",
    "--sample-frequency=8000 --frame-length=20 --low-freq=20 --high-freq=3700 --num-ceps=20",
    "--sample-frequency=8000 --frame-length=25 --high-freq=3700 --num-ceps=23 --snip-edges=false",
    "--sample-frequency=8000 --frame-length=30 --frame-shift=12.5 --num-ceps=16 --window-type=hamming",
    "--sample-frequency=8000 --frame-length=32 --htk-compat=true --raw-energy=false --window-type=hanning",
    "--sample-frequency=8000 --htk-compat=true --use-energy=false --cepstral-lifter=0 --window-type=sine",
    "--sample-frequency=8000 --remove-dc-offset=false --preemphasis-coefficient=0 --window-type=rectangular",
    "--sample-frequency=8000 --round-to-power-of-two=false --energy-floor=1e6 --subtract-mean=true",
    "--sample-frequency=8000 --window-type=blackman --blackman-coeff=0.45 --high-freq=-200 --vtln-warp=0.9",
    "--sample-frequency=11025 --snip-edges=false --frame-shift=7 --num-mel-bins=30 --vtln-warp=1.1",
]


def assert_tables_agree(ours, theirs, tolerance=1e-2):
    ours, theirs = dict(read_arrays(ours)), dict(read_arrays(theirs))
    assert ours and list(ours) == list(theirs)
    for key in ours:
        np.testing.assert_allclose(ours[key], theirs[key], atol=tolerance, err_msg=key)


@pytest.mark.kaldi
@pytest.mark.speech
@pytest.mark.parametrize("config", KALDI_CONFIGS)
def test_equals_kaldi_on_real_speech(here, speech_data, config):
    rate = int(re.findall(r"frequency=(\d+)", config + "frequency=16000")[0])
    recordings = real_speech(speech_data, 6) | {"zeros": tone(1, 0), "brief": syllables()[3000:3400]}
    wavs = write_wavs("wav.scp", {key: (samples, rate) for key, samples in recordings.items()})
    (here / "mfcc.conf").write_text("".join(f"{option} # comment\n" for option in [*config.split(), "--dither=0"]))
    run("compute_mfcc.py", "--config=mfcc.conf", wavs, "ark:ours")
    run("compute-mfcc-feats", "--config=mfcc.conf", wavs, "ark:theirs")
    # Kaldi's FFT for other lengths is itself over 0.01 away from a float64 computation.
    assert_tables_agree("ark:ours", "ark:theirs", 5e-2 if "power-of-two=false" in config else 1e-2)


@pytest.mark.kaldi
def test_warps_by_speaker_and_durations_equal_kaldis(here):
    write_wavs("wav.scp", {"a": syllables(1), "b": syllables(1.5, seed=1)})
    (here / "utt2spk").write_text("a ann\nb bo\n")
    (here / "warps").write_text("ann 0.9\nbo 1.15\n")
    options = "--sample-frequency=8000 --dither=0 --vtln-map=ark:warps --utt2spk=ark:utt2spk"
    run(f"wav-copy scp:wav.scp ark:- | compute_mfcc.py {options} --write-utt2dur=ark,t:ours.dur ark:- ark:ours")
    run(f"compute-mfcc-feats {options} --write-utt2dur=ark,t:theirs.dur scp:wav.scp ark:theirs")
    assert_tables_agree("ark:ours", "ark:theirs")
    assert (here / "ours.dur").read_text().split() == (here / "theirs.dur").read_text().split()


@pytest.mark.kaldi
def test_has_every_option_of_kaldis_with_its_default():
    theirs = dict(re.findall(r'--([\w-]+) .*default = "?([^")]*)', attempt("compute-mfcc-feats --help").stderr))
    lines = re.findall(r"(?m)^  --([\w-]+) .*?(?:default (\S+)\))?$", attempt("compute_mfcc.py --help").stderr)
    assert {name for name, _ in theirs.items() - lines} == {"help", "allow-downsample"}


def test_higher_rates_are_resampled(here):
    original = syllables(1)
    recordings = {str(rate): (resample(original, RATE, rate), rate) for rate in (8000, 16000, 44100)}
    run(f"{TOOL} --high-freq=3400 {write_wavs('wav.scp', recordings)} ark:feats")
    feats = dict(read_arrays("ark:feats"))
    assert np.abs(feats["16000"] - feats["8000"]).mean() < 1 > np.abs(feats["44100"] - feats["8000"]).mean()
    assert origin_of("ark:feats")["high-freq"] == "3400"


def test_rate_that_may_not_be_changed_is_refused_with_the_id_and_both_rates(here):
    wavs = write_wavs("wav.scp", {"call": syllables(1)})
    assert re.search("call .*8000 Hz.*=16000", refusal(f"compute_mfcc.py {wavs} ark:feats"))
    assert re.search(
        "call .*8000 Hz.*=4000", refusal(f"{TOOL} --sample-frequency=4000 --allow-downsample=f {wavs} ark:feats")
    )
    assert not (here / "feats").exists()
    run(f"compute_mfcc.py --allow-upsample {wavs} ark:feats")
    assert dict(read_arrays("ark:feats"))["call"].shape == (98, 13)


def test_float_audio_is_on_the_16_bit_scale(here):
    soundfile.write("tone.wav", tone(1, 0.3), RATE, subtype="FLOAT")
    (here / "wav.scp").write_text("tone tone.wav\n")
    run(f"{TOOL} scp:wav.scp ark:feats")
    assert dict(read_arrays("ark:feats"))["tone"][:, 0] == pytest.approx(np.log(100 * (0.3 * 32768) ** 2), abs=1e-3)


def test_dither_is_the_same_under_any_name_and_order(here):
    one, other = syllables(1), syllables(1, seed=1)
    run(f"{TOOL} {write_wavs('first.scp', {'a': one, 'b': other})} ark:first")
    run(f"{TOOL} {write_wavs('second.scp', {'c': other, 'd': one})} ark:second")
    np.testing.assert_array_equal(dict(read_arrays("ark:first"))["a"], dict(read_arrays("ark:second"))["d"])


def test_empty_table_is_an_error(here):
    assert "empty" in refusal(f"{TOOL} ark:/dev/null ark:feats")
