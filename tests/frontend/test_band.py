import pytest

from corpus.voices import speak
from sv.frontend.band import common_band
from sv.frontend.resample import resample

WIDE, NARROW = (speak("a", "f", 0, 1, rate=16000), 16000), (speak("a", "f", 0, 1), 8000)
UPSAMPLED = resample(*NARROW, 16000).round(), 16000


@pytest.mark.parametrize(
    ("recordings", "highest", "band"),
    [
        ([WIDE, WIDE, UPSAMPLED], 16000, 16000),
        ([WIDE], 48000, 16000),
        ([WIDE], 8000, 8000),
        ([WIDE, WIDE, NARROW], 16000, 8000),
        ([WIDE, UPSAMPLED, UPSAMPLED], 16000, 8000),
    ],
)
def test_the_band_is_what_the_audio_holds_whatever_its_files_say(recordings, highest, band):
    assert common_band(recordings, highest) == band
