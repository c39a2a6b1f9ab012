"""Scoring a user's list of trials, from the audio or the imported vectors of two data directories."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sv.arrays import FloatArray
from sv.daily.sources import SourceReader, listed_sources
from sv.daily.voices import separate
from sv.datatools.losses import report_losses
from sv.datatools.trial_sets import TrialSet
from sv.datatools.user_dirs import AUDIO, choose_source
from sv.datatools.vector_tables import usable_vectors
from sv.errors import InputError, UnusableError
from sv.frontend.augment import copy_name
from sv.io.audio import ChannelSettings
from sv.io.jobs import JobSettings
from sv.io.lists.datadir import DataDir, invert
from sv.io.lists.trials import Trials
from sv.io.spool import SpooledTable
from sv.progress import Skips, SkipSettings, progress
from sv.recording import Recording
from sv.scoring.outputs import Output
from sv.settings import setting
from sv.system.baseline import BASELINE
from sv.system.extractors.imported import ImportedOptions
from sv.system.part import Part
from sv.system.selection import SelectionSettings
from sv.system.system import System
from sv.system.trial_scores import Enrolment, Table, Tables, TrialScorer, enroll_all, frames_name

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SourceSettings(ChannelSettings):
    vectors: str = setting(
        "", "For a system of imported vectors: their table, if it is named otherwise than in training"
    )


@dataclass(frozen=True)
class ListSettings(SelectionSettings, SourceSettings, SkipSettings):
    best_voice: bool = setting(False, "Score each voice of a test, and keep the highest score")


def read_trial_set(system: System, enroll: Path, test: Path, trials: str, settings: SourceSettings) -> TrialSet:
    """Check a user's directories and trials against each other, and against what the system needs."""
    tables = system.vector_tables
    if settings.vectors:
        if len(tables) != 1:
            raise InputError("--vectors is for a system that was trained on one table of imported vectors")
        tables = [ImportedOptions(settings.vectors).vectors]
    for path in (enroll, test) if system.takes_audio else ():
        if (path / "utt2spk").exists() and not (path / "wav.scp").exists():
            raise InputError(f"{path} has no wav.scp, and this system scores audio")
    source = choose_source([enroll, test], [AUDIO] if system.takes_audio else [], tables)
    trial_set = TrialSet.read(enroll, test, trials, source, settings.channel, system.copy_kinds)
    for data, (theirs, ours) in product(
        (trial_set.enroll, trial_set.test), zip(tables, system.vector_tables, strict=True)
    ):
        data.tables[ours] = data.tables.pop(theirs)
    genders = trial_set.enroll.genders
    if "all" not in system.parts and (unknown := (set(genders.values()) or {""}) - system.parts.keys()):
        raise InputError(
            f"the system has models for the genders {' and '.join(system.parts)}, but {enroll / 'spk2gender'} "
            + (f"also lists {min(unknown)}" if genders else "is missing")
        )
    for note in trial_set.notes:
        log.warning("%s", note)
    return trial_set


class Row(NamedTuple):
    """What one utterance or copy adds to a table of one gender. Streams that share an extractor share their `names`."""

    gender: str
    names: tuple[str, ...]
    key: str
    array: FloatArray


@dataclass(frozen=True)
class Extraction:
    """Computes what some outputs, and perhaps the baseline, need of a data directory.

    With `by_voice`, each voice of a test has rows of its own, whose key is the utterance, a blank and its number.
    """

    system: System
    outputs: Collection[Output]
    baseline: bool
    by_voice: bool = False

    def _rows(self, part: Part, key: str, recording: Recording | None, imported: Table) -> Iterator[Row]:
        streams = part.streams_for(self.outputs)
        if self.baseline and recording:
            yield Row(part.gender, (BASELINE,), key, part.ubm_extractors[0].frames(recording))
        for extractor in dict.fromkeys(stream.extractor for stream in streams):
            sharing = [stream for stream in streams if stream.extractor is extractor]
            names = tuple(stream.name for stream in sharing)
            if sharing[0].imports:
                yield Row(part.gender, names, key, imported[sharing[0].imports])
            elif recording:
                yield Row(part.gender, names, key, extractor.vectors(recording)[0])
                count = recording.features(extractor.front_end).voiced.sum()
                yield Row(part.gender, tuple(map(frames_name, names)), key, np.array([count], np.float32))

    def _imports(self, folder: Path, data: DataDir, utts: Collection[str], reasons: dict[str, str]) -> dict[str, Table]:
        """The vectors of each imported table. Why an utterance has none is added to `reasons`."""
        tables: dict[str, Table] = {}
        for stream in (stream for part in self.system.parts.values() for stream in part.fitted):
            if (name := stream.imports) and name not in tables:
                training = stream.backend.training
                tables[name] = table = SpooledTable()
                vectors = usable_vectors(folder / name, data.tables[name], utts, reasons, training.dim, training.origin)
                for utt, vector in vectors:
                    table[utt] = vector
        return tables

    def _hearing(self, data: DataDir) -> Callable[[str], Recording | None]:
        if not self.system.takes_audio:
            return lambda _utt: None
        wavs = {key: os.path.expanduser(value) for key, value in data.tables["wav.scp"].items()}
        reader, sources = SourceReader(), {s.key: s for s in listed_sources(wavs, data.tables.get("segments"), -1)}
        return lambda utt: self.system.hear(reader.read(sources[utt]))

    def rows(self, folder: Path, data: DataDir, is_enrolment: bool, jobs: JobSettings, skips: Skips) -> Iterator[Row]:
        """Those of one job's share. An enrolment has noisy copies too, and goes only to its speaker's gender."""
        utts, reasons = jobs.share(sorted(data.utt2spk)), dict[str, str]()
        imports, hear, genders = self._imports(folder, data, utts, reasons), self._hearing(data), data.genders
        for utt in progress(utts, "utterances", len(utts)):
            gender = genders.get(data.utt2spk[utt]) if is_enrolment else None
            parts = [
                part for part in self.system.parts.values() if part.gender == "all" or gender in (None, part.gender)
            ]
            try:
                if utt in reasons:
                    raise UnusableError(reasons[utt])
                recording, imported = hear(utt), {name: table[utt] for name, table in imports.items()}
                heard = {utt: recording}
                if recording and self.by_voice and not is_enrolment:
                    heard = {f"{utt} {voice.number}": voice.recording for voice in separate(self.system, recording)}
                yield from [
                    row for key in heard for part in parts for row in self._rows(part, key, heard[key], imported)
                ]
            except UnusableError as error:
                skips.add(utt, error)
                continue
            for kind, copy in self.system.noisy_copies(recording) if recording and is_enrolment else ():
                if isinstance(copy, Recording):
                    yield from (row for part in parts for row in self._rows(part, copy_name(utt, kind), copy, {}))
                else:
                    skips.add(copy_name(utt, kind), copy)


