"""The daily jobs on recordings of several voices."""

import json
import math
import re
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import soundfile

from corpus.voices import speak
from sv import daily
from sv.daily.voices import separate
from sv.errors import InputError
from sv.io.audio import read_audio, wav_bytes
from tests.benchmarks.conversations import calls, librispeech
from tests.daily.stored import SYSTEM, audio, fields, record, score_lines
from tests.helpers import ROOT, attempt, refusal, run

GIVEN = daily.DecisionSettings(threshold=1.5)  # The tiny system reaches no default threshold.
PAUSE = np.zeros(4000, np.float32)


def call(path, *names, take=5):
    """The people take three turns each, of 4 s and a pause of 0.5 s."""
    turns = [speak(name, name[0], 0, 4, take=take + turn) for turn in range(3) for name in names]
    Path(path).write_bytes(wav_bytes(np.concatenate([part for turn in turns for part in (turn, PAUSE)]), 8000))
    return path


def true_turns(place, people=2):
    """The system may trim a quiet start or end."""
    starts = 4.5 * (place + people * np.arange(3))
    return pytest.approx(np.column_stack([starts, starts + 4]), abs=0.25)


def cut(path, turns):
    samples, rate = soundfile.read(path, dtype="int16")
    return np.concatenate([samples[round(start * rate) : round(end * rate)] for start, end in turns]), rate


def test_verification_says_which_voice_matches_and_allows_for_the_other(system, store):
    verdict = daily.verify(system, store, "fay", call("call.wav", "fiona", "fay"), GIVEN)
    fay, fiona = verdict.voices
    assert verdict and (fay.number, fay.decision, fay.llr, fiona.decision) == (2, "accept", verdict.llr, "reject")
    assert np.array(fay.turns) == true_turns(1) and np.array(fiona.turns) == true_turns(0)
    alone = daily.verify(system, store, "fay", cut("call.wav", fay.turns), GIVEN)
    assert not alone.voices and verdict.llr == pytest.approx(alone.llr - math.log(2))
    assert not daily.verify(system, store, "fay", "call.wav", daily.DecisionSettings(threshold=alone.llr - 0.1))
    assert not daily.verify(system, store, "fay", call("absent.wav", "fiona", "milo"), GIVEN)


def test_the_tools_print_each_voice_only_if_there_are_several(store):
    command = "verify_speaker.py", "--threshold=1.5", SYSTEM, "speakers", "fay"
    best, other = json.loads(run(*command, "--json", call("call.wav", "fiona", "fay")))["voice"]
    assert (best["number"], other["decision"]) == (2, "reject") and np.array(best["turns"]) == true_turns(1)
    times = ",".join(f"{start:.1f}-{end:.1f}" for start, end in best["turns"])
    assert run(*command, "call.wav").splitlines()[-2] == f"voice 2 accept {best['llr']:.4f} {times}"
    assert "voice" not in fields(run(*command, record("long.wav", "fay", 15)))
    assert "voice" not in json.loads(run(*command, "--json", "long.wav"))


def test_a_long_recording_of_one_voice_is_scored_whole(system, store):
    part, heard = system.parts["f"], system.listen(record("long.wav", "fay", 15))
    with store.transaction(system) as stored:
        whole = part.llrs({"fay": stored.model(part, "fay")}, part.vectors([heard]))
    assert daily.verify(system, store, "fay", "long.wav").llr == whole[0, 0]


def test_a_short_recording_does_without_diarisation(store):
    tool = ROOT / "sv/bin/verify_speaker.py"
    said = attempt(sys.executable, "-X", "importtime", tool, SYSTEM, "speakers", "fay", audio("fay-1")).stderr
    assert "sv.daily.voices" in said and "ERROR" not in said and "sv.diarisation." not in said


def test_voices_with_too_little_speech_are_not_scored(system, store):
    with pytest.raises(InputError, match="none of its 2 voices has 15 s"):
        daily.verify(system, store, "fay", call("call.wav", "fiona", "fay"), daily.DecisionSettings(min_speech=15))


