"""The SPHERE fixtures hold a synthetic signal; `expected_*.wav` are the samples that sph2pipe gives for them."""

import io
import shlex
import struct
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

from sv.errors import UnusableError
from sv.frontend.resample import resample
from sv.io import audio
from sv.io.audio import decode_channel, lengths, read_audio, wav_bytes, wav_scp_value
from sv.io.audio.commands import recognise
from tests.helpers import ROOT, refusal, run

SPHERE = ROOT / "tests/fixtures/sphere"
LOSSY = {"mp3": "mp3", "mp4": "aac", "adts": "aac", "ogg": "libopus", "webm": "libopus"}
AWKWARD_NAMES = ["a  b", 'it\'s "x"', "$(touch hit)", "`touch hit`", "touch hit |", "-c", "a:12", "a[0:1]", "é ", "a\\"]


def tone(hertz=440, rate=8000, seconds=1.0):
    return np.rint(9830 * np.sin(2 * np.pi * hertz * np.arange(int(rate * seconds)) / rate)).astype(np.float32)


def saved(samples, rate=8000, format="WAV", subtype="PCM_16", **options):
    stream = io.BytesIO()
    exact = samples / 32768 if subtype in ("FLOAT", "DOUBLE", "VORBIS") else samples.astype(np.int16)
    soundfile.write(stream, exact, rate, subtype, format=format, **options)
    return stream.getvalue()