def check_losses(
    system: System,
    folder: Path,
    utts: Collection[str],
    is_enrolment: bool,
    reasons: Mapping[str, str],
    skip: SkipSettings,
) -> dict[str, str]:
    """Hold a set to its loss budget, and return why each lost utterance or copy is unusable."""
    copies = {copy_name(utt, kind): utt for utt in utts for kind in system.copy_kinds if is_enrolment}
    return report_losses(folder, utts, copies, reasons, skip)


def _best_of_voices(scorer: TrialScorer, trials: Trials, tests: Tables) -> dict[str, FloatArray]:
    """Each trial becomes one for each voice of its test. An unusable test stays as it is, and gets no score."""
    keys = {key for tables in tests.values() for table in tables.values() for key in table}
    voices = invert({key: key.partition(" ")[0] for key in sorted(keys)})
    groups = [voices.get(test, [test]) for test in trials.tests]
    sizes = np.array(list(map(len, groups)))
    counts, firsts = sizes[trials.test_index], (sizes.cumsum() - sizes)[trials.test_index]
    starts = counts.cumsum() - counts
    test_index = np.arange(counts.sum()) + (firsts - starts).repeat(counts)
    each = Trials(trials.models, list(chain(*groups)), trials.model_index.repeat(counts), test_index)
    return {name: np.fmax.reduceat(scores, starts) for name, scores in scorer.score(each, tests).items()}


def score_trials(
    system: System, enroll: Path, test: Path, trials: str, settings: ListSettings = ListSettings()
) -> tuple[Trials, dict[str, FloatArray]]:
    """The trials and, by name, each score of every trial. It is NaN where the model or the test is unusable."""
    outputs, baseline = settings.select(system)
    if settings.best_voice and system.vector_tables:
        raise InputError("--best-voice needs a system that computes all its vectors from audio")
    trial_set = read_trial_set(system, enroll, test, trials, settings)
    extraction = Extraction(system, outputs.values(), baseline, settings.best_voice)

    def tables_of(data: DataDir, folder: Path, is_enrolment: bool) -> Tables:
        spools: dict[tuple[str, tuple[str, ...]], SpooledTable] = defaultdict(SpooledTable)
        skips = Skips(replace(settings, max_skipped=100))
        for row in extraction.rows(folder, data, is_enrolment, JobSettings(), skips):
            spools[row.gender, row.names][row.key] = row.array
        check_losses(system, folder, data.utt2spk, is_enrolment, skips.reasons, settings)
        tables: dict[str, dict[str, Table]] = defaultdict(dict)
        for (gender, names), spool in spools.items():
            tables[gender] |= dict.fromkeys(names, spool)
        return tables

    enrolled, tested = trial_set.directories()
    enrolment = Enrolment(enrolled, per_utterance=bool(trial_set.models))
    models = enroll_all(system, outputs, baseline, enrolment, tables_of(enrolled, enroll, is_enrolment=True))
    scorer = TrialScorer(system, outputs, baseline, enrolment, models)
    scorer.report_lost(may_leave_out=settings.is_several)
    listed, tests = trial_set.trials, tables_of(tested, test, is_enrolment=False)
    return listed, _best_of_voices(scorer, listed, tests) if settings.best_voice else scorer.score(listed, tests)
