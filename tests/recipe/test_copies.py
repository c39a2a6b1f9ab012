import numpy as np
import pytest

from corpus.voices import speak
from sv.errors import InputError
from sv.frontend.augment import NoisyCopier, without_copies
from sv.frontend.speech import find_speech
from sv.io.lists.datadir import DataDir
from sv.recipe.copies import add_copies, babble_utterances, generate_noises

UTT2SPK = {f"s{speaker}-{take}": f"s{speaker}" for speaker in range(9) for take in range(2)}
DATA = DataDir({"utt2spk": UTT2SPK, "wav.scp": dict.fromkeys(UTT2SPK, "x.wav")})


def test_training_and_test_babble_share_no_speaker_even_after_copies_are_added():
    copied = add_copies(add_copies(DATA, DATA.tables["wav.scp"], "telephone"), DATA.tables["wav.scp"], "hvac")
    test, train = babble_utterances(DATA, "test"), babble_utterances(copied, "train")
    assert sorted(UTT2SPK[utt] for utt in test + train) == sorted(DATA.spk2utt)


def test_babble_without_any_audio_names_a_file(here):
    with pytest.raises(InputError, match=r"none of the 5 utterances .* x\.wav: No such file"):
        list(generate_noises(DATA, "train", 1, 8000))


def test_a_users_ids_are_never_taken_for_copies():
    wav = dict.fromkeys(["a", "a-babble", "a-hvac"], "x.wav")
    data = DataDir({"utt2spk": dict.fromkeys(wav, "s"), "wav.scp": wav})
    copied = add_copies(add_copies(data, wav, "hvac"), wav, "babble")
    assert len(copied.utt2spk) == 9
    assert without_copies(data.utt2spk) == without_copies(copied.utt2spk) == list(wav)


def test_a_noisy_copy_keeps_its_speaker_and_session_and_a_telephone_copy_is_a_new_anchor():
    noisy, telephone = (add_copies(DATA, {"s1-0": "y.wav"}, kind) for kind in ("babble", "telephone"))
    assert (noisy.utt2spk["s1-0-babble+copy"], noisy.sessions["s1-0-babble+copy"]) == ("s1", noisy.sessions["s1-0"])
    assert noisy.tables["utt2roles"]["s1-0-babble+copy"] == "background nap tnorm znorm"
    assert telephone.utt2spk["telephone-s1-0"] == "telephone-s1"
    assert telephone.tables["utt2roles"]["telephone-s1-0"] == "ubm mismatched"


def test_a_copy_has_the_noise_of_its_kind_and_depends_only_on_the_samples():
    tones = {
        name: 1000 * np.sin(2 * np.pi * hertz / 8000 * np.arange(40000))
        for name, hertz in [("hvac-0", 500), ("babble-0", 2000)]
    }
    speech = speak("a", "f", 0, 2)
    for kind, hertz in ("hvac", 500), ("babble", 2000):
        copy = NoisyCopier(tones).copies(speech)(kind).samples
        assert np.abs(np.fft.rfft(copy - speech)).argmax() * 8000 / len(speech) == hertz
        np.testing.assert_array_equal(NoisyCopier(tones).copies(speech.copy())(kind).samples, copy)


def test_no_copy_of_a_breathy_voice_is_drowned():
    copier = NoisyCopier({f"{kind}-0": np.random.default_rng(0).normal(0, 999, 40000) for kind in ("hvac", "babble")})
    for speaker in range(12):
        assert find_speech(copier.copies(speak(speaker, "fm"[speaker % 2], 0, 2))("hvac").samples, 8000).length > 4000
