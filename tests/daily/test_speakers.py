import math
import sys
import tracemalloc

import numpy as np
import pytest
import soundfile

from sv import daily
from sv.errors import InputError
from sv.io.audio import read_audio, wav_bytes
from sv.recording import Recording
from tests.daily.stored import FRONT_END_CHANGE, SYSTEM, audio, fields, record
from tests.helpers import ROOT, attempt, refusal, run

EXTEND, REPLACE = daily.EnrollSettings(extend=True), daily.EnrollSettings(replace=True)
BAYES = daily.DecisionSettings(p_target=0.01)  # No score of the tiny system reaches a small store's default.


def llr(system, store, name, file="fay-1"):
    return daily.verify(system, store, name, audio(file)).llr


def test_adding_or_removing_a_speaker_changes_no_other_score(system, store):
    before = llr(system, store, "fay")
    daily.enroll(system, store, "twin", audio("fay-1"))
    store.remove("fiona")
    assert llr(system, store, "fay") == before


def test_a_name_that_exists_is_neither_merged_nor_replaced_unasked(system, store):
    before = llr(system, store, "fay")
    with pytest.raises(InputError, match=r"enrolled already.*--extend.*--replace"):
        daily.enroll(system, store, "fay", audio("fiona-0"))
    with pytest.raises(InputError, match="'fey' is not enrolled"):
        daily.enroll(system, store, "fey", audio("fay-1"), EXTEND)
    assert llr(system, store, "fay") == before
    assert daily.enroll(system, store, "fay", audio("fiona-0"), REPLACE).recordings == 1
    daily.enroll(system, store, "fiona", audio("fiona-0"), REPLACE)
    assert llr(system, store, "fay") == pytest.approx(llr(system, store, "fiona"), abs=1e-4)


def test_extending_equals_enrolling_at_once_and_the_same_audio_counts_once(system, store, caplog):
    first, second = record("1.wav", "fay"), record("2.wav", "fay", take=2)
    soundfile.write("copy.flac", read_audio(first)[0].astype(np.int16), 8000)
    daily.enroll(system, store, "at once", [second, first, "copy.flac"])
    assert "1 of the 3 files add nothing" in caplog.text
    daily.enroll(system, store, "by steps", first)
    alone = llr(system, store, "by steps")
    assert daily.enroll(system, store, "by steps", [second, "copy.flac"], EXTEND).recordings == 2
    assert llr(system, store, "by steps") == llr(system, store, "at once") != alone


def test_a_speaker_of_the_training_data_is_not_their_own_impostor(system, store, caplog):
    file = record("f03.wav", "f03")
    scores = {}
    for name in "f03", "stranger":
        daily.enroll(system, store, name, file)
        scores[name] = daily.verify(system, store, name, record("test.wav", "f03", take=2)).llr
    assert scores["f03"] > scores["stranger"] + 0.5
    assert caplog.text.count("also a speaker of the training data") == 1


def test_gender_is_picked_and_said_or_else_given_and_then_kept(system, store, caplog):
    caplog.set_level("INFO", "sv")
    assert daily.enroll(system, store, "a", audio("milo-1")).gender == "m"
    assert "Using gender m" in caplog.text
    assert daily.enroll(system, store, "b", audio("milo-1"), daily.EnrollSettings(gender="f")).gender == "f"
    assert daily.enroll(system, store, "b", audio("milo-0"), EXTEND).gender == "f"
    with pytest.raises(InputError, match="enrolled with gender f"):
        daily.enroll(system, store, "b", audio("milo-0"), daily.EnrollSettings(extend=True, gender="m"))


@pytest.mark.parametrize(("name", "rate"), [("a.wav", 44100), ("a.flac", 16000), ("a.mp3", 48000), ("a |", 8000)])
def test_other_formats_and_rates_give_nearly_the_same_score(system, store, name, rate):
    expected = daily.verify(system, store, "fay", record("plain.wav", "fay")).llr
    samples, _ = soundfile.read(record("source.wav", "fay", rate=rate))
    soundfile.write(name, np.column_stack([samples, samples]), rate, format=name[2:].strip("|") or "wav")
    assert daily.verify(system, store, "fay", name).llr == pytest.approx(expected, abs=0.5)


