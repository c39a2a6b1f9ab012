"""One recording, however its audio comes."""

import io

import numpy as np
import pytest
import soundfile

from sv.errors import InputError
from sv.io.audio import TrackSettings
from sv.recording import Recording, as_list
from tests.daily.stored import audio

FILE = audio("fay-1")


def test_a_path_a_command_bytes_a_file_and_an_array_give_the_same_samples():
    expected, rate = soundfile.read(FILE, dtype="int16")
    arrays = [soundfile.read(FILE, dtype=dtype) for dtype in ("int16", "int32", "float32", "float64")]
    stereo = np.column_stack([expected[::-1], expected]), rate
    with open(FILE, "rb") as file:
        forms = [FILE, str(FILE), FILE.read_bytes(), io.BytesIO(FILE.read_bytes()), file, *arrays]
        assert all(as_list(form)[0] is form for form in forms) and len(as_list(forms)) == len(forms)
        recordings = list(map(Recording.read, forms))
    recordings += [Recording.from_wav_scp(f"cat '{FILE}' |"), Recording.read(stereo, TrackSettings(channel=1))]
    for recording in recordings:
        assert recording.rate == rate and np.array_equal(recording.samples, expected)


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (np.zeros(8000), r"\(samples, rate\)"),
        ((8000, np.zeros(8000)), r"\(samples, rate\)"),
        (io.StringIO("text"), "a binary file"),
        ((np.zeros((2, 8000)), 8000), r"these are \(2, 8000\)"),
        ((np.zeros(8000, np.int64), 8000), "of int64"),
        ((np.zeros(8000), 0), "at 0"),
        ((np.zeros(8000), 16), "sampled at 16 Hz"),
        ((np.full(8000, 3000.0), 8000), "between -1 and 1"),
        ((np.full(8000, np.nan), 8000), "between -1 and 1"),
        ((np.zeros(0), 8000), "no samples"),
        (b"text", "^the audio: "),
        ("echo |", "No such file"),
    ],
)
def test_what_is_not_audio_is_refused_with_the_cause(given, reason):
    with pytest.raises(InputError, match=reason):
        Recording.read(given)


def test_a_file_that_never_ends_is_refused_at_the_limit(monkeypatch):
    monkeypatch.setattr("sv.io.audio.MAX_PIPED_BYTES", 1 << 20)
    with open("/dev/zero", "rb") as endless, pytest.raises(InputError, match=r"^/dev/zero: .*limit for a pipe"):
        Recording.read(endless)