def encoded(samples, container, codec, rate=16000, **options):
    stream = io.BytesIO()
    with av.open(stream, "w", format=container, options=options) as output:
        track = output.add_stream(codec, rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples.astype(np.int16)[None], format="s16", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        output.mux(track.encode(frame) + track.encode(None))
    return stream.getvalue()


def sphere(payload, size=1024, **fields):
    fields = {"channel_count": 1, "sample_rate": 8000} | fields
    lines = [f"{k} -i {v}" if isinstance(v, int) else f"{k} -s{len(v)} {v}" for k, v in fields.items()]
    return "\n".join(["NIST_1A", f"{size:7}", *lines, "end_head\n"]).encode().ljust(size) + payload


def decoded(data, channel=-1):
    return decode_channel(io.BytesIO(data), channel)[0]


def expected(name, channel):
    return soundfile.read(SPHERE / f"expected_{name}.wav", dtype="int16")[0][:, channel]


@pytest.mark.parametrize("channel", [0, 1])
@pytest.mark.parametrize("name", ["ulaw.sph", "ulaw_shorten_v2.sph", "pcm_shorten_v2.sph"])
def test_sphere_equals_sph2pipe(name, channel):
    samples, rate = read_audio(SPHERE / name, channel=channel)
    assert (rate, samples.dtype, samples.flags.writeable) == (8000, np.float32, True)
    np.testing.assert_array_equal(samples, expected(name.split("_")[0].removesuffix(".sph"), channel))


def test_shorten_v1_named_wav_is_known_by_content():
    np.testing.assert_array_equal(read_audio(SPHERE / "pcm_shorten_v1_mono.wav")[0], expected("pcm", 0))


@pytest.mark.parametrize(("order", "dtype"), [("01", "<i2"), ("10", ">i2")])
def test_sphere_pcm_in_both_byte_orders_with_a_long_header(order, dtype):
    pair = np.stack([tone(seconds=9), tone(900, seconds=9)], 1)
    fields = {"note": "x" * 1500, "channel_count": 2, "sample_count": len(pair), "sample_byte_format": order}
    np.testing.assert_array_equal(decoded(sphere(pair.astype(dtype).tobytes(), 2048, **fields), 1), pair[:, 1])


def test_shorten_is_known_by_its_payload_whatever_the_header_says():
    payload = (SPHERE / "pcm_shorten_v2.sph").read_bytes()[1024:]
    np.testing.assert_array_equal(decoded(sphere(payload, channel_count=2, sample_count=4096), 1), expected("pcm", 1))


@pytest.mark.parametrize("name", ["pcm_shorten_v1_mono.wav", "pcm_shorten_v2.sph", "ulaw_shorten_v2.sph"])
@pytest.mark.parametrize("lost", [5, 20, 100, 400])
def test_shorten_cut_inside_its_last_block_is_refused(name, lost):
    with pytest.raises(UnusableError, match="truncated"):
        decoded((SPHERE / name).read_bytes()[:-lost], 0)


def test_sphere_alaw_follows_g711():
    assert decoded(sphere(bytes([0xD5, 0x55, 0xAA, 0x2A]), sample_coding="alaw")).tolist() == [8, -8, 32256, -32256]


@pytest.mark.parametrize(
    ("coding", "payload", "message"),
    [
        ("ulaw,embedded-shorten-v2.00", b"arbitrary" * 99, "no shorten stream"),
        ("ulaw,embedded-shorten-v2.00", b"ajkg\x02" + b"arbitrary" * 99, "shorten"),
        ("pcm,embedded-shorten-v2.00", b"ajkg\x02" + b"arbitrary" * 99, "corrupt|damaged"),
        ("pcm,embedded-wavpack", bytes(200), "not supported"),
        ("pculaw", bytes(200), "not supported"),
    ],
    ids=range(5),
)
def test_corrupt_or_unknown_sphere_is_refused(coding, payload, message):
    with pytest.raises(UnusableError, match=message):
        decoded(sphere(payload, sample_coding=coding, sample_count=100, sample_n_bytes=2, sample_byte_format="01"))


@pytest.mark.parametrize(
    ("format", "subtype", "error"),
    [
        *[("WAV", subtype, 0) for subtype in ["PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"]],
        *[("WAV", subtype, 260) for subtype in ["PCM_U8", "ULAW", "ALAW"]],
        *[(format, "PCM_16", 0) for format in ["WAVEX", "FLAC", "AIFF", "AU", "RF64", "NIST"]],
        ("OGG", "VORBIS", 1500),
    ],
)
def test_every_coding_gives_the_int16_scale(format, subtype, error):
    np.testing.assert_allclose(
        decoded(saved(tone(), format=format, subtype=subtype))[:8000], tone(), atol=error, rtol=0
    )


@pytest.mark.parametrize("endian", ["BIG", "LITTLE"])
def test_wav_in_both_byte_orders_ends_where_its_header_says(endian):
    np.testing.assert_array_equal(decoded(saved(tone(seconds=9), endian=endian) + b"LIST"), tone(seconds=9))


@pytest.mark.parametrize(("container", "codec"), LOSSY.items())
def test_lossy_formats_keep_length_level_and_pitch(container, codec):
    samples, rate = decode_channel(io.BytesIO(encoded(tone(440, 16000, 2), container, codec)))
    assert len(samples) / rate == pytest.approx(2, abs=0.15)
    assert samples.std() == pytest.approx(9830 / 2**0.5, rel=0.1)
    assert np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples) == pytest.approx(440, abs=1)


def test_flac_written_to_a_pipe_has_no_length():
    data = bytearray(saved(tone(), format="FLAC"))
    data[22:26] = bytes(4)
    np.testing.assert_array_equal(decoded(data), tone())


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0x7FFFEFFC, 0x80000000, 0xFFFFFFFF])
def test_piped_wav_with_a_false_length_is_read_to_its_end(here, size):
    data = bytearray(saved(np.stack([tone(), tone(900)], 1)))
    data[4:8] = data[40:44] = struct.pack("<I", size)
    Path("a.wav").write_bytes(data)
    for source in ["a.wav", "cat a.wav |"]:
        np.testing.assert_array_equal(read_audio(source, channel=1)[0], tone(900))


def with_chunks(data):
    chunk = b"note" + struct.pack("<I", 3) + b"abc\0"
    body = data[8:36] + chunk + data[36:] + chunk
    return b"RIFF" + struct.pack("<I", len(body)) + body


