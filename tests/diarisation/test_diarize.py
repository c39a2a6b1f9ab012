"""diarize_recordings.py, its step and its page: on synthetic voices without a network, and on speech with one."""

import json
import subprocess
from html.parser import HTMLParser
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile

from corpus.voices import speak
from sv import daily
from sv.diarisation import analysis, segmentation
from sv.diarisation.page import time_line
from sv.diarisation.voices import find_voices
from sv.evaluation.der import diarisation_errors
from sv.frontend.features import WHOLE
from sv.frontend.resample import resample
from sv.io.audio import read_audio
from sv.io.lists.rttm import Turn, read_rttm
from sv.io.text import read_table
from sv.recording import Recording
from tests.benchmarks import conversations
from tests.daily.stored import SYSTEM, audio
from tests.helpers import ROOT, attempt, refusal, run

RATE = 8000
TRUTH = [Turn("call", ("fay", "milo")[turn % 2], 4.5 * turn + 0.5, 4.5 * turn + 4.5) for turn in range(8)]
TWO = daily.DiarizeSettings(num_speakers=2)


@pytest.fixture(scope="module")
def samples():
    pause = np.random.default_rng(0).normal(0, 3, RATE // 2)
    turns = [speak(turn.speaker, turn.speaker[0], 0, 4, take=turn.start) for turn in TRUTH]
    return np.concatenate([piece for turn in turns for piece in (pause, turn)]).astype(np.int16)


@pytest.fixture
def call(here, samples):
    soundfile.write("call.wav", samples, RATE)
    return "call.wav"


def confusion(turns, truth=TRUTH):
    return diarisation_errors(truth, [turn._replace(recording=truth[0].recording) for turn in turns])["confusion"]


def test_the_tool_and_the_library_give_the_turns_under_any_name(call, samples):
    Path("rttm").write_text(run("diarize_recordings.py", "--num-speakers=2", SYSTEM, call))
    turns = read_rttm("rttm")
    assert {(turn.recording, turn.speaker) for turn in turns} == {("call", "speaker1"), ("call", "speaker2")}
    assert diarisation_errors(TRUTH, turns)["der"] < 20 and confusion(turns) < 2
    from_memory = daily.diarize(daily.System(SYSTEM), (samples, RATE), TWO)
    assert sorted(turn._replace(recording="call") for turn in from_memory) == turns
    with open(call) as piped:
        lines = run("diarize_recordings.py", "--num-speakers=2", "--json", SYSTEM, "-", stdin=piped).splitlines()
    assert [json.loads(line) for line in lines] == [turn._asdict() | {"recording": "stdin"} for turn in from_memory]


def test_a_voice_keeps_its_label_across_blocks_and_silence(samples, monkeypatch):
    monkeypatch.setattr(analysis, "_BLOCK_SECONDS", 18)
    later = [turn._replace(start=turn.start + 54, end=turn.end + 54) for turn in TRUTH]
    long = np.concatenate([samples, np.zeros(18 * RATE, np.int16), samples[: 36 * RATE]])
    turns = daily.diarize(daily.System(SYSTEM), (resample(np.float32(long) / 32768, RATE, 22050), 22050), TWO)
    assert confusion(turns, TRUTH + later) < 2 and max(turn.end for turn in turns) > 89


def test_a_short_recording_is_one_voice_and_is_not_analysed(monkeypatch):
    system = daily.System(SYSTEM)
    monkeypatch.delattr(analysis, "_block")
    assert [voice.span for voice in find_voices(system, system.listen(audio("fay-0")))] == [WHOLE]


@pytest.mark.parametrize("seconds", [0.05, 0.5, 1, 2.5])
@pytest.mark.parametrize("count", [0, 3])
def test_a_scrap_of_speech_is_no_error(samples, seconds, count):
    scrap = samples[RATE:][: int(seconds * RATE)], RATE
    turns = daily.diarize(daily.System(SYSTEM), scrap, daily.DiarizeSettings(num_speakers=count))
    assert all(0 <= turn.start < turn.end <= seconds for turn in turns) and (turns or seconds < 1)


def test_an_unnamed_voice_never_takes_an_enrolled_name_and_a_name_goes_to_one_voice(call):
    system, store = daily.System(SYSTEM), daily.Store("speakers")
    daily.enroll(system, store, "speaker1", audio("fay-0"))
    never, always = (daily.DiarizeSettings(num_speakers=2, p_target=prior) for prior in (1e-9, 0.5))
    assert {turn.speaker for turn in daily.diarize(system, call, never, store)} == {"speaker2", "speaker3"}
    turns = daily.diarize(system, call, always, store)
    assert turns[0].speaker == "speaker1" and len({turn.speaker for turn in turns}) == 2


def test_bad_requests_are_refused_and_nothing_is_lost(call):
    tool, before = "diarize_recordings.py", Path(call).read_bytes()
    Path("text.wav").write_text("no audio")
    assert "two recordings have the id call" in refusal(tool, SYSTEM, call, f"./{call}")
    assert "--html shows one recording" in refusal(tool, "--html=page.html", SYSTEM, call, "text.wav")
    assert "will not overwrite text.wav" in refusal(tool, "--html=text.wav", SYSTEM, call)
    assert "text.wav" in refusal(tool, SYSTEM, "text.wav")
    assert "absent" in refusal(tool, "--speakers=absent", SYSTEM, call)
    result = attempt(tool, SYSTEM, "text.wav", call)
    assert result.returncode == 2 and "SPEAKER call 1" in result.stdout and Path(call).read_bytes() == before


def test_the_page_can_be_written_again_and_keeps_names_as_text(call):
    for _ in range(2):
        printed = run("diarize_recordings.py", "--html=page.html", SYSTEM, call)
    assert Path("page.html").read_text().count("<tr>") == 1 + len(printed.splitlines())
    name, tags, texts, parser = '</title><script>"&amp;', [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, attributes: tags.append((tag, attributes)), texts.append
    parser.feed(time_line(name, [Turn(name, name, 900, 3600)]))
    assert "script" not in dict(tags) and texts.count(name) == 3
    assert ("span", [("style", "left: 25.000%; width: 75.000%"), ("title", "15:00.0 to 1:00:00.0")]) in tags


def test_the_step_makes_a_valid_directory_whose_segments_are_those_of_its_rttm(call):
    Path("data").mkdir()
    soundfile.write("silence.wav", np.zeros(RATE), RATE)
    Path("data/wav.scp").write_text(f"b {call}\na cat {call} |\nc silence.wav\n")
    Path("data/reco2num_spk").write_text("a 2\nb 1\n")
    step = ROOT / "steps/diarize.sh"
    assert "1 of 3" in refusal(step, SYSTEM, "data", "out") and not Path("out/rttm").exists()
    run(step, "--nj=3", "--max-skipped=50", SYSTEM, "data", "out")
    run("validate_data_dir.py", "--no-feats", "--no-text", "out")
    assert list(read_table("out/spk2utt")) == ["a-speaker1", "a-speaker2", "b-speaker1"]
    tables = [
        run("compute_mfcc.py", "--sample-frequency=8000", f"--segments=out/{name}", "scp:out/wav.scp", "ark,t:-")
        for name in ("segments", "rttm")
    ]
    assert tables[0] == tables[1] != ""
    assert "name a new directory" in refusal(step, SYSTEM, "out", "data")


@pytest.fixture
def pretrained(speech_data, tmp_path, monkeypatch):
    """With the segmentation network from the hub."""
    monkeypatch.delenv("SV_MODELS", raising=False)
    (models := tmp_path / "models").mkdir()
    (models / "a.onnx").symlink_to(speech_data / "models/campplus.onnx")
    (models / "b.onnx").symlink_to(*segmentation.candidates(segmentation.SEGMENTATION))
    monkeypatch.setenv("SV_MODELS", str(models))
    segmentation.find_segmenter.cache_clear()
    yield daily.System("pretrained")
    segmentation.find_segmenter.cache_clear()


@pytest.mark.speech
def test_a_simulated_call_gets_its_overlaps_and_the_name_of_the_one_who_is_enrolled(pretrained, speech_data, here):
    speakers = conversations.librispeech(speech_data)
    recording, truth = next(conversations.calls(speakers, speech_data))
    store, known = daily.Store("speakers"), truth[0].speaker
    daily.enroll(pretrained, store, known, next(each.files[-3:] for each in speakers if each.name == known))
    end = truth[11].end
    truth = [turn._replace(end=min(turn.end, end)) for turn in truth if turn.start < end]
    turns = daily.diarize(pretrained, Recording(recording.samples[: int(end * RATE)], RATE, "call0"), store=store)
    assert turns[0].speaker == known and {turn.speaker for turn in turns} == {known, "speaker1"}
    assert diarisation_errors(truth, turns)["der"] < 10
    assert any(later.start < turn.end for turn, later in pairwise(turns))


@pytest.mark.speech
def test_daily_jobs_find_one_voice_in_a_reading_and_two_in_a_call(pretrained, speech_data):
    speakers = conversations.librispeech(speech_data)
    for recording, count in (speakers[0].recording(), 1), (next(conversations.calls(speakers, speech_data))[0], 2):
        heard = pretrained.hear(Recording(recording.samples[: 30 * recording.rate], recording.rate))
        spans = [voice.span for voice in find_voices(pretrained, heard)]
        assert len(pretrained.parts["all"].vectors([heard], spans)[0]) == count and (spans == [WHOLE]) == (count == 1)


@pytest.mark.speech
def test_a_loop_of_one_speaker_has_one_voice_in_supervectors_too(speech_data, monkeypatch):
    monkeypatch.setattr(analysis, "_FINE_DIM", 0)
    files = sorted(speech_data.glob("LibriSpeech/dev-clean/174/*/*.flac"))[:4]
    once = np.concatenate([resample(*read_audio(file), RATE) for file in files])[:160_037]  # No whole number of frames.
    system = daily.System(SYSTEM)
    assert len(find_voices(system, system.hear(Recording(np.tile(once, 8), RATE)))) == 1


@pytest.mark.speech
def test_the_segmentation_network_is_optional_unless_it_is_asked_for(speech_data, monkeypatch):
    monkeypatch.setenv("SV_MODELS", str(speech_data / "models"))
    file = min(speech_data.glob("LibriSpeech/dev-clean/*/*/*.flac"))
    result = attempt("diarize_recordings.py", "pretrained", file, stdin=subprocess.DEVNULL)
    assert result.returncode == 0 and "speaker1" in result.stdout and "Overlapping speech will get one" in result.stderr
    assert "lacks the segmentation network" in refusal(
        "diarize_recordings.py", "--segmentation=true", "pretrained", file
    )
