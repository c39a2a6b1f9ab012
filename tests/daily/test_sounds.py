"""Sounds, levels and offsets decide nothing, even with a system that was stored before they were guarded against."""

from pathlib import Path

import numpy as np
import pytest

from sv import daily
from sv.errors import InputError
from sv.io.audio import read_audio, wav_bytes
from tests.daily.stored import audio
from tests.frontend.signals import white
from tests.frontend.sounds import bang, machine_sounds

SOUNDS = machine_sounds(2) | {"rain": white(2, 3000), "bang": bang()}


def saved(name, *parts):
    Path(name).write_bytes(wav_bytes(np.concatenate(parts), 8000))
    return name


def voice(name):
    return read_audio(audio(name))[0]


@pytest.mark.parametrize("name", SOUNDS)
def test_a_shared_sound_does_not_make_strangers_match_and_gets_no_score_alone(system, store, name):
    daily.enroll(system, store, "caller", saved("enrol.wav", SOUNDS[name], voice("fay-0")))
    stranger, same = (
        daily.verify(system, store, "caller", saved("test.wav", SOUNDS[name], voice(test))).llr
        for test in ("fiona-1", "fay-1")
    )
    assert stranger < 0 < same
    with pytest.raises(InputError, match="no speech"):
        daily.verify(system, store, "caller", saved("alone.wav", SOUNDS[name]))


@pytest.mark.parametrize(
    ("before", "gain", "offset", "allowed"), [([], 10**-1.5, 0, 1), ([], 1, 3277, 0.01), (bang(), 0.05, 0, 1)]
)
def test_level_offset_and_a_bang_leave_the_score(system, store, before, gain, offset, allowed):
    expected = daily.verify(system, store, "milo", audio("milo-1")).llr
    changed = saved("changed.wav", before, gain * voice("milo-1") + offset)
    assert daily.verify(system, store, "milo", changed).llr == pytest.approx(expected, abs=allowed)


def test_a_file_without_speech_is_named_and_left_out_of_an_enrolment(system, store, caplog):
    speaker = daily.enroll(system, store, "new", [saved("beep.wav", SOUNDS["beep"]), audio("fay-0")])
    assert speaker.recordings == 1 and "Leaving out beep.wav: no speech" in caplog.text
    assert "add nothing" not in caplog.text
