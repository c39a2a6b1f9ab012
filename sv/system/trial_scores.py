"""Enrolling a set and scoring a list of trials, from tables, in memory that does not grow with the list."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.datatools.trial_sets import PER_UTTERANCE
from sv.errors import InputError
from sv.frontend.augment import NOISE_KINDS, copy_name, without_copies
from sv.io.jobs import JobSettings
from sv.io.kaldi.tables import stack_vectors
from sv.io.lists.datadir import DataDir, invert
from sv.io.lists.score_matrix import blocks_of_tests, positions, write_scored
from sv.io.lists.score_shares import trials_of_job
from sv.io.lists.trials import Trials
from sv.io.spool import SpooledTable
from sv.models.anchors import LikelihoodSettings
from sv.models.gmm import MapSettings, adapt_to
from sv.progress import progress
from sv.scoring.outputs import Output
from sv.system.baseline import BASELINE, baseline_scores
from sv.system.enrolment import EnrolmentSet
from sv.system.outputs import kinds_taken
from sv.system.part import Part
from sv.system.scorer import Models
from sv.system.stream import Stream
from sv.system.system import System

log = logging.getLogger(__name__)

Table = Mapping[str, FloatArray]
# For each gender, tables by name. A stream's name has its vectors or its models, and `gmm` the baseline's frames or
# means. Anti-models go by their kind.
Tables = Mapping[str, Mapping[str, Table]]
_BLOCK_PAIRS, _MIN_BLOCK, _MAX_BLOCK = 1 << 22, 64, 1024


def frames_name(stream: str) -> str:
    """That of the table with the number of frames behind each of a stream's vectors."""
    return f"{stream}/frames"


@dataclass(frozen=True)
class Enrolment:
    """An enrolment set, whose models are its speakers or else its single utterances."""

    data: DataDir
    per_utterance: bool

    @classmethod
    def read(cls, folder: Path) -> "Enrolment":
        return cls(DataDir.read(folder, names=["utt2spk", "spk2gender"]), (folder / PER_UTTERANCE).exists())

    def speaker_of(self, model: str) -> str:
        return self.data.utt2spk[model] if self.per_utterance else model

    def models_of(self, table: Table) -> dict[str, str]:
        """The model of each utterance and noisy copy in a table."""
        copies = {copy_name(utt, kind): utt for utt in self.data.utt2spk for kind in NOISE_KINDS}
        originals = {key: copies.get(key, key) for key in table}
        return originals if self.per_utterance else {key: self.data.utt2spk[utt] for key, utt in originals.items()}


def _enroll_stream(stream: Stream, anti: bool, enrolment: Enrolment, tables: Mapping[str, Table]) -> dict[str, Table]:
    vectors = tables[stream.name]
    utt2model, frames = enrolment.models_of(vectors), tables.get(frames_name(stream.name))
    model2spk = {model: enrolment.speaker_of(model) for model in utt2model.values() if enrolment.per_utterance}
    counts = {utt: int(count[0]) for utt, count in frames.items()} if frames else None
    enrolling = EnrolmentSet(stream.name, stream.backend, vectors, utt2model, anti, model2spk, counts)
    models = {kind: SpooledTable() for kind in stream.kinds[: 1 + enrolling.has_anti]}
    enrolling.enroll([table.__setitem__ for table in models.values()])
    return dict(models)


def enroll_all(
    system: System, outputs: Mapping[str, Output], baseline: bool, enrolment: Enrolment, utterances: Tables
) -> Tables:
    """The models that some outputs take, and any of the baseline, from the vectors of an enrolment set."""
    models: dict[str, dict[str, Table]] = {gender: {} for gender, tables in utterances.items() if tables}
    for gender, own in models.items():
        part, tables = system.parts[gender], utterances[gender]
        for stream in part.streams_for(outputs.values()):
            own |= _enroll_stream(stream, stream.kinds[-1] in kinds_taken(outputs.values()), enrolment, tables)
        if baseline and system.baseline and BASELINE in tables:
            ubm, frames, relevance = part.ubm_extractors[0].ubm, tables[BASELINE], system.baseline.gmm_relevance
            own[BASELINE] = means = SpooledTable()
            for model, utts in invert(enrolment.models_of(frames)).items():
                means[model] = adapt_to(ubm, (frames[utt] for utt in without_copies(utts)), MapSettings(relevance))
    return models


class _Enrolled:
    """One kind of model of an enrolment set. All the Z-norm moments are held, but only the models last asked for."""

    def __init__(self, stream: Stream, table: Table, names: list[str], speakers: list[str]) -> None:
        self._table, self._names, self._speakers = table, names, speakers
        runs = (slice(start, start + _MAX_BLOCK) for start in range(0, len(names), _MAX_BLOCK))
        prepared = (stream.scorer.prepare(stack_vectors(table, names[run]), speakers[run]) for run in runs)
        self._moments = np.vstack([models.z_moments for models in prepared])
        self._last: tuple[list[int], Models] | None = None

    def __getitem__(self, rows: list[int]) -> Models:
        if not self._last or self._last[0] != rows:
            values = stack_vectors(self._table, [self._names[row] for row in rows])
            self._last = rows, Models(values, [self._speakers[row] for row in rows], self._moments[rows])
        return self._last[1]