def test_identification_names_each_voice_that_it_knows(system, store):
    store.remove("milo")
    answer = daily.identify(system, store, call("call.wav", "fay", "milo", "fiona"), GIVEN)
    assert {voice.number: voice.speaker for voice in answer.voices} == {1: "fay", 2: None, 3: "fiona"}
    alone = daily.identify(system, store, cut("call.wav", answer.voices[0].turns), GIVEN)
    assert answer.speaker == alone.speaker and answer.llr == pytest.approx(alone.llr - math.log(3))
    assert answer.serialise().splitlines()[-3].endswith(f" {answer.speaker}")


def test_two_calls_list_the_voice_that_they_share_and_are_at_most_uncertain(system, here):
    first, second = call("a.wav", "fay", "fiona"), call("b.wav", "fern", "fay", take=9)
    verdict = daily.compare(system, first, second, GIVEN)
    (match,) = verdict.matches
    assert (verdict.decision, match.first, match.second, match.decision) == ("uncertain", 1, 2, "accept")
    assert np.array(match.first_turns) == true_turns(0) and np.array(match.second_turns) == true_turns(1)
    alone = daily.compare(system, cut(first, match.first_turns), cut(second, match.second_turns), GIVEN)
    assert alone and not alone.matches and verdict.llr == pytest.approx(alone.llr - math.log(4))
    assert daily.compare(system, second, first, GIVEN).llr == pytest.approx(verdict.llr)
    assert daily.compare(system, first, second, daily.DecisionSettings(threshold=50)).decision == "reject"


def test_one_voice_is_found_in_a_call_by_comparison(here):
    files = record("fay.wav", "fay", 8), call("call.wav", "fiona", "fay")
    printed = fields(run("compare_speakers.py", "--threshold=1.5", SYSTEM, *files))
    assert printed["decision"] == "accept" and printed["match"].startswith(f"1 2 accept {printed['llr']} 4.")


def test_enrolment_from_a_call_is_refused_until_a_voice_is_chosen(system, here):
    command = SYSTEM, "new", "fay", call("call.wav", "fiona", "fay")
    error = refusal("enroll_speaker.py", *command)
    assert re.search(r"call.wav holds several voices: voice 1 speaks for \d+ s \(0\.\d-.*\); voice 2 .* \(4\.", error)
    assert "has no voice 3" in refusal("enroll_speaker.py", "--voice=3", *command)
    assert "--voice takes one" in refusal("enroll_speaker.py", "--voice=2", *command, audio("fay-1"))
    assert "has no voice 2" in refusal("enroll_speaker.py", "--voice=2", *command[:-1], audio("fay-1"))
    assert not (here / "new").exists()
    run("enroll_speaker.py", "--voice=2", *command)
    store = daily.Store("new")
    daily.enroll(system, store, "cut", cut("call.wav", daily.verify(system, store, "fay", "call.wav").voices[0].turns))
    with store.transaction(system) as stored:
        (chosen,), (by_hand,) = (stored.recordings(name).values() for name in ("fay", "cut"))
    assert chosen.seconds == by_hand.seconds < 12 and chosen.file == "call.wav"
    assert len(chosen.vectors[0]) == 1 + len(system.copy_kinds)
    assert all(map(np.array_equal, chosen.vectors, by_hand.vectors))
    assert daily.enroll(system, store, "both", "call.wav", daily.EnrollSettings(force=True)).seconds > 12


def test_excluding_a_speaker_must_leave_exactly_one_voice(system, store, monkeypatch):
    def enroll(file):
        return daily.enroll(system, store, "new", file, daily.EnrollSettings(exclude="fay", replace=True))

    with pytest.raises(InputError, match="has 0 voices"):  # It is uncertain, and may be a mixture that holds hers.
        enroll(audio("fay-1"))
    monkeypatch.setattr("sv.daily.enrolling.DecisionSettings", lambda: GIVEN)
    with pytest.raises(InputError, match="has 2 voices that can be taken for others than 'fay'"):
        enroll(call("absent.wav", "fiona", "milo"))
    assert enroll(call("call.wav", "fay", "fiona")).seconds < 12
    assert [bool(daily.verify(system, store, "new", audio(f"{name}-0"), GIVEN)) for name in ("fiona", "fay")] == [1, 0]


