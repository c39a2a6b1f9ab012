"""How verification and identification get their threshold from the store."""

import math
from pathlib import Path

import numpy as np
import pytest

from corpus.voices import speak
from sv import daily
from sv.daily import decision
from sv.daily import store as store_module
from sv.daily.store import StoredRecording
from sv.errors import InputError
from sv.io.audio import wav_bytes
from sv.scoring.calibration import Calibration
from sv.scoring.threshold import default_threshold
from tests.daily.stored import audio

GIVEN = daily.DecisionSettings(p_target=0.01)


def test_the_threshold_comes_from_what_verification_gives_on_the_enrolments_of_that_gender(system, here):
    store, names = daily.Store("new"), ["fay", "fiona"]
    for name in *names, "milo":
        daily.enroll(system, store, name, audio(f"{name}-0"))
    scores = np.array([[daily.verify(system, store, a, audio(f"{b}-0")).llr for b in names] for a in names])
    # The same float32 products are summed in another order.
    expected = [pytest.approx(default_threshold(scores, attempts).value, abs=1e-3) for attempts in (1, 3)]
    assert daily.verify(system, store, "fay", audio("fay-1")).threshold == expected[0]
    assert daily.identify(system, store, audio("fay-0")).threshold == expected[1]
    alone = daily.verify(system, store, "milo", audio("milo-1"))
    assert alone.threshold == decision.choose_threshold(system, daily.DecisionSettings()).value
    assert "cautious" in alone.reason


def test_a_given_prior_or_an_adapted_system_gets_log_99_and_the_same_llr(system, store, monkeypatch):
    default, given = (daily.verify(system, store, "fay", audio("fay-1"), *last) for last in ([], [GIVEN]))
    assert default.llr == given.llr and default.threshold > given.threshold == pytest.approx(math.log(99))
    assert daily.identify(system, store, audio("fay-1"), GIVEN).threshold == given.threshold
    monkeypatch.setattr(type(system), "adapted", True)
    for result in daily.verify(system, store, "fay", audio("fay-1")), daily.identify(system, store, audio("fay-1")):
        assert result.threshold == given.threshold and "adapted" in result.reason


@pytest.mark.parametrize("prior", [0, 1, -0.5, 2])
def test_an_impossible_prior_is_not_taken_for_the_default(prior):
    with pytest.raises(InputError, match="between 0 and 1"):
        daily.DecisionSettings(p_target=prior)


def test_a_large_store_is_read_only_in_part_and_alike_in_any_order_of_enrolment(system, store, monkeypatch):
    with store.transaction(system) as stored:
        model, [recording] = stored.model(system.parts["f"], "fay"), stored.recordings("fay").values()
    reads, unpack, verdicts = [], store_module._unpack, []
    monkeypatch.setattr(store_module, "_unpack", lambda blob: reads.append(1) or unpack(blob))
    for order in 1, -1:
        large = daily.Store(f"large{order}")
        with large.transaction(system, write=True, create=True) as stored:
            for number in range(100)[::order]:
                random = np.random.default_rng(number)
                takes = {
                    f"{n}": StoredRecording(n + 1.0, [random.permuted(v, axis=1) for v in recording.vectors])
                    for n in range(7)
                }
                stored.put(f"speaker {number}", "f", model, takes)
        reads.clear()
        verdicts.append(daily.verify(system, large, "speaker 7", audio("fay-1")))
        assert len(reads) == 1 + 2 * decision.SAMPLE_SPEAKERS  # Each one's model, and their pooled speech.
    assert verdicts[0] == verdicts[1]


def test_a_recorded_word_in_both_recordings_does_not_get_a_stranger_accepted(system, here, monkeypatch):
    """This tiny system has small LLRs, so the test scales them to where a real one's lie."""
    monkeypatch.setattr(type(system), "adapted", True)
    fusion = system.parts["f"].calibrations["fusion"]
    monkeypatch.setitem(
        system.parts["f"].calibrations, "fusion", Calibration(tuple(8 * np.array(fusion.weights)), 8 * fusion.offset)
    )
    word, store, given = 1.5 * speak("operator", "m", 0, 1.4), daily.Store("new"), daily.EnrollSettings(gender="f")
    verdicts = []
    for number in range(8):
        voices = {name: speak((name, number), "f", 0, 2.8) for name in ("owner", "stranger")}
        for name, voice in voices.items():
            Path(f"{name}.wav").write_bytes(wav_bytes(np.r_[word, voice], 8000))
        Path("plain.wav").write_bytes(wav_bytes(voices["stranger"], 8000))
        daily.enroll(system, store, f"{number}", "owner.wav", given)
        if daily.verify(system, store, f"{number}", "plain.wav").llr < 0:  # The system can tell these two apart.
            verdicts.append(daily.verify(system, store, f"{number}", "stranger.wav"))
    fooled = [verdict for verdict in verdicts if verdict.llr >= math.log(99)]
    assert fooled and all(not verdict and "one short stretch" in verdict.reason for verdict in fooled)
    daily.enroll(system, store, "fay", audio("fay-0"))
    assert daily.verify(system, store, "fay", audio("fay-1"))
