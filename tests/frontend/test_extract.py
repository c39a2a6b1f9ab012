import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from corpus.voices import speak
from sv.errors import InputError, UnusableError
from sv.frontend.extract import DenoiseSettings, FrontEnd
from sv.frontend.mfcc import MfccSettings, compute_mfcc
from sv.frontend.postprocess import PostprocessSettings, postprocess
from sv.frontend.vad import VadSettings
from sv.frontend.wiener import wiener_filter
from tests.frontend.signals import RATE, is_syllable, syllables, tone, white

MFCC = MfccSettings(sample_frequency=RATE, frame_length=30, frame_shift=12.5, num_ceps=16)
every_denoising = pytest.mark.parametrize("denoise", [(True, True), (True, False), (False, True), (False, False)])


def front_end(denoise=(True, True), **mfcc):
    return FrontEnd(replace(MFCC, **mfcc), VadSettings(), DenoiseSettings(*denoise))


def accuracy(voiced, offset=0.015):
    return np.mean(voiced == is_syllable(offset + 0.0125 * np.arange(len(voiced))))


@every_denoising
def test_mfccs_come_from_the_wiener_output_alone(denoise):
    samples = syllables() + white(3, 100)
    expected = compute_mfcc(wiener_filter(samples) if denoise[0] else samples, MFCC)
    np.testing.assert_array_equal(front_end(denoise).analyse(samples)[0], expected)


@every_denoising
@pytest.mark.parametrize("snip_edges", [True, False])
def test_decisions_line_up_with_the_frames(denoise, snip_edges):
    feats, voiced = front_end(denoise, snip_edges=snip_edges).extract(syllables())
    assert len(voiced) == len(feats)
    assert accuracy(voiced, 0.015 if snip_edges else 0.00625) > 0.92


def test_denoising_finds_the_pauses_in_loud_noise():
    samples = syllables(6) + white(6, 500)
    assert accuracy(front_end().extract(samples)[1]) > 0.9
    assert front_end((False, False)).analyse(samples)[1].all()


@every_denoising
@pytest.mark.parametrize("samples", [white(5, 20), white(5, 20) + 500, white(5, 0)], ids=["faint", "offset", "zeros"])
def test_faint_steady_noise_is_not_speech(denoise, samples):
    feats, voiced = front_end(denoise).extract(samples)
    assert np.isfinite(feats).all() and not voiced.any()


def test_loud_steady_noise_is_not_speech_after_denoising():
    assert not front_end().extract(white(5, 1000))[1].any()


@every_denoising
def test_a_click_does_not_wipe_out_quiet_speech(denoise):
    samples = syllables() / 20
    samples[10000:10040] = 32000 * (-1) ** np.arange(40)
    assert accuracy(front_end(denoise).extract(samples)[1]) > 0.85


@every_denoising
@pytest.mark.parametrize(("gain", "offset"), [(10**-1.5, 0), (3, 0), (1, 3277), (1 + 2e-7, 0)])
def test_gain_and_offset_change_nothing(denoise, gain, offset):
    samples = speak("a", "m", 0, 3)
    (feats, voiced), (changed, chosen) = (front_end(denoise).extract(x) for x in (samples, gain * samples + offset))
    np.testing.assert_array_equal(chosen, voiced)
    # Cepstra spread by about 10, and another dither alone would move them by 1.
    np.testing.assert_allclose(changed[voiced], feats[voiced], atol=0.02)


