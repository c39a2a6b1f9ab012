"""Files as recorders, phones and taggers leave them. Whole ones are read whole, and damaged ones are refused."""

import io
import struct
from contextlib import suppress
from functools import cache
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

from sv.errors import UnusableError
from sv.io.audio import decode_channel, lengths, read_audio, wav_bytes, wav_scp_value
from sv.io.audio.decoders import decode
from tests.helpers import run

RATE, SECONDS = 16000, 4
SOUND = np.rint(
    6000 * np.sin(np.arange(RATE * SECONDS) * 0.17) + np.random.default_rng(0).normal(0, 500, RATE * SECONDS)
)
PADDING = 0.2  # A lossy codec adds up to three frames of 64 ms.
ID3, ID3_V1 = b"ID3\3\0\0\0\0\0\x20" + bytes(32), b"TAG" + b"\xe9" * 125
APE = b"\xe9" * 4000 + struct.pack("<8s4I8x", b"APETAGEX", 2000, 4032, 1, 0)

PCM = ["wav pcm_s16le", "wav pcm_mulaw", "w64 pcm_s16le", "caf pcm_s16be", "aiff pcm_s16be", "au pcm_s16be"]
SIZED = [*PCM, "wav g722", "wav libmp3lame", "flac flac", "mp3 libmp3lame", "ogg libopus", "webm libopus", "mp4 aac"]
SIZED += ["caf alac", "matroska flac", "avi libmp3lame", "asf wmav2", "flv aac"]
KINDS = [*SIZED, "adts aac", "mpegts aac"]


def muxed(kind, tracks, *, rate=RATE, start=0.0, pause=0.0, default=None, video_seconds=0):
    """A file of a kind such as `webm libopus`. Its timestamps begin at `start`, and jump by `pause` halfway."""
    container, codec = kind.split()
    stream = io.BytesIO()
    with av.open(stream, "w", format=container) as output:
        streams = [output.add_stream(codec, rate, layout="mono") for _ in tracks]
        for number, track in enumerate(streams):
            track.bit_rate = 32000
            if default is not None:
                track.disposition = av.stream.Disposition.default if number == default else 0
        packets = []
        if video_seconds:
            video = output.add_stream("mpeg4", 2, width=16, height=16)
            black = np.zeros((16, 16, 3), np.uint8)
            for _ in range(2 * video_seconds):
                packets += video.encode(av.VideoFrame.from_ndarray(black))
            packets += video.encode(None)
        for track, samples in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(samples.astype(np.int16)[None], format="s16", layout="mono")
            frame.sample_rate, frame.pts = rate, 0
            own = track.encode(frame) + track.encode(None)
            for number, packet in enumerate(own):
                packet.pts = packet.dts = packet.pts + int((start + pause * (2 * number > len(own))) / packet.time_base)
            packets += own
        output.mux(sorted(packets, key=lambda packet: packet.pts * packet.time_base))
    return stream.getvalue()


@cache
def whole(kind):
    return muxed(kind, [SOUND])


def decoded(data, **options):
    return decode_channel(io.BytesIO(data), **options)[0]


def seconds(data):
    samples, rate = decode_channel(io.BytesIO(data))
    return len(samples) / rate


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_is_read_whole_and_the_same_when_tagged_or_joined(kind):
    data = whole(kind)
    samples, rate = decode_channel(io.BytesIO(data))
    assert len(samples) / rate == pytest.approx(SECONDS, abs=PADDING)
    assert samples.std() == pytest.approx(SOUND.std(), rel=0.1)
    np.testing.assert_array_equal(decoded(ID3 + data + APE + ID3_V1), samples)
    np.testing.assert_array_equal(decoded(data + ID3 + ID3_V1), samples)
    assert (
        seconds(data + data) == seconds(2 * (ID3 + data + ID3_V1)) == pytest.approx(2 * len(samples) / rate, abs=0.07)
    )


