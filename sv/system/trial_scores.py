"""Scoring a list of trials from tables of models and test vectors, in memory that does not grow with the list."""

from collections.abc import Collection, Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.datatools.trial_sets import PER_UTTERANCE, models_of
from sv.errors import InputError
from sv.io.kaldi.tables import open_lookup, stack_vectors
from sv.io.lists.datadir import DataDir
from sv.io.lists.score_matrix import blocks_of_tests, positions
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
_BLOCK_PAIRS, _MIN_BLOCK, _MAX_BLOCK = 1 << 22, 64, 1024


class _Enrolled:
    """One kind of model of an enrolment set. Only the Z-norm moments are held; the models are read as needed."""

    def __init__(self, stream: Stream, table: Table, names: list[str], speakers: list[str]) -> None:
        self._table, self._names, self._speakers = table, names, speakers
        runs = (slice(start, start + _MAX_BLOCK) for start in range(0, len(names), _MAX_BLOCK))
        self._moments = np.vstack(
            [stream.scorer.prepare(stack_vectors(table, names[r]), speakers[r]).z_moments for r in runs]
        )

    def __getitem__(self, rows: list[int]) -> Models:
        values = stack_vectors(self._table, [self._names[row] for row in rows])
        return Models(values, [self._speakers[row] for row in rows], self._moments[rows])


def _score_part(
    part: Part,
    outputs: Mapping[str, Output],
    models: Mapping[str, Table],
    tests: Mapping[str, Table],
    enroll: Path,
    trials: Trials,
    scores: Mapping[str, FloatArray],
) -> None:
    """Fill in the scores of the trials whose model and test are in this part's tables."""
    names, heard = list(next(iter(models.values()))), next(iter(tests.values()))
    row_of_model = positions(trials.models, names)
    is_heard = np.array([test in heard for test in trials.tests])
    scorable = (row_of_model >= 0)[trials.model_index] & is_heard[trials.test_index]
    numbers, rows, listed = (
        np.flatnonzero(scorable),
        row_of_model[trials.model_index[scorable]],
        trials.select(scorable),
    )

    enrolment = DataDir.read(enroll, names=["utt2spk", "utt2uniq", "spk2gender"])
    _, model2spk = models_of(enrolment, enroll)
    speakers = [model2spk.get(name, name) for name in names]
    stream_of = {kind: stream for stream in part.streams.values() for kind in stream.kinds}
    enrolled = {kind: _Enrolled(stream_of[kind], table, names, speakers) for kind, table in models.items()}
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
    system: TrainedModels, outputs: Mapping[str, Output], tables: Tables, enroll: Path, test: Path, trials: Trials
) -> dict[str, FloatArray]:
    """For each output, the score of every trial, or NaN if its model or its test was unusable."""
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
            _score_part(part, outputs, opened[0], opened[1], enroll, trials, scores)
    if not found:
        raise InputError(f"{tables.folder} holds no models of {enroll.name} with vectors of {test.name}")
    return scores