def test_a_long_recording_enrols_and_verifies(system, store):
    samples, _ = soundfile.read(record("piece.wav", "fay", 10))
    soundfile.write("long.wav", np.tile(samples, 60), 8000)
    assert daily.enroll(system, store, "long", "long.wav").seconds > 400
    assert daily.verify(system, store, "long", "long.wav", BAYES)
    assert not daily.verify(system, store, "fiona", "long.wav", BAYES)
    with pytest.raises(InputError, match="limit of 6 hours"):
        system.hear(Recording(np.broadcast_to(np.float32(1), 6 * 3600 * 8000 + 1), 8000))


def unusable_files():
    fay, milo = (soundfile.read(audio(name))[0] for name in ("fay-1", "milo-1"))
    contents = {
        "no speech": (np.zeros(24000), 8000),
        "too little speech": (fay[:8000], 8000),
        "too short": (fay[:10], 8000),
        "different channels": (np.column_stack([fay, milo]), 8000),
        "8000 Hz or more": (fay, 4000),
    }
    for number, (reason, content) in enumerate(contents.items()):
        soundfile.write(f"{number}.wav", *content)
        yield f"{number}.wav", reason
    yield "absent.wav", "No such file"


def test_unusable_audio_is_an_error_that_leaves_no_store(system, store, here):
    for file, reason in unusable_files():
        for use, arguments in (
            (daily.verify, (store, "fay", file)),
            (daily.identify, (store, file)),
            (daily.enroll, (daily.Store("new"), "name", [file, file])),
        ):
            with pytest.raises(InputError, match=reason):
                use(system, *arguments)
    with pytest.raises(InputError, match=r"0\.wav: no speech"):
        daily.enroll(system, daily.Store("new"), "name", ["0.wav", "0.wav"])
    assert not (here / "new").exists()
    chosen = daily.verify(system, store, "milo", "3.wav", daily.DecisionSettings(channel=1))
    assert chosen.llr == llr(system, store, "milo", "milo-1")


def test_identification_is_the_compound_llr_over_both_genders(system, store):
    ratios = {name: math.exp(llr(system, store, name, "milo-1")) for name in ("fay", "fiona", "milo")}
    expected = {name: math.log(own / ((sum(ratios.values()) - own) / 4 + 0.5)) for name, own in ratios.items()}
    assert daily.identify(system, store, audio("milo-1")).llrs == pytest.approx(expected, abs=1e-3)
    for name in ratios:
        assert daily.identify(system, store, audio(f"{name}-0"), BAYES).speaker == name


def test_a_stranger_is_unknown_however_high_the_prior(system, store):
    result = daily.identify(system, store, audio("mystery-1"), daily.DecisionSettings(p_target=0.9))
    assert result.speaker is None and not result
    assert result.threshold == pytest.approx(math.log(5))


def test_verify_exits_with_0_1_or_2(store):
    verify = "verify_speaker.py", SYSTEM, "speakers"
    unsettled = attempt(*verify, "fay", audio("fay-1"))
    printed = fields(unsettled.stdout)
    assert unsettled.returncode == 1 and float(printed.pop("llr")) == pytest.approx(1.8272, abs=FRONT_END_CHANGE)
    assert "--threshold" in printed.pop("reason")
    assert printed == {"decision": "uncertain", "threshold": "inf", "p_target": "0", "system": "fusion"}
    given = fields(attempt(*verify, "--p-target=0.01", "fay", audio("fay-1")).stdout)
    assert (given["decision"], given["threshold"], given["p_target"]) == ("reject", "4.5951", "0.01")
    assert fields(run(*verify, "--p-target=0.5", "fay", audio("fay-1")))["decision"] == "accept"
    for arguments in ["nobody", audio("fay-1")], ["fay", "absent.wav"], ["fay"], ["--p-target=2", "fay", "x"]:
        failed = attempt(*verify, *arguments)
        assert (failed.returncode, failed.stdout) == (2, "")