def test_metadata_chunks_are_not_audio():
    np.testing.assert_array_equal(decoded(with_chunks(saved(tone()))), tone())


def whole_files():
    noise = np.random.default_rng(0).normal(0, 3000, 32000)
    files = {path.name: path.read_bytes() for path in sorted(SPHERE.iterdir())}
    files |= {name: saved(noise, format=name) for name in ["WAV", "FLAC", "AIFF", "AU", "RF64", "NIST"]}
    files |= {name: encoded(noise, name, LOSSY[name]) for name in ["mp3", "mp4", "ogg", "webm"]}
    return files


@pytest.mark.parametrize("name", whole_files())
@pytest.mark.parametrize("kept", [0.002, 0.5, 0.9])
def test_truncated_audio_is_never_returned_short(name, kept, files):
    with pytest.raises(UnusableError):
        decoded(files[name][: int(kept * len(files[name]))], 0)


@pytest.fixture(scope="module")
def files():
    return whole_files()


def test_damaged_bytes_give_finite_samples_or_a_named_error(files):
    rng = np.random.default_rng(1)
    refused = 0
    for data in files.values():
        for _ in range(30):
            damaged = bytearray(data)
            for place in rng.integers(0, rng.choice([60, 200, 1100, len(data)]), 3):
                damaged[place] = rng.choice([0, 255, ord("9"), ord("-"), rng.integers(256)])
            try:
                assert np.isfinite(decoded(damaged, 0)).all()
            except UnusableError:
                refused += 1
    assert refused > 100


def test_stereo_needs_a_channel_unless_both_are_the_same():
    late = np.append(tone(seconds=9), tone(900))
    with pytest.raises(UnusableError, match=r"2 different channels.*--channel"):
        decoded(saved(np.stack([tone(seconds=10), late], 1)))
    np.testing.assert_array_equal(decoded(saved(np.stack([tone(), tone()], 1))), tone())
    with pytest.raises(UnusableError, match="no channel 1"):
        decoded(saved(tone()), 1)


@pytest.mark.parametrize("other", ["zeros", "hiss", "offset", "inverted", "panned"])
@pytest.mark.parametrize("side", [0, 1])
def test_a_side_that_is_silent_or_the_same_signal_needs_no_choice(other, side):
    hiss = np.random.default_rng(0).normal(0, 10, 8000)
    others = {"zeros": 0 * hiss, "hiss": hiss, "offset": hiss + 3000, "inverted": -tone(), "panned": tone() // 2}
    pair = np.roll(np.stack([tone(), others[other]], 1), side, 1)
    np.testing.assert_array_equal(decoded(saved(pair)), pair[:, 0] if other in ("inverted", "panned") else tone())


def test_a_quiet_or_brief_second_speaker_still_needs_a_choice():
    for other in tone(900, seconds=60) / 30, np.pad(tone(900, seconds=0.3), (0, 477600)) / 3:
        with pytest.raises(UnusableError, match="2 different channels"):
            decoded(saved(np.stack([tone(seconds=60), other], 1)))


def test_sph2pipe_gives_mono_for_either_side_also_when_the_command_is_rewritten(here):
    Path("a.sph").write_bytes(saved(tone(), format="NIST"))
    value = "sph2pipe -f wav -p -c 2 a.sph |"
    for source in value, recognise(value).command(), f"{recognise(value).command()} cat |":
        np.testing.assert_array_equal(read_audio(source)[0], tone())


def test_channels_that_differ_only_by_coding_noise_are_not_ambiguous():
    noise = np.random.default_rng(0).normal(0, 30, (8000, 2))
    assert decoded(saved(tone()[:, None] + noise)).std() == pytest.approx(tone().std(), rel=0.01)


@pytest.mark.parametrize("value", [np.nan, np.inf, 32768 * 9830])
def test_float_samples_off_the_scale_are_refused(value):
    with pytest.raises(UnusableError, match="between -1 and 1"):
        decoded(saved(np.append(tone(), value), subtype="FLOAT"))


def test_limits_on_length_and_rate(monkeypatch):
    with pytest.raises(UnusableError, match="sampled at 8 Hz"):
        decoded(saved(tone(), rate=8))
    monkeypatch.setattr(lengths, "MAX_SAMPLES", 7999)
    with pytest.raises(UnusableError, match="longer than the limit"):
        decoded(saved(tone()))
    monkeypatch.setattr(audio, "MAX_PIPED_BYTES", 1 << 20)
    with pytest.raises(UnusableError, match="limit for a pipe"):
        read_audio("yes |")


def test_an_endless_pipe_of_wav_is_stopped_at_the_limit(here):
    Path("header").write_bytes(saved(tone())[:40] + b"\xff" * 4)
    with lengths.limited_to(0.1), pytest.raises(UnusableError, match=r"limit of 0\.1 hours"):
        read_audio("cat header /dev/zero |")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("no_such_program x |", "no_such_program x.*status 127.*not found"),
        ("echo Usage: convert >&2; exit 1 |", "status 1: Usage: convert"),
        ("cat a.wav; exit 3 |", "status 3"),
        ("echo Usage: convert |", "not audio.*Usage: convert"),
        ("missing.wav", "missing.wav: No such file"),
        ("empty.wav", "empty.wav: has no samples"),
        ("list.wav", "not audio"),
        (".", "Is a directory"),
    ],
)
def test_failures_are_named(here, source, message):
    Path("a.wav").write_bytes(saved(tone()))
    Path("empty.wav").write_bytes(saved(tone()[:0]))
    Path("list.wav").write_text("ffconcat version 1.0\nfile a.wav\n")
    with pytest.raises(UnusableError, match=message):
        read_audio(source)