def test_a_stereo_call_is_taken_a_channel_at_a_time(system, store):
    sides = np.column_stack([speak(name, "f", 0, 6, take=5) for name in ("fiona", "fay")]).astype(np.int16), 8000
    settings = [daily.DecisionSettings(threshold=1.5, channel=channel) for channel in (0, 1)]
    assert [daily.identify(system, store, sides, each).speaker for each in settings] == ["fiona", "fay"]
    with pytest.raises(InputError, match="channel"):
        daily.enroll(system, store, "new", sides)


def data_directory(name, files):
    Path(name).mkdir()
    Path(name, "wav.scp").write_text("".join(f"{key} {file}\n" for key, file in files.items()))
    Path(name, "utt2spk").write_text("".join(f"{key} {key}\n" for key in files))
    Path(name, "spk2gender").write_text("".join(f"{key} f\n" for key in files))


def test_a_list_of_trials_keeps_one_vector_a_test_unless_the_best_voice_is_asked_for(system, store):
    voices = daily.verify(system, store, "fay", call("call.wav", "fiona", "fay")).voices
    for voice in voices:
        soundfile.write(f"{voice.number}.wav", *cut("call.wav", voice.turns))
    Path("silent.wav").write_bytes(wav_bytes(PAUSE, 8000))
    tests = {name: f"{name}.wav" for name in ("1", "2", "call", "silent")} | {"whole": audio("fay-1")}
    data_directory("enroll", {name: audio(f"{name}-0") for name in ("fay", "fiona")})
    data_directory("test", tests)
    Path("trials").write_text("".join(f"{name} {test}\n" for name in ("fay", "fiona") for test in tests))

    def scores(*options):
        run("score_trials.py", "--max-skipped=50", *options, SYSTEM, "enroll", "test", "trials", "scores")
        return {(model, test): score for model, test, score in score_lines(Path("scores"))}

    plain = scores()
    best = {(name, "call"): max(plain[name, "1"], plain[name, "2"]) for name in ("fay", "fiona")}
    assert len(plain) == 8 and all(plain[trial] < score for trial, score in best.items())
    assert scores("--best-voice") == pytest.approx(plain | best, abs=1e-3)  # Float32 sums in blocks of another size.
    assert "cannot go with it" in refusal("score_trials.py", "--best-voice", "--tables=x", SYSTEM, "a", "b", "c", "d")


@pytest.mark.speech
def test_a_customer_who_is_enrolled_from_a_call_is_not_the_agents_next_customer(speech_data, here, monkeypatch):
    monkeypatch.setenv("SV_MODELS", str(speech_data / "models"))
    system, store = daily.System("pretrained"), daily.Store("speakers")
    agent, customer, other = (
        sorted(speech_data.glob(f"LibriSpeech/dev-clean/{name}/*/*.flac")) for name in ("1462", "1988", "2035")
    )

    def talk(*people):
        turns = [read_audio(file)[0][: 4 * 8000] for files in zip(*people, strict=True) for file in files]
        return wav_bytes(np.concatenate(turns), 8000)

    first, second = talk(agent[:3], customer[:3]), talk(agent[3:6], other[:3])
    daily.enroll(system, store, "agent", agent[-3:])
    with pytest.raises(InputError, match="holds several voices"):
        daily.enroll(system, store, "customer", first)
    daily.enroll(system, store, "customer", first, daily.EnrollSettings(exclude="agent"))
    assert not daily.verify(system, store, "customer", second)
    verdict = daily.verify(system, store, "customer", talk(agent[3:6], customer[-3:]))
    assert verdict and verdict.voices[0].number == 2
    verdict = daily.compare(system, first, second)
    accepted = [(match.first, match.second) for match in verdict.matches if match.decision == "accept"]
    assert verdict.decision == "uncertain" and accepted == [(1, 1)]


@pytest.mark.speech
def test_the_llr_tells_two_like_voices_from_one_who_varies_as_much(speech_data, monkeypatch):
    """Clustering alone finds the same doubtful distance in both recordings."""
    monkeypatch.setenv("SV_MODELS", str(speech_data / "models"))
    system, speakers = daily.System("pretrained"), librispeech(speech_data)
    two, _ = next(islice(calls(speakers, speech_data), 2, None))
    (one,) = (speaker.recording() for speaker in speakers if speaker.name == "3576")
    assert [len(separate(system, system.hear(recording))) for recording in (two, one)] == [2, 1]