@pytest.mark.parametrize("kind", SIZED)
def test_a_file_that_has_lost_its_end_is_called_truncated(kind):
    with pytest.raises(UnusableError, match="truncated"):
        decoded(whole(kind)[: len(whole(kind)) * 3 // 4])


@pytest.mark.parametrize("kind", ["flac flac", "mp3 libmp3lame", "ogg libopus", "webm libopus", "mp4 aac", "flv aac"])
def test_damage_in_the_middle_does_not_pass_for_a_pause(kind):
    data = bytearray(whole(kind))
    data[len(data) // 2 : len(data) * 6 // 10] = bytes(len(data) * 6 // 10 - len(data) // 2)
    with pytest.raises(UnusableError, match=r"corrupt|truncated"):
        decoded(data)


def test_a_missing_ogg_page_is_noticed():
    pages = whole("ogg libopus").split(b"OggS")
    with pytest.raises(UnusableError, match="page is missing"):
        decoded(b"OggS".join(pages[:4] + pages[5:]))


@pytest.mark.parametrize("kind", ["webm libopus", "ogg libopus", "mp4 aac", "matroska flac", "mpegts aac", "flv aac"])
@pytest.mark.parametrize("timing", [{"start": 0.9}, {"pause": 3}, {"start": 40000}])
def test_timestamps_may_start_late_or_pause(kind, timing):
    assert seconds(muxed(kind, [SOUND], **timing)) == pytest.approx(SECONDS, abs=PADDING)


@pytest.mark.parametrize("format", ["WAV", "WAVEX", "RF64", "W64", "AIFF", "AU", "CAF"])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
@pytest.mark.parametrize("written", [0, RATE])
def test_a_stale_header_does_not_hide_the_rest(format, subtype, written):
    def saved(samples):
        soundfile.write(stream := io.BytesIO(), samples.astype(np.int16), RATE, subtype, format=format)
        return stream.getvalue()

    early = saved(SOUND[:written])
    np.testing.assert_array_equal(decoded(early + saved(SOUND)[len(early) :]), SOUND)


@pytest.mark.parametrize("error", [44, 2 * 320, -2 * 320])
def test_a_length_may_count_the_header_or_be_some_milliseconds_off(error):
    data = bytearray(wav_bytes(SOUND, RATE))
    data[40:44] = struct.pack("<I", 2 * len(SOUND) + error)
    np.testing.assert_array_equal(decoded(data), SOUND[: len(SOUND) + error // 2])


@pytest.mark.parametrize("declared", [len(SOUND) + 320, len(SOUND) - 3000, RATE])
def test_flac_with_a_wrong_length_is_read_whole(declared):
    data = bytearray(whole("flac flac"))
    data[22:26] = struct.pack(">I", declared)
    np.testing.assert_array_equal(decoded(data), SOUND)


@pytest.mark.parametrize(
    "tail",
    [bytes(9000), b"<note>text</note>" * 900, b"LIST\x28\x23\0\0" + b"\xe9" * 9000, b"id3 \0\0\1\0" + b"\xe9" * 9000],
)
def test_padding_text_and_metadata_after_the_samples_are_not_audio(tail):
    np.testing.assert_array_equal(decoded(wav_bytes(SOUND, RATE) + tail), SOUND)


def test_kaldi_is_not_given_a_wav_that_it_would_read_in_part(here):
    first = wav_bytes(SOUND[:RATE], RATE)
    for content in first + wav_bytes(SOUND[RATE:], RATE), first + SOUND[RATE:].astype("<i2").tobytes():
        Path("a.wav").write_bytes(content)
        value = wav_scp_value(Path("a.wav"))
        assert value.startswith("decode_audio.py")
        np.testing.assert_array_equal(read_audio(value)[0], SOUND)


def test_joined_files_of_two_rates_come_at_the_lower():
    samples, rate = decode_channel(io.BytesIO(wav_bytes(SOUND, RATE) + wav_bytes(SOUND, 8000)))
    assert (rate, len(samples)) == (8000, 3 * SECONDS * 8000)


@pytest.mark.parametrize("kind", ["flac flac", "aiff pcm_s16be", "mp3 libmp3lame"])
def test_another_format_after_a_wav_is_not_taken_for_its_samples(kind):
    np.testing.assert_array_equal(decoded(wav_bytes(SOUND, RATE) + whole(kind)), np.append(SOUND, decoded(whole(kind))))


def outcome(data):
    """The seconds that are read, or None for a refusal."""
    with suppress(UnusableError):
        return sum(len(block) / rate for block, rate in decode(io.BytesIO(data)))
    return None


@cache
def brief(kind):
    """Half a second in a format, with the name of a muxer and a codec or of one that FFmpeg cannot write here."""
    if kind == "sphere":
        soundfile.write(stream := io.BytesIO(), SOUND[: RATE // 2].astype(np.int16), RATE, format="NIST")
        return stream.getvalue()
    return b"#!AMR\n" + (b"\4" + bytes(12)) * 25 if kind == "amr" else muxed(kind, [SOUND[: RATE // 2]])


@pytest.mark.parametrize("first", [*KINDS, "wv wavpack", "sphere", "amr"])
def test_no_mix_of_formats_is_read_in_part(first):
    assert outcome(3 * brief(first)) == pytest.approx(3 * outcome(brief(first)), abs=PADDING)
    for second in "wav pcm_s16le", "flac flac", "ogg libopus", "mp4 aac", "mp3 libmp3lame", "adts aac", "sphere", "amr":
        expected = 2 * outcome(brief(first)) + outcome(brief(second))
        assert outcome(2 * brief(first) + brief(second)) in (None, pytest.approx(expected, abs=PADDING)), second


def test_any_number_of_wavs_may_be_joined_also_in_a_pipe(here):
    Path("joined").write_bytes(1002 * wav_bytes(SOUND[:50], RATE) + whole("flac flac"))
    for source in "joined", "cat joined |":
        np.testing.assert_array_equal(read_audio(source)[0], np.append(np.tile(SOUND[:50], 1002), SOUND))


def test_a_file_after_a_wav_of_no_declared_length_is_not_taken_for_its_samples():
    data = bytearray(wav_bytes(SOUND, RATE))
    data[4:8] = data[40:44] = b"\xff" * 4
    np.testing.assert_array_equal(decoded(data + whole("flac flac")), np.tile(SOUND, 2))
    with pytest.raises(UnusableError, match="different formats"):
        decoded(data + whole("adts aac"))


def test_mp3_in_a_wav_of_no_declared_length_is_its_own_audio():
    data = bytearray(whole("wav libmp3lame"))
    struct.pack_into("<I", data, data.index(b"data") + 4, 0xFFFFFFFF)
    np.testing.assert_array_equal(decoded(data), decoded(whole("wav libmp3lame")))


def test_zeros_are_padding_at_the_end_of_a_bare_stream_and_damage_within_it():
    data = whole("mp3 libmp3lame")
    bare = data[data.index(b"\xff\xf3", data.index(b"Info")) :]
    np.testing.assert_array_equal(decoded(bare + bytes(3000)), decoded(bare))
    with pytest.raises(UnusableError, match="corrupt"):
        decoded(brief("amr") + bytes(130) + brief("amr").removeprefix(b"#!AMR\n"))


@pytest.mark.parametrize("kind", ["flac flac", "ogg libopus", "amr"])
def test_headerless_samples_after_a_file_are_an_error_but_padding_is_not(kind):
    with pytest.raises(UnusableError, match=r"corrupt|damaged"):
        decoded(brief(kind) + SOUND[: RATE // 8].astype("<i2").tobytes())
    for trailer in b"\n", bytes(9000), bytes(900) + ID3_V1:
        np.testing.assert_array_equal(decoded(brief(kind) + trailer), decoded(brief(kind)))


def test_g726_in_wav():
    samples = decoded(muxed("wav g726", [SOUND], rate=8000))
    assert np.corrcoef(samples[: len(SOUND)], SOUND)[0, 1] > 0.99


@pytest.mark.parametrize(("magic", "speech", "silence"), [(b"#!AMR\n", 12, 8), (b"#!AMR-WB\n", 17, 9)])
def test_amr_silence_frames_keep_their_time(magic, speech, silence):
    frames = (b"\4" + bytes(speech)) * 20 + bytes([silence << 3 | 4]) + bytes(5) + b"\x7c" * 29
    assert seconds(magic + frames * 2) == 100 * 0.02


def test_opus_is_decoded_as_libsndfile_does_it():
    """At a low bit rate, FFmpeg's own decoder differs from libopus by far more than rounding."""
    data = muxed("ogg libopus", [SOUND], rate=48000)
    expected = soundfile.read(io.BytesIO(data))[0] * 32768
    np.testing.assert_allclose(decoded(data), expected, atol=4, rtol=0)


@pytest.mark.parametrize("kind", ["mov pcm_s16le", "matroska pcm_s16le"])
def test_a_video_gives_its_default_track_or_the_one_asked_for(here, kind):
    Path("clip").write_bytes(data := muxed(kind, [-SOUND, SOUND], default=1, video_seconds=6))
    np.testing.assert_array_equal(decoded(data), SOUND)
    assert run("decode_audio.py --track=0 clip", text=False, errors=None) == wav_bytes(-SOUND, RATE)
    np.testing.assert_array_equal(read_audio(wav_scp_value(Path("clip"), track=0))[0], -SOUND)
    with pytest.raises(UnusableError, match="no audio track 2: it has 2"):
        decoded(data, track=2)


@pytest.mark.parametrize("subtype", ["ULAW", "ALAW", "PCM_16"])
def test_headerless_audio_is_told_how_to_describe_itself(subtype):
    soundfile.write(stream := io.BytesIO(), np.pad(SOUND, 800).astype(np.int16), 8000, subtype, format="RAW")
    with pytest.raises(UnusableError, match=r"headerless.*sox -t ul"):
        decoded(stream.getvalue())


@pytest.mark.parametrize("kind", KINDS)
def test_a_length_over_the_limit_is_refused_before_any_decoding(kind, monkeypatch):
    monkeypatch.setattr(lengths, "MAX_SAMPLES", 3 * RATE)
    with pytest.raises(UnusableError, match="longer than the limit"):
        next(decode(io.BytesIO(whole(kind))))
