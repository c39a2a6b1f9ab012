"""Data directories from the manifests of NeMo, Lhotse and SpeechBrain."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

from sv.io.audio import read_audio
from sv.io.lists.datadir import DataDir
from sv.io.lists.segments import Segment
from tests.helpers import refusal, run

pytestmark = pytest.mark.usefixtures("audio")
RATE = 22050  # No toolkit's default, so that a count of samples is right only if the file's rate is read.
SAMPLES = np.random.default_rng(0).integers(-9000, 9000, (3 * RATE, 2), np.int16)
CALL = {"id": "call", "sources": [{"type": "file", "channels": [3, 4], "source": "corpus/call.wav"}]}


@pytest.fixture
def audio(here):
    Path("corpus/ann/monday").mkdir(parents=True)
    soundfile.write("corpus/call.wav", SAMPLES, RATE)
    soundfile.write("corpus/ann/monday/a.flac", SAMPLES[:, 0], RATE)
    soundfile.write("corpus/talk 1.wav", SAMPLES[:, 1], RATE)


def write(name, *rows):
    with (gzip.open if name.endswith(".gz") else open)(name, "wt") as stream:
        stream.writelines(f"{row if isinstance(row, str) else json.dumps(row)}\n" for row in rows)
    return name


def made(manifest, **expected):
    """The directory, once Kaldi's rules hold for it and each speaker has these (channel, start, end)."""
    run("make_data_dir.py", manifest, "d")
    run("validate_data_dir.sh --no-feats --no-text d")
    data, found = DataDir.read("d"), {}
    for utt, speaker in data.utt2spk.items():
        segment = Segment.parse(data.tables.get("segments", {}).get(utt, f"{utt} 0 -1"))
        found.setdefault(speaker, []).append(
            segment.cut(*read_audio(data.tables["wav.scp"][segment.recording])).tolist()
        )
    assert found == {
        speaker: [SAMPLES[round(start * RATE) : round(end * RATE), channel].tolist() for channel, start, end in spans]
        for speaker, spans in expected.items()
    }
    return data


def supervision(name, speaker, start, duration, channel, **more):
    fields = {"id": name, "recording_id": "call", "start": start, "duration": duration, "channel": channel}
    return {**fields, "speaker": speaker, **more}


BOTH_SIDES = supervision("u1", "bo", 0, 3, [3, 4])


def test_nemo():
    manifest = write(
        "corpus/manifest.json",
        {"audio_filepath": "talk 1.wav", "offset": 2, "duration": None, "label": 7},
        {"audio_filepath": "corpus/talk 1.wav", "offset": 0.4, "duration": 1.2, "label": "Bo B"},
        {"audio_filepath": str(Path("corpus/ann/monday/a.flac").absolute()), "duration": 1, "label": "ann"},
    )
    data = made(manifest, **{"7": [(1, 2, 3)], "Bo_B": [(1, 0.4, 1.6)], "ann": [(0, 0, 1)]})
    assert data.sessions == {
        "7-talk_1-00002000-end": "talk_1",
        "Bo_B-talk_1-00000400-00001600": "talk_1",
        "ann-monday-a": "ann-monday",
    }


def test_lhotse_supervisions_with_their_recordings():
    write("x_recordings_dev.jsonl.gz", CALL)
    rows = supervision("u1", "ann", 0.2, 1, 3, gender="Female"), supervision("bo-2", "bo", 1, 2, [4], gender="M")
    data = made(write("x_supervisions_dev.jsonl.gz", *rows), ann=[(0, 0.2, 1.2)], bo=[(1, 1, 3)])
    assert (list(data.utt2spk), data.genders) == (["ann-u1", "bo-2"], {"ann": "f", "bo": "m"})


def test_a_lhotse_supervision_counts_from_its_cut_and_stays_within_it():
    rows = [supervision("u1", "ann", -0.4, 1, 3), supervision("u2", "bo", 0.8, 5, 4, gender="m")]
    cut = {"id": "c", "start": 1, "duration": 1.4, "supervisions": rows, "recording": CALL, "type": "MonoCut"}
    assert not made(write("cuts.jsonl", cut), ann=[(0, 1, 1.6)], bo=[(1, 1.8, 2.4)]).genders


