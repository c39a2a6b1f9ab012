"""Raw and normalised scores of the enrolled SVMs on a test set."""

import numpy as np

from sv.arrays import FloatArray
from sv.io.models import read_calibration
from sv.io.origin import common_origin
from sv.io.score_matrix import ScoreMatrix
from sv.io.tables import read_vectors
from sv.models.svm import svm_scores
from sv.recipe.layout import Part, Stream
from sv.scoring.calibration import Calibration
from sv.scoring.cohort import Cohort
from sv.scoring.compound import CompoundSettings
from sv.scoring.systems import final_scores


def read_cohort(part: Part, stream: Stream, method: str) -> Cohort:
    speakers, svms = read_vectors(stream.table("svm/tnorm"))
    segments = part.data("znorm").utt2spk
    return Cohort(svms, speakers, stream.supervectors("train", list(segments)), list(segments.values()), method)


def read_calibrations(part: Part) -> dict[str, Calibration]:
    return {path.stem: read_calibration(path) for path in sorted(part.folder.glob("calibration/*.json"))}


def _raw_scores(stream: Stream, test_set: str, svms: list[FloatArray]) -> tuple[list[str], list[FloatArray]]:
    """The tests pass through memory in blocks, once for all the sets of SVMs."""
    tests: list[str] = []
    blocks = []
    for utts, vectors in stream.supervector_blocks(test_set, svms[0].shape[1] - 1):
        tests += utts
        blocks.append([svm_scores(own, vectors) for own in svms])
    return tests, [np.hstack(own) for own in zip(*blocks, strict=True)]


def score_test_set(
    part: Part,
    cohorts: list[Cohort],
    test_set: str,
    calibrations: dict[str, Calibration],
    compound: CompoundSettings | None,
) -> dict[str, ScoreMatrix]:
    """Every SVM system, for all the enrolled models. Models that are single utterances get no anti or compound ones."""
    enroll_set = part.pairs[test_set]
    enrolment, speaker_of = part.data(enroll_set), part.model_speakers(enroll_set)
    models = list(enrolment.spk2utt)
    speakers = [speaker_of.get(model, model) for model in models]
    tables = {"svm": f"svm/{enroll_set}"} | ({} if speaker_of else {"anti": f"svm/{enroll_set}.anti"})
    raw: dict[str, FloatArray] = {}
    normalised: dict[str, list[FloatArray]] = {kind: [] for kind in tables}
    for stream, cohort in zip(part.streams, cohorts, strict=True):
        common_origin(*map(stream.table, [*tables.values(), "svm/tnorm", f"supervectors/{test_set}"]))
        svms = [read_vectors(stream.table(name), models)[1] for name in tables.values()]
        tests, (of_cohort, *scores) = _raw_scores(stream, test_set, [cohort.svms, *svms])
        for kind, own, values in zip(tables, svms, scores, strict=True):
            raw.setdefault(f"{kind}_raw", values)
            normalised[kind].append(cohort.normalise(own, speakers, values, of_cohort))
    final = final_scores(normalised, calibrations, None if speaker_of else compound, list(enrolment.genders.values()))
    return {system: ScoreMatrix(models, tests, values) for system, values in (raw | final).items()}