@pytest.mark.parametrize("extra", [-1, 0, 1])
def test_a_wav_of_several_blocks_keeps_every_sample(extra):
    pcm = np.random.default_rng(0).integers(-(2**15), 2**15, (1 << 18) + extra, np.int16)
    np.testing.assert_array_equal(decode_channel(io.BytesIO(saved(pcm)))[0], pcm)


def test_wav_bytes_rounds_and_clips():
    samples, rate = soundfile.read(io.BytesIO(wav_bytes(np.array([0.6, -1.4, 4e4, -4e4]), 11025)), dtype="int16")
    assert (samples.tolist(), rate) == ([1, -1, 32767, -32768], 11025)


@pytest.mark.parametrize(
    "program", ["sph2pipe -f wav -p -c 2", "/no/such/sph2pipe -p -c 2 -f rif", "decode_audio.py --channel=1"]
)
def test_known_commands_start_no_process(monkeypatch, program):
    monkeypatch.delattr(subprocess, "Popen")
    samples, _ = read_audio(f"{program} {shlex.quote(str(SPHERE / 'ulaw.sph'))} |")
    np.testing.assert_array_equal(samples, expected("ulaw", 1))


@pytest.mark.parametrize(
    "ending",
    ["a | sox - -t wav -", "$D/a", '"$D/a"', "~/a", "*.sph", "a;b", "`a`", "a >b", "-t 1:2 a", "a b", "'a", "-", "#a"],
)
def test_a_command_with_any_other_meaning_is_left_to_the_shell(ending):
    assert recognise(f"sph2pipe -f wav -p -c 1 {ending} |") is None
    assert recognise(f"decode_audio.py {ending} |") is None


@pytest.mark.parametrize("name", AWKWARD_NAMES)
@pytest.mark.parametrize("format", ["WAV", "FLAC"])
def test_any_file_name_stays_a_file_name(here, name, format):
    Path(name).write_bytes(saved(tone(), format=format))
    value = wav_scp_value(Path(name))
    assert value == value.strip()
    assert format == "WAV" or recognise(value).source == here / name
    np.testing.assert_array_equal(read_audio(value)[0], tone())
    assert not Path("hit").exists()