@pytest.mark.parametrize(("start", "separator", "end"), [("", ",", ""), ("\ufeff", ";", "\r\n"), ("\n", "\t", "\t")])
def test_speechbrain_counts_samples(monkeypatch, start, separator, end):
    monkeypatch.setenv("data_root", "corpus")
    rows = [
        f"{start}ID,duration,wav,start,stop,spk_id",
        f"ann--a_1,3.0,$data_root/ann/monday/a.flac,{RATE},{2 * RATE},ann",
        'b,3.0,"$data_root/talk 1.wav",0,0,bo',
    ]
    manifest = write("train.csv", *(row.replace(",", separator) + end for row in rows))
    assert list(made(manifest, ann=[(0, 1, 2)], bo=[(1, 0, 3)]).utt2spk) == ["ann--a_1", "bo-b"]


@pytest.mark.parametrize(
    "rows",
    [
        [{"audio_filepath": "corpus/call.wav", "label": "bo", "channel_selector": 1}],
        ["ID,channel,wav,spk_id", "u1,B,corpus/call.wav,bo"],
        [{"start": 0, "duration": 3, "channel": 4, "recording": CALL, "supervisions": [BOTH_SIDES]}],
    ],
)
def test_a_manifests_channel_is_kept(rows):
    made(write("m", *rows), bo=[(1, 0, 3)])


def test_whole_files_need_no_segments():
    assert "segments" not in made(write("a.csv", "ID,wav,spk_id", "x,corpus/talk 1.wav,bo"), bo=[(1, 0, 3)]).tables


TALK = {"audio_filepath": "corpus/talk 1.wav", "label": "bo"}
CUT = {"start": 0, "duration": 3, "supervisions": [supervision("u", "ann", 0, 1, 3)]}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "lists no utterances"),
        (["anything"], "m:1: expected a JSON object"),
        ([TALK, '{"audio'], "m:2: Unterminated string"),
        ([TALK | {"label": "infer"}], "m:1: names no speaker"),
        ([TALK | {"label": "UNK"}], "m:1: names no speaker"),
        ([TALK | {"channel_selector": [0, 1]}], "m:1: its channel_selector must name one channel"),
        (["{", '"u1": {}', "}"], "m:1: expected a JSON object on each line"),
        ([TALK | {"audio_filepath": "gone.wav"}], "m:1: no such file: gone.wav"),
        ([TALK | {"offset": "soon"}], "m:1: could not convert"),
        ([TALK | {"offset": -1}], "m:1: an utterance cannot run from -1 s"),
        ([TALK, TALK | {"label": "ann"}], "m:2: the speaker of"),
        ([TALK | {"label": "a b"}, TALK | {"label": "a_b", "offset": 1}], "m:2: the speaker a_b is not the same"),
        ([CALL], "give the supervisions"),
        ([supervision("u", "ann", 0, 1, 3)], "need their recordings"),
        ([CUT | {"recording": CALL | {"transforms": [{"name": "Speed"}]}}], "alters this recording (Speed)"),
        ([CUT | {"recording": {"sources": [{"type": "command", "channels": [3], "source": "ls"}]}}], "not one file"),
        ([CUT], "m:1: has no 'recording'"),
        (["wav,start,stop,spk_id", "corpus/talk 1.wav,0.5,1.5,bo"], "m:2: start and stop count samples"),
        (["wav,spk_id", "$unset_root/a.wav,bo"], "set that variable"),
        (["wav,spk_id", "corpus/talk 1.wav,Smith, Bo"], "m:2: has 3 columns"),
    ],
)
def test_faults_are_named(rows, message):
    assert message in refusal("make_data_dir.py", write("m", *rows), "d")
    assert not Path("d").exists()


def test_a_relative_path_that_names_two_files_is_refused():
    soundfile.write("talk 1.wav", SAMPLES[:, 0], RATE)
    manifest = write("corpus/m.json", TALK | {"audio_filepath": "talk 1.wav"})
    assert "both here and beside" in refusal("make_data_dir.py", manifest, "d")


def test_audio_is_not_a_manifest():
    assert "neither a folder nor a manifest" in refusal("make_data_dir.py corpus/call.wav d")
