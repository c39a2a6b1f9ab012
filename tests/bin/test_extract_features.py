import numpy as np

from sv.frontend.extract import DenoiseSettings, FrontEnd
from sv.frontend.mfcc import MfccSettings
from sv.frontend.vad import VadSettings
from sv.io.kaldi.tables import read_arrays
from sv.io.origin import origin_of
from tests.frontend.signals import syllables, white, write_wavs
from tests.helpers import refusal, run

TOOL = "extract_features.py --sample-frequency=8000"


def test_writes_features_decisions_and_the_reason_for_each_skip(here):
    write_wavs("wav.scp", {"brief": white(0.01, 99), "good": syllables(), "lost": white(1, 0), "silent": white(1, 0)})
    (here / "lost.wav").unlink()
    run(f"{TOOL} --max-skipped=75 scp:wav.scp ark:feats ark:vad counts")
    feats, vad = dict(read_arrays("ark:feats")), dict(read_arrays("ark:vad"))
    assert list(feats) == list(vad) == ["good", "silent"]
    expected = FrontEnd(MfccSettings(sample_frequency=8000), VadSettings(), DenoiseSettings()).extract(syllables())[0]
    # BLAS sums in another order with the tool's one thread: a few float32 steps of 8e-6, in terms that reach 100.
    np.testing.assert_allclose(feats["good"], expected, rtol=0, atol=1e-4)
    brief, good, lost, silent = (here / "counts").read_text().splitlines()
    assert (brief, silent) == ("brief 0 0 too short for one frame: 10 ms", "silent 98 0 no speech")
    assert good == f"good 298 {vad['good'].sum():.0f}" and lost.startswith("lost 0 0 ") and "lost.wav" in lost
    assert origin_of("ark:feats")["wiener"] == "true"


def test_going_over_the_budget_leaves_no_output(here):
    write_wavs("in/wav.scp", {"good": syllables(), "silent": white(1, 0)})
    assert "1 of 2 utterances" in refusal(f"{TOOL} scp:in/wav.scp ark:feats ark:vad counts")
    assert [path.name for path in here.iterdir()] == ["in"]


def test_both_tables_cannot_go_to_one_place(here):
    assert "cannot both" in refusal(f"{TOOL} scp:wav.scp ark:- ark,t:-")