def test_only_plain_mono_wav_at_the_right_rate_is_listed_bare(here):
    Path("a.wav").write_bytes(saved(tone(rate=16000), 16000))
    assert wav_scp_value(Path("a.wav")) == wav_scp_value(Path("a.wav"), 0, rate=16000) == str(here / "a.wav")
    samples, rate = read_audio(wav_scp_value(Path("a.wav"), rate=8000))
    assert rate == 8000
    np.testing.assert_allclose(samples[100:-100], tone()[100:-100], atol=5)


def test_the_tool_gives_what_is_decoded_in_process(here):
    Path("-it's |").write_bytes(saved(np.stack([tone(300, 16000), tone(900, 16000)], 1), 16000, "FLAC"))
    value = wav_scp_value(Path("-it's |"), 1, rate=8000)
    assert run(value[:-1], text=False, errors=None) == wav_bytes(*read_audio(value))
    assert "--channel" in refusal("decode_audio.py", "-it's |")
    assert "16000 Hz, but 44100" in refusal("decode_audio.py --channel=0 --sample-frequency=44100 - < ./-it*")


@pytest.mark.kaldi
def test_kaldi_reads_every_value_that_we_write(here):
    plain = saved(tone())
    contents = [plain, saved(tone(), format="WAVEX"), saved(tone(), endian="BIG"), with_chunks(plain)]
    contents += [saved(tone(), subtype="PCM_24"), saved(tone(), format="NIST"), saved(tone(), subtype="FLOAT")]
    files = {f"{number}.wav": content for number, content in enumerate(contents)}
    files |= dict.fromkeys(AWKWARD_NAMES, plain) | {"$(touch hit) 'x' |": saved(tone(), format="FLAC")}
    for name, content in files.items():
        Path(name).write_bytes(content)
    Path("wav.scp").write_text("".join(f"u{n} {wav_scp_value(Path(name))}\n" for n, name in enumerate(files)))
    run("wav-copy scp:wav.scp ark:out.ark")
    assert Path("out.ark").read_bytes() == b"".join(b"u%d %s" % (n, plain) for n in range(len(files)))
    assert not Path("hit").exists()


@pytest.mark.slow
def test_two_hours_of_stereo_take_well_under_2_gb(here):
    with soundfile.SoundFile("long.wav", "w", 16000, 2) as sound:
        minute = np.stack([tone(300, 16000, 60), tone(900, 16000, 60)], 1).astype(np.int16)
        for _ in range(120):
            sound.write(minute)
    script = """
import resource
from sv.frontend.resample import resample
from sv.io.audio import read_audio
print(len(resample(*read_audio("cat long.wav |", channel=1), 8000)), resource.getrusage(0).ru_maxrss)
"""
    # A child of the test process itself would inherit its peak.
    length, peak = map(int, run("bash", "-c", '"$0" -c "$1"; true', sys.executable, script).split())
    Path("long.wav").unlink()
    assert length == 7200 * 8000
    assert peak * (1 if sys.platform == "darwin" else 1024) < 1.3e9


@pytest.mark.parametrize("rate", [8000, 16000])
def test_resampling_while_reading_gives_the_same_samples_as_after_it(rate):
    sides = np.stack([np.zeros(50001), np.random.default_rng(0).normal(0, 3000, 50001).round()], 1)
    samples, new_rate = decode_channel(io.BytesIO(saved(sides, 44100)), rate=rate)
    assert new_rate == rate
    np.testing.assert_array_equal(samples, resample(sides[:, 1], 44100, rate))


@pytest.mark.parametrize("format", ["WAV", "FLAC"])
def test_reading_wav_or_flac_loads_no_large_library(here, format):
    Path("short").write_bytes(saved(tone(rate=16000), 16000, format))
    script = "import sys; from sv.io.audio import read_audio; read_audio('short', rate=8000); print(*sys.modules)"
    assert not {"av", "numba", "pyarrow", "scipy"} & set(run(sys.executable, "-c", script).split())
