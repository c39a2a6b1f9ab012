"""Deciding from samples of a recording."""

import numpy as np
import pytest

from sv import daily
from sv.daily.sampling import is_plainly_one_voice, most_unlike, sample_of_stretch, sample_of_whole
from sv.frontend.features import WHOLE
from sv.io.audio import read_audio
from sv.network.runner import Network
from sv.recording import Recording
from tests.daily.stored import audio


@pytest.mark.parametrize("seed", range(5))
def test_the_pieces_that_differ_most_include_each_rare_kind_however_its_bins_are_scaled(seed):
    random = np.random.default_rng(seed)
    pieces, rare = random.normal(size=(300, 50, 20)), random.choice(300, 4, replace=False)
    pieces[rare, :, np.arange(4)] += 2
    chosen = most_unlike(pieces.reshape(-1, 20) * np.geomspace(1, 1000, 20), 50)
    assert len(chosen) == 16 and {50 * piece for piece in rare} <= {piece.start for piece in chosen}


def test_a_sound_that_recurs_takes_one_place():
    pieces = np.random.default_rng(0).normal(size=(300, 50, 20))
    pieces[:30] = pieces[0] + 5
    assert sum(piece.start < 30 * 50 for piece in most_unlike(pieces.reshape(-1, 20), 50)) == 1


def test_a_system_with_other_models_hears_everything(system):
    samples, rate = read_audio(audio("fay-0"))
    heard, part = system.hear(Recording(np.resize(samples, 60 * rate), rate)), next(iter(system.parts.values()))
    assert not is_plainly_one_voice(system, heard) and sample_of_stretch(part, heard, (0, 30)) == (0, 30)


@pytest.fixture
def pretrained(speech_data, here, monkeypatch):
    monkeypatch.setenv("SV_MODELS", str(speech_data / "models"))
    return daily.System("pretrained")


@pytest.fixture
def frames_heard(monkeypatch):
    """The length of each input that the network is given."""
    lengths, embed = [], Network.plain_embedding
    monkeypatch.setattr(Network, "plain_embedding", lambda own, feats: lengths.append(len(feats)) or embed(own, feats))
    return lengths


def chapters(speech_data, speaker):
    folders = sorted(speech_data.glob(f"LibriSpeech/dev-clean/{speaker}/*/"))
    return [[read_audio(file)[0] for file in sorted(folder.glob("*.flac"))] for folder in folders]


def enrolled(system, **sentences):
    store = daily.Store("speakers")
    for name, own in sentences.items():
        daily.enroll(system, store, name, [Recording(samples, 8000) for samples in own[:3]])
    return store


@pytest.mark.speech
def test_a_minute_of_one_voice_is_scored_whole_and_otherwise_only_sampled(pretrained, speech_data, frames_heard):
    enrolment, test, *_ = chapters(speech_data, "2035")
    store, heard = enrolled(pretrained, a=enrolment), pretrained.hear(Recording(np.concatenate(test), 8000))
    frames_heard.clear()
    assert daily.verify(pretrained, store, "a", heard)
    frames = round(100 * pretrained.speech_seconds(heard))
    assert frames in frames_heard and sum(frames_heard) < 1.6 * frames  # Without samples it is over 3.5.


@pytest.mark.speech
def test_a_guest_of_six_seconds_is_still_found(pretrained, speech_data):
    host, (enrolment, guest, *_) = chapters(speech_data, "1462")[1], chapters(speech_data, "2035")
    samples = np.insert(np.concatenate(host)[: 30 * 8000], len(host[0]), np.concatenate(guest)[: 6 * 8000])
    verdict = daily.verify(pretrained, enrolled(pretrained, guest=enrolment), "guest", Recording(samples, 8000))
    assert [voice.number for voice in verdict.voices] == [2, 1] and verdict.decision != "reject"


@pytest.mark.speech
def test_a_long_recording_is_decided_from_a_sample_unless_a_guest_speaks(pretrained, speech_data, frames_heard):
    (enrolment, test, *_), (guest, *_) = chapters(speech_data, "1462"), chapters(speech_data, "2035")
    store, part, random = enrolled(pretrained, a=enrolment), pretrained.parts["all"], np.random.default_rng(0)
    samples = np.concatenate([test[n] for n in random.integers(len(test), size=15 * len(test))])
    heard, once = (pretrained.hear(Recording(each, 8000)) for each in (samples, np.concatenate(test)))
    assert sample_of_whole(part, once) == WHOLE
    starts, ends = np.transpose(sample_of_whole(part, heard)) * 8000 / len(samples)
    np.testing.assert_allclose((starts + ends) / 2, (np.arange(60) + 0.5) / 60, atol=0.01)  # Pauses are uneven.

    frames_heard.clear()
    verdict = daily.verify(pretrained, store, "a", heard)
    assert verdict and not verdict.voices and sum(frames_heard) < 42_000
    # All of it is the chapter many times over. The sample's error is about 0.15, and the repeats' own as much.
    assert verdict.llr == pytest.approx(daily.verify(pretrained, store, "a", once).llr, abs=0.6)
    visited = np.insert(samples, len(samples) // 3, np.concatenate(guest)[: 20 * 8000])
    assert not is_plainly_one_voice(pretrained, pretrained.hear(Recording(visited, 8000)))
