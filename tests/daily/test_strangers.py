"""The default decisions of the ready-made system on real speech, where strangers share something with the speaker."""

import numpy as np
import pytest

from sv import daily
from sv.io.audio import read_audio

pytestmark = pytest.mark.speech
RATE = 8000
WOMEN = "1673", "1993", "2035", "1462"


@pytest.fixture
def speech(speech_data):
    """Some seconds from a chapter of a speaker of dev-clean."""

    def cut(speaker, chapter, seconds):
        folder = sorted(speech_data.glob(f"LibriSpeech/dev-clean/{speaker}/*/"))[chapter]
        samples = np.concatenate([read_audio(file)[0] for file in sorted(folder.glob("*.flac"))[:3]])[: seconds * RATE]
        return 0.05 * samples / samples.std()

    return cut


def test_a_household_is_recognised_a_visitor_is_not_and_identify_agrees_with_verify(pretrained, speech):
    store, (*members, visitor) = daily.Store("home"), WOMEN
    for name in members:
        daily.enroll(pretrained, store, name, (speech(name, 0, 10), RATE))
    for name in members:
        test = speech(name, 1, 5), RATE
        assert daily.verify(pretrained, store, name, test).decision == "accept"
        assert daily.identify(pretrained, store, test).speaker == name
    assert daily.identify(pretrained, store, (speech(visitor, 1, 5), RATE)).decision == "unknown"
    daily.enroll(pretrained, store, "again", (speech(members[0], 0, 9), RATE))
    test = speech(members[0], 1, 5), RATE
    assert daily.verify(pretrained, store, members[0], test)
    assert "both names" in daily.identify(pretrained, store, test).reason


def test_a_long_greeting_before_two_people_does_not_make_them_one(pretrained, speech):
    both = [(np.r_[speech("84", 0, 5), speech(name, 0, 3)], RATE) for name in ("1462", "1673")]
    verdict = daily.compare(pretrained, *both)
    assert verdict.llr > 5 and verdict.decision == "uncertain" and "greeting" in verdict.reason


def test_gated_speech_needs_strangers_and_clean_ones_will_not_do(pretrained, speech):
    def gated(samples):
        is_open = np.convolve(samples**2, np.ones(160) / 160, "same") > 0.3 * samples.var()
        return samples * np.convolve(is_open, np.ones(40) / 40, "same"), RATE

    store, (owner, *others) = daily.Store("new"), WOMEN
    daily.enroll(pretrained, store, owner, gated(speech(owner, 0, 12)))
    for name in others:
        daily.enroll(pretrained, store, name, (speech(name, 0, 8), RATE))
    verdict = daily.verify(pretrained, store, owner, gated(speech(owner, 1, 6)))
    assert verdict.decision == "uncertain" and verdict.threshold > 10
