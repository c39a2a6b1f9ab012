import numpy as np
import pytest

from sv.frontend.vad import VadSettings, select_frames


def select(runs, **settings):
    """The number of frames kept in each run of (frames, dB re full scale), 10 ms apart."""
    counts, levels = np.array(runs).T
    voiced = select_frames(np.repeat(32768**2 * 10 ** (levels / 10), counts), 0.01, VadSettings(**settings))
    return [part.sum() for part in np.split(voiced, np.cumsum(counts)[:-1])]


@pytest.mark.parametrize(
    ("runs", "settings", "kept"),
    [
        ([(50, -10), (50, -39), (50, -41)], {}, [50, 50, 0]),
        ([(50, -10), (50, -19), (50, -21)], {"vad_range": 10}, [50, 50, 0]),
        ([(50, -50), (50, -59), (50, -61)], {}, [50, 50, 0]),
        ([(50, -50), (50, -59), (50, -61)], {"vad_floor": -55}, [50, 0, 0]),
        ([(500, -61)], {}, [0]),
    ],
)
def test_keeps_frames_in_range_of_the_loudest_and_above_the_floor(runs, settings, kept):
    assert select(runs, **settings) == kept


def test_a_click_does_not_set_the_level():
    assert select([(5, 0), (100, -40), (100, -75)]) == [5, 100, 0]


def test_too_little_speech_counts_as_none():
    assert select([(24, -10), (100, -90)]) == [0, 0]
    assert select([(25, -10), (100, -90)]) == [25, 0]
    assert select([(2, -10)], vad_min_speech=0) == [2]
