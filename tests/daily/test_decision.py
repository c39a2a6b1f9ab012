"""How verification, comparison and identification decide."""

import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from corpus.voices import speak
from sv import daily
from sv.daily import store as store_module
from sv.daily.decision import least_threshold
from sv.daily.store import StoredRecording
from sv.errors import InputError
from sv.io.audio import wav_bytes
from sv.scoring.calibration import Calibration
from sv.scoring.likeness import MAX_VOICES, likeness
from sv.scoring.threshold import LEAST, speaker_threshold
from sv.system.part import FORMER
from sv.system.saving import save_system
from tests.daily.stored import SYSTEM, audio, fields
from tests.helpers import attempt, run

WOMAN = daily.EnrollSettings(gender="f")


@pytest.fixture
def strong(system, monkeypatch):
    """The tiny system has small LLRs, so they are scaled to where a real one's lie."""
    calibrations = system.parts["f"].calibrations
    weights, offset = 8 * np.array(calibrations["fusion"].weights), 8 * calibrations["fusion"].offset
    monkeypatch.setitem(calibrations, "fusion", Calibration(tuple(weights), offset))
    return system


def saved(name, *pieces):
    Path(name).write_bytes(wav_bytes(np.concatenate(pieces), 8000))
    return name


def test_the_threshold_comes_from_the_llrs_and_the_likeness_of_the_others_of_that_gender(system, here):
    store, part = daily.Store("new"), system.parts["f"]
    files = {f"f{number}": saved(f"{number}.wav", speak(number, "f", 0, 5)) for number in range(6)}
    for name, file in files.items():
        daily.enroll(system, store, name, file, WOMAN)
    daily.enroll(system, store, "milo", audio("milo-0"))
    own, *others = (part.conditions(system.listen(file)) for file in files.values())
    verdicts = [daily.verify(system, store, "f0", file) for file in list(files.values())[1:]]
    alike = np.array([likeness(own, other) for other in others])
    expected = speaker_threshold(np.array([verdict.llr for verdict in verdicts]), alike, LEAST, is_familiar=False)
    # The same float32 products are summed in another order.
    assert math.isfinite(expected.value) and verdicts[0].threshold == pytest.approx(expected.value, abs=1e-3)
    assert daily.verify(system, store, "milo", audio("milo-0")).threshold == math.inf


def test_without_strangers_a_match_is_uncertain_and_a_mismatch_is_rejected(strong, here):
    store = daily.Store("new")
    daily.enroll(strong, store, "fay", audio("fay-0"))
    verdicts = daily.verify(strong, store, "fay", audio("fay-1")), daily.compare(strong, audio("fay-0"), audio("fay-1"))
    for result in *verdicts, daily.identify(strong, store, audio("fay-1")):
        assert result.decision == "uncertain" and not result and "pretrained" in result.reason
    assert verdicts[0].llr > 5 and not verdicts[0].accepted and verdicts[0].p_target == 0
    assert daily.verify(strong, store, "fay", audio("fiona-1")).decision == "reject"
    assert daily.identify(strong, store, audio("fiona-1")).decision == "unknown"


def test_a_speaker_from_an_earlier_release_is_uncertain_until_enrolled_again(system, store):
    assert "earlier release" in daily.verify(system, store, "fay", audio("fay-0")).reason
    daily.enroll(system, store, "fay", audio("fay-1"), daily.EnrollSettings(extend=True))
    assert "--replace" in daily.verify(system, store, "fay", audio("fay-0")).reason
    daily.enroll(system, store, "fay", audio("fay-0"), daily.EnrollSettings(replace=True))
    assert "nothing shows" in daily.verify(system, store, "fay", audio("fay-0")).reason


def test_an_uncertain_answer_exits_with_1_and_its_json_has_no_infinity(store):
    done = attempt("verify_speaker.py", "--json", SYSTEM, "speakers", "fay", audio("fay-0"))
    answer = json.loads(done.stdout, parse_constant=pytest.fail)
    assert (done.returncode, answer["decision"], answer["threshold"]) == (1, "uncertain", None)


def test_a_given_threshold_or_prior_leaves_nothing_uncertain(system, store):
    llr = daily.verify(system, store, "fay", audio("fay-1")).llr
    for settings, threshold, decision in (
        (daily.DecisionSettings(threshold=llr), llr, "accept"),
        (daily.DecisionSettings(threshold=0), 0, "accept"),
        (daily.DecisionSettings(threshold=llr + 0.01), llr + 0.01, "reject"),
        (daily.DecisionSettings(p_target=0.0001), math.log(9999), "reject"),
    ):
        verdict = daily.verify(system, store, "fay", audio("fay-1"), settings)
        assert (verdict.decision, verdict.llr, verdict.threshold) == (decision, llr, pytest.approx(threshold))
    assert (
        fields(run("compare_speakers.py", "--threshold=-50", SYSTEM, audio("fay-0"), audio("fiona-0")))["decision"]
        == "accept"
    )
    assert daily.identify(system, store, audio("fay-1"), daily.DecisionSettings(threshold=50)).decision == "unknown"


def test_a_closed_set_always_names_the_best_candidate(store):
    printed = run("identify_speaker.py", "--closed-set", "--top=1", SYSTEM, "speakers", audio("mystery-1"))
    assert fields(printed)["decision"] == "identified"
    assert fields(printed)["candidate"].endswith(f" {fields(printed)['speaker']}")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"p_target": prior}, "between 0 and 1") for prior in (0, 1, -0.5, 2)),
        *(({"threshold": text}, "--threshold must be") for text in ("high", "nan", math.inf)),
        ({"threshold": 0, "p_target": 0.5}, "not both"),
        ({"threshold": 0, "closed_set": True}, "needs no threshold"),
    ],
)
def test_impossible_settings_are_not_taken_for_the_default(options, message):
    with pytest.raises(InputError, match=message):
        daily.IdentifySettings(**options)


def test_a_recalibrated_network_keeps_its_least_threshold_at_the_same_score(here):
    ready = daily.System("pretrained")
    part = ready.parts["all"]
    calibrations = {FORMER: Calibration((20,), -8), part.main_score: Calibration((10,), -3)}
    save_system(ready.with_parts({"all": replace(part, calibrations=calibrations)}, ()), "recalibrated")
    assert least_threshold(part) == 5.4
    assert least_threshold(daily.System("recalibrated").parts["all"]) == pytest.approx(10 * 0.67 - 3)


def test_a_large_store_is_read_only_in_part_and_alike_in_any_order_of_enrolment(system, here, monkeypatch):
    daily.enroll(system, daily.Store("one"), "fay", audio("fay-0"))
    with daily.Store("one").transaction(system) as stored:
        model, [recording] = stored.model(system.parts["f"], "fay"), stored.recordings("fay").values()
    reads, pooled, verdicts = [], store_module.Transaction.pooled, []
    monkeypatch.setattr(store_module.Transaction, "pooled", lambda *given: reads.append(1) or pooled(*given))
    for order in 1, -1:
        large = daily.Store(f"large{order}")
        with large.transaction(system, write=True, create=True) as stored:
            for number in range(100)[::order]:
                vectors = [np.random.default_rng(number).permuted(v, axis=1) for v in recording.vectors]
                conditions = [each * (1 + number / 200) for each in recording.conditions]
                stored.put(f"speaker {number}", "f", model, {"0": StoredRecording(3, vectors, "", conditions)})
        reads.clear()
        verdicts.append(daily.verify(system, large, "speaker 7", audio("fay-1")))
        assert len(reads) == MAX_VOICES
    assert verdicts[0] == verdicts[1] and math.isfinite(verdicts[0].threshold)
