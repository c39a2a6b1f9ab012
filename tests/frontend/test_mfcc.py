from dataclasses import replace

import numpy as np
import pytest
from scipy.fft import dct

from sv.errors import InputError, UnusableError
from sv.frontend import framing
from sv.frontend.mfcc import MfccSettings, compute_mfcc
from tests.frontend.signals import RATE, syllables, tone

PLAIN = MfccSettings(sample_frequency=RATE, dither=0)
DITHERED = replace(PLAIN, dither=1)


def plain_mfcc(frame):
    frame = frame - frame.mean()
    shaped = (frame - 0.97 * np.r_[frame[0], frame[:-1]]) * np.hanning(200) ** 0.85
    power, mels = np.abs(np.fft.rfft(shaped, 256)) ** 2, 1127 * np.log(1 + np.arange(129) * 31.25 / 700)
    edges = np.linspace(1127 * np.log(1 + 20 / 700), mels[-1], 25)
    bands = [power @ np.interp(mels, edges[band : band + 3], [0, 1, 0]) for band in range(23)]
    cepstra = dct(np.log(bands), norm="ortho")[:13] * (1 + 11 * np.sin(np.pi * np.arange(13) / 22))
    return np.r_[np.log(frame @ frame), cepstra[1:]]


@pytest.mark.parametrize("block", [1, 7, 128])
def test_matches_the_plain_formula_at_any_block_size(monkeypatch, block):
    monkeypatch.setattr(framing, "BLOCK_FRAMES", block)
    samples = syllables(1).astype(np.float64) + 300
    expected = [plain_mfcc(samples[start : start + 200]) for start in range(0, RATE - 199, 80)]
    feats = compute_mfcc(samples, PLAIN)
    assert feats.dtype == np.float32
    np.testing.assert_allclose(feats, expected, atol=2e-3)


@pytest.mark.parametrize(
    ("length", "snip_edges", "frames"),
    [(200, True, 1), (279, True, 1), (280, True, 2), (40, False, 1), (119, False, 1), (120, False, 2)],
)
def test_frame_counts_are_kaldis(length, snip_edges, frames):
    assert compute_mfcc(syllables(1)[:length], replace(PLAIN, snip_edges=snip_edges)).shape == (frames, 13)


@pytest.mark.parametrize("settings", [PLAIN, DITHERED])
def test_log_energy_is_on_the_16_bit_scale(settings):
    assert compute_mfcc(tone(1, 1000), settings)[:, 0] == pytest.approx(np.log(200 * 1000**2 / 2), abs=1e-3)


def test_dither_has_the_stated_deviation():
    energies = np.exp(compute_mfcc(tone(10, 0), replace(PLAIN, dither=3))[:, 0])
    assert energies.mean() == pytest.approx(199 * 9, rel=0.02)


def test_dither_depends_only_on_the_samples_and_the_seed():
    samples = syllables(1)
    feats = compute_mfcc(samples, DITHERED)
    np.testing.assert_array_equal(compute_mfcc(samples.astype(np.int16), DITHERED), feats)
    assert not np.array_equal(compute_mfcc(samples, replace(DITHERED, seed=1)), feats)


def test_dither_survives_rounding_but_differs_between_recordings_of_one_length():
    def dither_alone(samples):
        return compute_mfcc(np.pad(samples, (800, 0)), DITHERED)[:5]

    samples = syllables(1)
    np.testing.assert_array_equal(dither_alone(np.nextafter(samples, np.inf)), dither_alone(samples))
    assert not np.array_equal(dither_alone(syllables(1, seed=1)), dither_alone(samples))


def test_origin_holds_what_changes_the_features():
    assert replace(PLAIN, seed=4, allow_upsample=True).origin() == PLAIN.origin()
    assert replace(PLAIN, low_freq=100).origin() == PLAIN.origin() | {"low-freq": "100", "postprocess": "none"}


def test_minimum_duration_is_enforced():
    with pytest.raises(UnusableError, match="1 s is shorter than --min-duration=2"):
        compute_mfcc(syllables(1), replace(PLAIN, min_duration=2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_ceps": 24}, "cannot exceed --num-mel-bins"),
        ({"high_freq": 7600}, "end by 4000 Hz"),
        ({"low_freq": 3900, "high_freq": -200}, "3900 to 3800 Hz"),
        ({"num_mel_bins": 200}, "too many"),
        ({"sample_frequency": 8000.5}, "whole number"),
        ({"vtln_warp": 0.9, "low_freq": 200}, "--vtln-low"),
    ],
)
def test_impossible_settings_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        replace(PLAIN, **options)
