"""Systems that code builds from a few arrays, with no run behind them."""

from dataclasses import replace

import numpy as np
import pytest

from sv import daily
from sv.errors import InputError
from sv.scoring.calibration import Calibration
from sv.system.backends.base import Training
from sv.system.backends.cosine import Cosine
from sv.system.backends.svm import Svm, SvmOptions
from sv.system.part import Part
from sv.system.saving import save_system
from sv.system.scorer import Cohort
from sv.system.stream import Stream
from sv.system.system import System
from tests.daily.stored import SYSTEM, audio

GIVEN = daily.DecisionSettings(p_target=0.5)


@pytest.fixture(scope="module")
def stored():
    return daily.System(SYSTEM).parts["f"].streams[0]


def bare(stored, mean):
    whitening = np.column_stack([np.eye(len(mean)), -mean / np.linalg.norm(mean)]).astype(np.float32)
    backend = Cosine(parameters={"whitening": whitening, "local": np.eye(len(mean), dtype=np.float32)})
    part = Part([Stream("plain", stored.extractor, backend)], {"plain": Calibration((10.0,), -2.0)})
    return System({"all": part}, 8000)


def test_a_system_without_cohort_or_background_gives_the_calibrated_cosine_before_and_after_saving(stored, here):
    mean = stored.backend.training.segments.mean(axis=0)
    system, store = bare(stored, mean), daily.Store("speakers")
    vectors = (stored.extractor.vectors(system.listen(audio(name)))[0] for name in ("fay-0", "fay-1"))
    x, y = (vector / np.linalg.norm(vector) - mean / np.linalg.norm(mean) for vector in vectors)
    expected = 10 * x @ y / np.linalg.norm(x) / np.linalg.norm(y) - 2
    for name in "fay", "fiona":
        daily.enroll(system, store, name, audio(f"{name}-0"))
    save_system(system, "saved")
    for each in system, daily.System("saved"):
        assert daily.verify(each, store, "fay", audio("fay-1")).llr == pytest.approx(expected, abs=1e-3)
        assert daily.identify(each, store, audio("fay-1"), GIVEN).speaker == "fay"
    with pytest.raises(InputError, match="was made with system"):
        daily.verify(replace(system, parts=bare(stored, mean + 1).parts), store, "fay", audio("fay-1"))


def test_a_back_end_and_a_cohort_fitted_on_arrays_score_alike_before_and_after_saving(stored, here):
    training = stored.backend.training
    backend = Svm(SvmOptions(nap_rank=2), training=Training.of(training.segments, stored.cohort.segment_speakers()))
    backend.fit_projection()
    system = System({"all": Part([Stream("mine", stored.extractor, backend, Cohort.fit(backend))])}, 8000)
    save_system(system, "saved")
    scores = [
        [daily.compare(each, audio("fay-0"), audio(test), GIVEN).llr for test in ("fay-1", "fiona-1")]
        for each in (system, daily.System("saved"))
    ]
    assert scores[0][0] > scores[0][1] and scores[1] == pytest.approx(scores[0], abs=1e-3)