@pytest.mark.parametrize(
    "sound",
    [tone(2, 9000), white(2, 3000), white(2, 30000) * np.exp(-np.arange(16000) / 2000)],
    ids=["beep", "rain", "bang"],
)
def test_a_sound_before_the_speech_reaches_neither_denoising_nor_rasta_nor_derivatives(sound):
    speech = np.r_[white(0.4, 5), speak("a", "f", 0, 3) / 10]
    # The reference has silence for the sound. Two seconds are a whole number of frames and of voicing steps.
    expected, found = (
        postprocess(*front_end().extract(np.r_[before, speech]), PostprocessSettings(norm_means=False, norm_vars=False))
        for before in (np.zeros_like(sound), sound)
    )
    assert len(found) == pytest.approx(len(expected), abs=2)
    # A margin that is longer or shorter by a frame moves the dither, which accounts for a few percent.
    assert np.std(found[-200:] - expected[-200:]) < 0.1 * expected.std()


@pytest.mark.parametrize("seed", range(5))
def test_a_word_without_a_pause_is_kept_whole_and_not_taken_for_noise(seed):
    word = np.r_[syllables(0.6, seed)[2400:], syllables(1.2, seed)[7200:8400]]
    feats, voiced = front_end().extract(word)
    assert voiced.mean() > 0.9
    after_a_pause = front_end().analyse(np.r_[white(0.5, 1), word])[0][40:]
    taken_for_noise = front_end().analyse(word)[0]
    assert np.abs(feats - after_a_pause)[:, 1:].mean() < np.abs(taken_for_noise - after_a_pause)[:, 1:].mean() / 2


def test_noise_is_suppressed_even_if_the_recording_starts_in_a_vowel():
    noisy = syllables(4) + white(4, 200)
    whole, cut = front_end().extract(noisy)[0][28:], front_end().extract(noisy[2800:])[0]
    plain = front_end().analyse(noisy[2800:])[0]
    assert np.abs(cut - whole)[:, 1:].mean() < np.abs(plain - whole)[:, 1:].mean() / 2


@pytest.mark.parametrize("snip_edges", [True, False])
@pytest.mark.parametrize("extra", [0, 49, 50, 99])
def test_frames_keep_their_places_when_a_sound_is_cut_from_the_middle(snip_edges, extra):
    samples = np.r_[syllables(2.4), tone(2.4, 5000), syllables(2.5, seed=1)[: 19100 + extra]]
    extractor = front_end((False, False), snip_edges=snip_edges, dither=0)
    feats, voiced = extractor.extract(samples)
    assert voiced[:190].sum() > 70 and not voiced[195:380].any() and voiced[380:].sum() > 70
    errors = np.abs(feats - compute_mfcc(samples, extractor.mfcc))[voiced, 1:].max(axis=1)
    assert np.sort(errors)[-4] < 0.01  # Only the frames at the join and at the end differ.


def test_stretch_of_zeros_without_dither_gives_finite_features():
    feats, voiced = front_end(dither=0).extract(np.r_[syllables(1.2), np.zeros(30 * RATE), syllables(1.2)])
    assert np.isfinite(feats).all() and voiced[:90].any() and voiced[-90:].any() and not voiced[200:-200].any()


@pytest.mark.parametrize("length", [0, 80, 239])
def test_less_than_a_frame_is_unusable(length):
    with pytest.raises(UnusableError, match="too short for one frame"):
        front_end().extract(np.ones(length, np.float32))


def test_wiener_filter_refuses_other_rates_and_the_rest_works_at_them():
    with pytest.raises(InputError, match="--sample-frequency=8000 or --wiener=false"):
        front_end(sample_frequency=16000)
    assert accuracy(front_end((False, True), sample_frequency=16000).extract(syllables(rate=16000))[1]) > 0.92


def test_origin_tells_whether_the_features_were_denoised():
    assert front_end((True, False)).origin() == MFCC.origin() | {"wiener": "true"}
    assert front_end((False, True)).origin()["wiener"] == "false"


def test_working_memory_is_a_few_copies_of_the_samples():
    samples = np.tile(syllables(), 120)  # Long enough to outweigh the 12 MB that a block of voicing takes.
    extract = front_end(snip_edges=False).extract
    extract(samples[:RATE])
    tracemalloc.start()
    extract(samples)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * samples.nbytes
