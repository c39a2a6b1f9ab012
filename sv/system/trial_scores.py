"""Scoring a list of trials from tables of models and test vectors, in memory that does not grow with the list."""

from collections.abc import Collection, Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.datatools.trial_sets import PER_UTTERANCE, models_of
from sv.errors import InputError
from sv.io.jobs import JobSettings
from sv.io.kaldi.tables import open_lookup, stack_vectors
from sv.io.lists.datadir import DataDir
from sv.io.lists.score_matrix import blocks_of_tests, positions
from sv.io.lists.score_shares import trials_of_job
from sv.io.lists.trials import Trials
from sv.io.origin import common_origin
from sv.progress import progress
from sv.scoring.outputs import Output
from sv.system.part import Part
from sv.system.scorer import Models
from sv.system.stream import Stream
from sv.system.system import TrainedModels
from sv.system.tables import Tables

Table = Mapping[str, FloatArray]
Moments = dict[tuple[str, str, str], FloatArray]  # Those of Z-norm, by gender, enrolment set and kind of model.
_BLOCK_PAIRS, _MIN_BLOCK, _MAX_BLOCK = 1 << 22, 64, 1024


class _Enrolled:
    """One kind of model of an enrolment set. All the Z-norm moments are held, but only the models last asked for."""

    def __init__(self, table: Table, names: list[str], speakers: list[str], moments: FloatArray) -> None:
        self._table, self._names, self._speakers, self._moments = table, names, speakers, moments
        self._last: tuple[list[int], Models] | None = None

    def __getitem__(self, rows: list[int]) -> Models:
        if not self._last or self._last[0] != rows:
            values = stack_vectors(self._table, [self._names[row] for row in rows])
            self._last = rows, Models(values, [self._speakers[row] for row in rows], self._moments[rows])
        return self._last[1]


def _z_moments(stream: Stream, table: Table, names: list[str], speakers: list[str]) -> FloatArray:
    runs = (slice(start, start + _MAX_BLOCK) for start in range(0, len(names), _MAX_BLOCK))
    return np.vstack([stream.scorer.prepare(stack_vectors(table, names[r]), speakers[r]).z_moments for r in runs])


def _score_part(
    part: Part,
    outputs: Mapping[str, Output],
    models: Mapping[str, Table],
    tests: Mapping[str, Table],
    enroll: Path,
    trials: Trials,
    wanted: BoolArray,
    moments: Moments,
    scores: Mapping[str, FloatArray],
) -> None:
    """Fill in the scores of the wanted trials whose model and test are in this part's tables."""
    names, heard = list(next(iter(models.values()))), next(iter(tests.values()))
    row_of_model = positions(trials.models, names)
    is_heard = np.array([test in heard for test in trials.tests])
    scorable = wanted & (row_of_model >= 0)[trials.model_index] & is_heard[trials.test_index]
    if not scorable.any():
        return
    numbers, rows, listed = (
        np.flatnonzero(scorable),
        row_of_model[trials.model_index[scorable]],
        trials.select(scorable),
    )

    enrolment = DataDir.read(enroll, names=["utt2spk", "utt2uniq", "spk2gender"])
    _, model2spk = models_of(enrolment, enroll)
    speakers = [model2spk.get(name, name) for name in names]
    stream_of = {kind: stream for stream in part.streams.values() for kind in stream.kinds}
    enrolled = {}
    for kind, table in models.items():
        if (key := (part.gender, enroll.name, kind)) not in moments:
            moments[key] = _z_moments(stream_of[kind], table, names, speakers)
        enrolled[kind] = _Enrolled(table, names, speakers, moments[key])
    needs_everyone = any(output.compound for output in outputs.values())
    genders = (
        [gender_of[speaker] for speaker in speakers] if needs_everyone and (gender_of := enrolment.genders) else []
    )
    size = min(max(_BLOCK_PAIRS // len(names), _MIN_BLOCK), _MAX_BLOCK)
    for run, block in progress(blocks_of_tests(listed, size), "blocks of tests", -(-len(listed.tests) // size)):
        used = np.arange(len(names)) if needs_everyone else np.unique(rows[block])
        matrices = part.score(
            outputs,
            {kind: table[used.tolist()] for kind, table in enrolled.items()},
            {folder: stack_vectors(table, listed.tests[run]) for folder, table in tests.items()},
            genders,
        )
        cells = used.searchsorted(rows[block]), listed.test_index[block] - run.start
        for name, matrix in matrices.items():
            scores[name][numbers[block]] = matrix[cells]


def streams_for(part: Part, outputs: Collection[Output]) -> list[Stream]:
    kinds = {kind for output in outputs for kind in output.inputs}
    return [stream for stream in part.streams.values() if kinds.intersection(stream.kinds)]


def possible_outputs(
    system: TrainedModels, outputs: Mapping[str, Output], tables: Tables, enroll: Path
) -> dict[str, Output]:
    """Those whose models were enrolled. Models that are single utterances do not compete, as two may be one person."""
    absent = set[str]()
    for part in system.parts.values():
        for stream in streams_for(part, outputs.values()):
            files = tables.models(part, stream, enroll.name)
            absent.update(kind for kind, scp in files.items() if files[stream.name].exists() and not scp.exists())
    can_compete = not (enroll / PER_UTTERANCE).exists()
    return {
        name: output
        for name, output in outputs.items()
        if absent.isdisjoint(output.inputs) and (can_compete or not output.compound)
    }


def score_trials(
    system: TrainedModels,
    outputs: Mapping[str, Output],
    tables: Tables,
    enroll: Path,
    test: Path,
    trials: Trials,
    jobs: JobSettings | None = None,
    moments: Moments | None = None,
) -> dict[str, FloatArray]:
    """For each output, the score of every trial, or NaN if it is another job's or its model or test was unusable.

    Args:
        moments: Those that earlier lists have needed, to which this adds.
    """
    wanted, moments = trials_of_job(trials, jobs or JobSettings()), {} if moments is None else moments
    scores = {name: np.full(len(trials), np.nan, np.float32) for name in outputs}
    kinds = {kind for output in outputs.values() for kind in output.inputs}
    found = False
    for part in system.parts.values():
        streams = streams_for(part, outputs.values())
        vectors = {stream.extractor.folder: tables.vectors(part, stream, test.name) for stream in streams}
        models = {k: scp for s in streams for k, scp in tables.models(part, s, enroll.name).items() if k in kinds}
        if not (any(scp.exists() for scp in vectors.values()) and any(scp.exists() for scp in models.values())):
            continue  # This gender has no trials in the list.
        found = True
        for stream in streams:
            used = [models[kind] for kind in stream.kinds if kind in models] + [vectors[stream.extractor.folder]]
            common_origin(*(f"scp:{scp}" for scp in used))
        with ExitStack() as stack:
            opened = [
                {key: stack.enter_context(open_lookup(f"scp:{scp}", 1)) for key, scp in files.items()}
                for files in (models, vectors)
            ]
            _score_part(part, outputs, opened[0], opened[1], enroll, trials, wanted, moments, scores)
    if not found:
        raise InputError(f"{tables.folder} holds no models of {enroll.name} with vectors of {test.name}")
    return scores
