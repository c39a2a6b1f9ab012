from pathlib import Path

import numpy as np
import pytest

from sv.errors import InputError
from sv.io.audio.wav_table import WavSettings, open_wav_writer, read_wavs
from sv.progress import Skips, SkipSettings
from tests.datatools.folders import write_dir, write_noise
from tests.helpers import run

pytestmark = pytest.mark.usefixtures("here")


def read(rspecifier="scp:wav.scp", rate=None, **settings):
    skips = Skips(SkipSettings())
    entries = read_wavs(rspecifier, WavSettings(**settings), skips, rate=rate)
    return {key: samples.tolist() for key, samples, _ in entries}, skips.reasons


def write_archive(wspecifier="ark,scp:a.ark,wav.scp"):
    audio = {key: write_noise(f"{key}.wav", 0.5).tolist() for key in "bac"}
    with open_wav_writer(wspecifier) as write:
        for key, samples in audio.items():
            write(key, np.array(samples, np.float32), 8000)
    return audio


def test_segments_follow_kaldi_and_bad_ones_are_named():
    r = write_noise("r.wav").tolist()
    lines = "open r 0.5 -1,float r 0.5 -1.0,near r 0.00007 1.00006,trimmed r 1 2.005"
    write_dir(".", wav_scp="r r.wav", segments=f"{lines},over r 1 4,late r 2.1 2.3,brief r 1 1.05,lost q 0 1")
    found, skipped = read(segments="segments")
    assert found == {"open": r[4000:], "float": r[4000:], "near": r[1:8000], "trimmed": r[8000:]}
    assert skipped == {
        "over": "segments: ends at 4 s but r lasts 2 s",
        "late": "segments: starts at 2.1 s but r lasts 2 s",
        "brief": "segments: lasts 0.05 s, and a segment needs 0.1 s",
        "lost": "its recording q is not in wav.scp",
    }


@pytest.mark.parametrize("line", ["r 1", "r 1,5 2", "r 2 1", "r -1 2", "r nan 1", "r 0 inf", "r 0 1 A", "r 0 1 0 0"])
def test_a_malformed_segment_is_an_error_with_its_line(line):
    write_dir(".", wav_scp="r r.wav")
    Path("segments").write_text(f"a r 0 1\nb {line}\n")
    with pytest.raises(InputError, match="segments:2: "):
        read(segments="segments")


def test_an_empty_list_is_an_error():
    write_dir(".", wav_scp="", segments="")
    for name, settings in [("wav.scp", {}), ("segments", {"segments": "segments"})]:
        with pytest.raises(InputError, match=f"{name} is empty"):
            read(**settings)


def test_one_channel_rule_with_and_without_segments():
    left, right = write_noise("r.wav", channels=2).T.tolist()
    write_dir(".", wav_scp="r r.wav", segments="a r 0 1 0,b r 0 1 1,c r 0 1")
    assert "--channel" in read()[1]["r"]
    assert "--channel" in read(segments="segments")[1]["c"]
    assert read(channel=1)[0] == {"r": right}
    assert read(segments="segments", channel=1)[0] == {"a": left[:8000], "b": right[:8000], "c": right[:8000]}


def test_a_recording_is_decoded_once_for_its_segments_even_if_that_fails():
    write_noise("r.wav")
    write_dir(
        ".",
        wav_scp="r echo r >> calls; cat r.wav |,q echo q >> calls; false |",
        segments="a r 0 1,b r 5 6,c r 1 2,d q 0 1,e q 1 2",
    )
    found, skipped = read(segments="segments")
    assert (list(found), list(skipped), Path("calls").read_text()) == (["a", "c"], ["b", "d", "e"], "r\nq\n")


def test_higher_rates_are_resampled_and_lower_ones_named():
    for rate in (4000, 8000, 16000, 44100):
        write_noise(f"{rate}.wav", 1, rate=rate)
    write_dir(".", wav_scp="a 8000.wav,b 4000.wav,c 16000.wav,d 44100.wav,e 44100.wav")
    found, skipped = read(rate=8000)
    assert {key: len(samples) for key, samples in found.items()} == dict.fromkeys("acde", 8000)
    assert skipped == {"b": "4000.wav: sampled at 4000 Hz, but 8000 Hz or more is needed"}


def test_archives_and_their_offsets_round_trip():
    audio = write_archive()
    for rspecifier in ["ark:a.ark", "ark:cat a.ark |", "scp:wav.scp"]:
        assert list(read(rspecifier)[0].items()) == list(audio.items())
    write_dir(".", segments="x a 0.25 -1,y q 0 1")
    assert read("ark:a.ark", segments="segments") == (
        {"x": audio["a"][2000:]},
        {"y": "its recording q is not in a.ark"},
    )


def test_jobs_share_the_utterances():
    audio = write_archive()
    assert [key for job in range(1, 9) for key in read(job=f"{job}/8")[0]] == list(audio)
    with pytest.raises(InputError, match="needs an scp"):
        read("ark:a.ark", job="1/2")


@pytest.mark.parametrize(
    ("command", "message"),
    [("head -c 9000 a.ark", "a: truncated"), ("cat a.ark a.ark", "duplicate key b"), ("cat a.ark; false", "status 1")],
)
def test_a_damaged_archive_is_an_error_unless_permissive(command, message):
    audio = write_archive()
    with pytest.raises(InputError, match=message):
        read(f"ark:{command} |")
    assert read(f"ark,p:{command} |")[0]["b"] == audio["b"]


def test_fuzzed_archives_are_read_or_refused():
    write_archive()
    whole, rng, refused = Path("a.ark").read_bytes(), np.random.default_rng(0), 0
    for _ in range(200):
        damaged = bytearray(whole)
        damaged[rng.integers(3) * len(whole) // 3 + rng.integers(46)] = rng.choice([0, 32, 255, rng.integers(256)])
        Path("b.ark").write_bytes(damaged)
        try:
            found, skipped = read("ark:b.ark")
            assert len(found) + len(skipped) == 3
        except InputError:
            refused += 1
    assert refused > 10


@pytest.mark.kaldi
def test_wav_archives_go_both_ways_with_kaldi():
    audio = write_archive()
    run("wav-copy scp:wav.scp ark,scp:kaldi.ark,kaldi.scp")
    assert Path("kaldi.ark").read_bytes() == Path("a.ark").read_bytes()
    assert read("scp:kaldi.scp")[0] == read("ark:wav-copy ark:a.ark ark:- |")[0] == audio


@pytest.mark.kaldi
def test_segments_equal_those_of_extract_segments():
    write_noise("r.wav", 5, channels=2)
    rng = np.random.default_rng(0)
    spans = [(start, start + length) for start, length in rng.uniform([0, 0.11], [4.8, 2], (100, 2))]
    lines = [f"u{n} r {a:.4f} {b if n % 9 else -1:.4f} {n % 2}" for n, (a, b) in enumerate(spans)]
    write_dir(".", wav_scp="r r.wav", segments=",".join(lines))
    ours, skipped = read(segments="segments")
    assert skipped
    assert ours == read("ark:extract-segments scp:wav.scp segments ark:- |")[0]
