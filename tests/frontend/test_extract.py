import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from sv.errors import InputError, UnusableError
from sv.frontend.extract import DenoiseSettings, FrontEnd
from sv.frontend.mfcc import MfccSettings, compute_mfcc
from sv.frontend.vad import VadSettings
from sv.frontend.wiener import wiener_filter
from tests.frontend.signals import RATE, is_syllable, syllables, white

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
    np.testing.assert_array_equal(front_end(denoise).extract(samples)[0], expected)


@every_denoising
@pytest.mark.parametrize("snip_edges", [True, False])
def test_decisions_line_up_with_the_frames(denoise, snip_edges):
    feats, voiced = front_end(denoise, snip_edges=snip_edges).extract(syllables())
    assert len(voiced) == len(feats)
    assert accuracy(voiced, 0.015 if snip_edges else 0.00625) > 0.92


def test_denoising_finds_the_pauses_in_loud_noise():
    samples = syllables(6) + white(6, 500)
    assert accuracy(front_end().voiced(samples)) > 0.9
    assert front_end((False, False)).voiced(samples).all()


@every_denoising
@pytest.mark.parametrize("samples", [white(5, 20), white(5, 20) + 500, white(5, 0)], ids=["faint", "offset", "zeros"])
def test_faint_steady_noise_is_not_speech(denoise, samples):
    feats, voiced = front_end(denoise).extract(samples)
    assert np.isfinite(feats).all() and not voiced.any()


def test_loud_steady_noise_is_not_speech_after_denoising():
    assert not front_end().voiced(white(5, 1000)).any()


@every_denoising
def test_a_click_does_not_wipe_out_quiet_speech(denoise):
    samples = syllables() / 20
    samples[10000:10040] = 32000 * (-1) ** np.arange(40)
    assert accuracy(front_end(denoise).voiced(samples)) > 0.85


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
    assert accuracy(front_end((False, True), sample_frequency=16000).voiced(syllables(rate=16000))) > 0.92


def test_origin_tells_whether_the_features_were_denoised():
    assert front_end((True, False)).origin() == MFCC.origin() | {"wiener": "true"}
    assert front_end((False, True)).origin()["wiener"] == "false"


def test_working_memory_is_a_few_copies_of_the_samples():
    samples = np.tile(syllables(), 40)
    extract = front_end(snip_edges=False).extract
    extract(samples[:RATE])
    tracemalloc.start()
    extract(samples)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * samples.nbytes
