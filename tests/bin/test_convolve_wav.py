import numpy as np

from tests.frontend.signals import read_wav_table, syllables, write_wavs
from tests.helpers import refusal, run


def test_each_utterance_gets_one_response_by_its_id_at_its_old_level_length_and_timing(here):
    responses = {"echo": np.r_[0.0, 0, 9000, 0, 0, -3000], "muffle": np.r_[500.0, 400, 300]}
    speech = {f"utt{number}": syllables(0.5, number) for number in range(8)}
    table = write_wavs("responses.scp", responses)
    run("convolve_wav.py", table, write_wavs("wav.scp", speech), "ark:all")
    run("convolve_wav.py", table, write_wavs("one.scp", {"utt5": speech["utt5"]}), "ark:one")
    heard, used = read_wav_table("ark:all"), set()
    for utt, samples in speech.items():
        candidates = {name: np.convolve(samples, r)[r.argmax() :][: len(samples)] for name, r in responses.items()}
        scaled = {name: c * np.linalg.norm(samples) / np.linalg.norm(c) for name, c in candidates.items()}
        (name,) = (name for name in scaled if np.abs(heard[utt][0] - scaled[name]).max() < 0.51)  # Rounding.
        used.add(name)
    assert used == responses.keys()
    np.testing.assert_array_equal(read_wav_table("ark:one")["utt5"][0], heard["utt5"][0])


def test_silent_response_is_an_error(here):
    tables = write_wavs("responses.scp", {"hush": np.zeros(9)}), write_wavs("wav.scp", {"a": syllables(1)})
    assert "hush is silent" in refusal("convolve_wav.py", *tables, "ark:out")