def test_enrolling_and_verifying_do_without_the_slow_imports(store):
    def imports(tool, *arguments):
        return attempt(sys.executable, "-X", "importtime", ROOT / "sv/bin" / tool, *arguments).stderr

    said = imports("enroll_speaker.py", SYSTEM, "speakers", "new", audio("fay-1"))
    assert "Enrolled" in said
    said = imports("verify_speaker.py", SYSTEM, "speakers", "fay", record("a.wav", "fay", rate=44100))
    assert "sv.daily.decision" in said and "ERROR" not in said
    assert not [name for name in ("scipy.signal", "sklearn", "sv.daily.adaptation") if name in said]


def test_the_tools_tell_a_speaker_called_unknown_from_an_unknown_speaker(system, store):
    daily.enroll(system, store, "unknown", audio("milo-0"))
    daily.enroll(system, store, "a\tb\ndecision identified\\", audio("mystery-1"))
    run("remove_speaker.py", "speakers", "milo")
    assert "not enrolled" in refusal("remove_speaker.py", "speakers", "milo")
    rows = [line.split("\t")[:3] for line in run("list_speakers.py", "speakers").splitlines()]
    assert (rows[0][0], rows[3], len(rows)) == (r"a\tb\ndecision identified\\", ["unknown", "m", "1"], 4)
    known = run("identify_speaker.py", "--p-target=0.01", SYSTEM, "speakers", audio("milo-0")).splitlines()
    assert known[:2] == ["decision identified", "speaker unknown"]
    stranger = attempt("identify_speaker.py", "--p-target=0.01", SYSTEM, "speakers", audio("fay-1"))
    assert (stranger.returncode, fields(stranger.stdout)["decision"]) == (1, "unknown")
    names = [line.split()[0] for line in stranger.stdout.splitlines()]
    assert names == ["decision", "threshold", *["candidate"] * 4, "reason"]


@pytest.mark.parametrize("name", ["-h", "--help"])
def test_a_claimed_name_that_looks_like_an_option_is_never_accepted(name):
    assert attempt("verify_speaker.py", SYSTEM, "speakers", name, audio("fay-0")).returncode == 2
    assert attempt("verify_speaker.py", name).returncode == 0


def test_a_recording_over_the_limit_is_refused_from_its_header(system, store):
    header = bytearray(wav_bytes(np.zeros(0), 8000))
    size = 2 * 7 * 3600 * 8000
    header[4:8], header[40:44] = (size + 36).to_bytes(4, "little"), size.to_bytes(4, "little")
    with open("long.wav", "wb") as file:
        file.write(header)
        file.truncate(44 + size)
    tracemalloc.start()
    with pytest.raises(InputError, match="limit of 6 hours"):
        daily.verify(system, store, "fay", "long.wav")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size / 10


def test_comparing_two_files_is_the_mean_of_verifying_each_against_the_other(system, here):
    store = daily.Store("new")
    for name in "fay-0", "fay-1":
        daily.enroll(system, store, name, audio(name))
    expected = (llr(system, store, "fay-0", "fay-1") + llr(system, store, "fay-1", "fay-0")) / 2
    assert daily.compare(system, audio("fay-1"), audio("fay-0")).llr == pytest.approx(expected, abs=1e-3)
    compare = "compare_speakers.py", "--p-target=0.5", SYSTEM, audio("fay-0")
    results = [attempt(*compare, other) for other in (audio("fay-1"), audio("fiona-1"), "absent.wav")]
    assert [result.returncode for result in results] == [0, 1, 2]
    assert float(fields(results[0].stdout)["llr"]) == pytest.approx(expected, abs=1e-3)