class TrialScorer:
    """Scores lists of trials against one enrolment set.

    Attributes:
        outputs: Those of the wanted outputs whose models are there.
        lost: Why each other score that is wanted cannot be given.
    """

    def __init__(
        self, system: System, wanted: Mapping[str, Output], baseline: bool, enrolment: Enrolment, models: Tables
    ) -> None:
        self._system, self._enrolment = system, enrolment
        self._models = {gender: tables for gender, tables in models.items() if tables}
        if not self._models:
            raise InputError("there are no models of this enrolment set, nor vectors to enrol them from")
        self._enrolled: dict[tuple[str, str], _Enrolled] = {}
        enrolled = set.intersection(*map(set, self._models.values()))
        self._baseline = system.baseline if baseline and BASELINE in enrolled else None
        # Models that are single utterances do not compete, as two may be one person.
        self.outputs = {
            name: output
            for name, output in wanted.items()
            if enrolled.issuperset(output.inputs) and not (output.compound and enrolment.per_utterance)
        }
        reason = "anti-model and compound scores need models that are speakers, and not too many enrolment vectors"
        self.lost = {name: reason for name in wanted if name not in self.outputs}
        if baseline and not self._baseline:
            self.lost[BASELINE] = "the tables have no frames for it, which extract_vectors.py writes"

    def report_lost(self, may_leave_out: bool) -> None:
        """Fail, or else warn, if some wanted scores cannot be given."""
        for reason, names in invert(self.lost).items():
            if not (may_leave_out and (self.outputs or self._baseline)):
                raise InputError(f"cannot give {', '.join(names)}: {reason}")
            log.warning("Leaving out %s: %s", ", ".join(names), reason)

    def _score_streams(
        self, part: Part, tests: Mapping[str, Table], trials: Trials, wanted: BoolArray, scores: Table
    ) -> None:
        """Fill in the scores of the wanted trials whose model and test are in this part's tables."""
        streams, models = part.streams_for(self.outputs.values()), self._models[part.gender]
        kinds = {kind: s for s in streams for kind in s.kinds if kind in kinds_taken(self.outputs.values())}
        names, vectors = list(models[next(iter(kinds))]), {stream.extractor: tests[stream.name] for stream in streams}
        row_of_model = positions(trials.models, names)
        is_heard = np.array([test in tests[streams[0].name] for test in trials.tests])
        scorable = wanted & (row_of_model >= 0)[trials.model_index] & is_heard[trials.test_index]
        if not scorable.any():
            return
        numbers, listed = np.flatnonzero(scorable), trials.select(scorable)
        rows, speakers = row_of_model[trials.model_index[scorable]], list(map(self._enrolment.speaker_of, names))
        for kind, stream in kinds.items():
            if (part.gender, kind) not in self._enrolled:
                self._enrolled[part.gender, kind] = _Enrolled(stream, models[kind], names, speakers)
        needs_everyone = any(output.compound for output in self.outputs.values())
        gender_of = self._enrolment.data.genders if needs_everyone else {}
        genders = [gender_of[speaker] for speaker in speakers] if gender_of else []
        size = min(max(_BLOCK_PAIRS // len(names), _MIN_BLOCK), _MAX_BLOCK)
        for run, block in progress(blocks_of_tests(listed, size), "blocks of tests", -(-len(listed.tests) // size)):
            used = np.arange(len(names)) if needs_everyone else np.unique(rows[block])
            matrices = part.score(
                self.outputs,
                {kind: self._enrolled[part.gender, kind][used.tolist()] for kind in kinds},
                {extractor: stack_vectors(table, listed.tests[run]) for extractor, table in vectors.items()},
                genders,
            )
            cells = used.searchsorted(rows[block]), listed.test_index[block] - run.start
            for name, matrix in matrices.items():
                scores[name][numbers[block]] = matrix[cells]

    def _score_baseline(self, part: Part, frames: Table, trials: Trials, top_c: int, scores: FloatArray) -> None:
        means = self._models[part.gender][BASELINE]
        is_enrolled = np.array([model in means for model in trials.models])[trials.model_index]
        if is_enrolled.any():
            listed, ubm = trials.select(is_enrolled), part.ubm_extractors[0].ubm
            tests = ((test, frames[test]) for test in listed.tests if test in frames)
            scores[is_enrolled] = baseline_scores(
                ubm,
                lambda models: np.stack([means[model] for model in models]),
                tests,
                listed,
                LikelihoodSettings(top_c),
            )

    def score(self, trials: Trials, tests: Tables, jobs: JobSettings = JobSettings()) -> dict[str, FloatArray]:
        """Each score of every trial, or NaN if the trial is another job's, or its model or test was unusable."""
        names = [*self.outputs, BASELINE] if self._baseline else self.outputs
        scores: dict[str, FloatArray] = {name: np.full(len(trials), np.nan, np.float32) for name in names}
        for gender in (gender for gender in self._models if tests.get(gender)):
            part = self._system.parts[gender]
            if self.outputs:
                self._score_streams(part, tests[gender], trials, trials_of_job(trials, jobs), scores)
            if self._baseline:
                self._score_baseline(part, tests[gender][BASELINE], trials, self._baseline.top_c, scores[BASELINE])
        return scores


def write_score_files(out: Path | str, trials: Trials, scores: Mapping[str, FloatArray], is_folder: bool) -> None:
    """Write a file for each score into a folder, or else the only score to `out`."""
    if is_folder:
        Path(out).mkdir(parents=True, exist_ok=True)
    for name, values in scores.items():
        write_scored(Path(out, name) if is_folder else out, trials, values)
    unscored = int(np.isnan(next(iter(scores.values()))).sum())
    log.info("Scored %d trials; %d more have an unusable model or test", len(trials) - unscored, unscored)
