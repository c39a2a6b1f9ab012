"""Deciding from samples of a long recording."""

import numpy as np
import pytest

from sv import daily
from sv.daily.sampling import is_one_long_voice, middle_of, most_unlike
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
    heard, part = system.hear(Recording(np.resize(samples, 20 * rate), rate)), next(iter(system.parts.values()))
    assert middle_of(part, heard, (0, 15)) == (0, 15)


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
def test_short_turns_in_a_short_call_are_never_taken_for_one_voice(pretrained, speech_data):
    """Any few pieces of these two like voices may be alike, so only a full analysis finds both."""
    agent, customer = (np.concatenate(chapters(speech_data, name)[-1]) for name in ("6241", "6295"))
    turns = [voice[start * 8000 :][: 3 * 8000] for start in range(0, 12, 3) for voice in (agent, customer)]
    store = enrolled(pretrained, agent=chapters(speech_data, "6241")[0])
    assert len(daily.verify(pretrained, store, "agent", Recording(np.concatenate(turns), 8000)).voices) == 2


@pytest.mark.speech
def test_a_long_recording_is_decided_from_a_sample_unless_a_guest_speaks(pretrained, speech_data, frames_heard):
    (enrolment, test, *_), (guest, *_) = chapters(speech_data, "1462"), chapters(speech_data, "2035")
    store, random = enrolled(pretrained, a=enrolment), np.random.default_rng(0)
    samples = np.concatenate([test[n] for n in random.integers(len(test), size=15 * len(test))])
    frames_heard.clear()
    verdict = daily.verify(pretrained, store, "a", Recording(samples, 8000))
    assert verdict and not verdict.voices and sum(frames_heard) < 50_000 < len(samples) / 80 / 1.5
    assert frames_heard[-4:] == [32_000, 400, 400, 400]  # The sample, and the middle of each third.
    # All of it is the chapter many times over. The sample's error is about 0.15, and the repeats' own as much.
    once = daily.verify(pretrained, store, "a", Recording(np.concatenate(test), 8000))
    assert verdict.llr == pytest.approx(once.llr, abs=0.6)
    visited = np.insert(samples, len(samples) // 3, np.concatenate(guest)[: 20 * 8000])
    assert not is_one_long_voice(pretrained, pretrained.hear(Recording(visited, 8000)))
