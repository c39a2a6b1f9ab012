"""From the audio or imported vectors of an enrolment set and a test set to the tables for `sv.system.trial_scores`."""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.datatools.losses import report_losses
from sv.datatools.trial_sets import TrialSet, models_of
from sv.datatools.user_dirs import AUDIO, choose_source
from sv.datatools.vector_tables import usable_vectors
from sv.errors import InputError, UnusableError
from sv.frontend.augment import copy_name, without_copies
from sv.io.audio import ChannelSettings
from sv.io.audio.wav_map import map_wavs
from sv.io.audio.wav_table import WavSettings
from sv.io.jobs import JobSettings
from sv.io.kaldi.models import open_means
from sv.io.kaldi.tables import open_lookup, open_writer, read_arrays
from sv.io.lists.datadir import DataDir, invert
from sv.io.lists.trials import Trials
from sv.io.text import read_table, write_lines, write_table
from sv.models.anchors import LikelihoodSettings
from sv.models.gmm import MapSettings, adapt_to
from sv.progress import Skips, SkipSettings
from sv.scoring.outputs import Output
from sv.settings import setting
from sv.system.baseline import BASELINE, baseline_scores
from sv.system.enrolment import EnrolmentSet
from sv.system.extractors.imported import ImportedOptions
from sv.system.part import Part
from sv.system.speech import Speech, check_speech
from sv.system.system import System
from sv.system.tables import Tables, wspecifier
from sv.system.trial_scores import streams_for

log = logging.getLogger(__name__)

ENROLL, TEST = "enroll", "test"
UTTERANCES = f"{ENROLL}_utterances"  # The vectors of the enrolment, which may share a folder with its models.
Extraction = Callable[[Speech], FloatArray]


@dataclass(frozen=True)
class SourceSettings(ChannelSettings):
    vectors: str = setting(
        "", "For a system of imported vectors: their table, if it is named otherwise than in training"
    )


def _user_tables(system: System, settings: SourceSettings) -> list[str]:
    """What the user's directories call the system's tables of vectors."""
    if settings.vectors and len(system.vector_tables) != 1:
        raise InputError("--vectors is for a system that was trained on one table of imported vectors")
    return [ImportedOptions(settings.vectors).vectors] if settings.vectors else system.vector_tables


def prepare_sets(system: System, enroll: Path, test: Path, trials: str, data: Path, settings: SourceSettings) -> None:
    """Check a user's directories and trials, and copy them to `data` as a run has them."""
    tables = _user_tables(system, settings)
    for path in (enroll, test) if system.takes_audio else ():
        if (path / "utt2spk").exists() and not (path / "wav.scp").exists():
            raise InputError(f"{path} has no wav.scp, and this system scores audio")
    source = choose_source([enroll, test], [AUDIO] * system.takes_audio, tables)
    trial_set = TrialSet.read(enroll, test, trials, source, settings.channel, system.copy_kinds)
    for each, (theirs, ours) in product(
        (trial_set.enroll, trial_set.test), zip(tables, system.vector_tables, strict=True)
    ):
        each.tables[ours] = each.tables.pop(theirs)
    genders = trial_set.enroll.genders
    if "all" not in system.parts and (unknown := (set(genders.values()) or {""}) - system.parts.keys()):
        raise InputError(
            f"the system has models for the genders {' and '.join(system.parts)}, but {enroll / 'spk2gender'} "
            + (f"also lists {min(unknown)}" if genders else "is missing")
        )
    trial_set.write(data / ENROLL, data / TEST)
    write_lines(data / "test2enroll", [f"{TEST} {ENROLL}"])
    write_lines(data / "notes", trial_set.notes)
    write_lines(data / "label", [system.label])
    for note in trial_set.notes:
        log.warning("%s", note)


def _extractions(part: Part, outputs: Collection[Output], baseline: bool) -> dict[str, Extraction]:
    """What to compute from each utterance, under the folder of its table."""
    extractions: dict[str, Extraction] = {BASELINE: part.ubm_extractors[0].frames} if baseline else {}
    for extractor in (stream.extractor for stream in streams_for(part, outputs)):
        extractions[extractor.folder] = extractor.vector
        extractions[f"{extractor.folder}/frames"] = extractor.count_frames
    return extractions


def _job_file(path: Path, job: int) -> Path:
    return path.with_suffix(f".{job}{path.suffix}")


def _heard(system: System, data: Path, jobs: JobSettings, skips: Skips) -> Iterator[tuple[str, Speech]]:
    def hear(_utt: str, samples: FloatArray, rate: int) -> Speech:
        speech = system.hear(samples, rate)
        check_speech(speech.seconds, 0)
        return speech

    segments = data / "segments"
    wav = WavSettings(job=jobs.job, segments=str(segments) if segments.exists() else "")
    return map_wavs(hear, f"scp:{data}/wav.scp", wav, skips)


def _with_imports(system: System, data: Path, jobs: JobSettings, skips: Skips) -> Iterator[tuple[str, Speech]]:
    """Each usable utterance, with its features if the system takes audio, and its vectors if it imports any."""
    utts, reasons = list(read_table(data / "utt2spk", 2)), dict[str, str]()
    importing = (stream for part in system.parts.values() for stream in part.fitted if stream.imports)
    training = {stream.imports: stream.training_table for stream in importing}
    if system.takes_audio:
        heard = _heard(system, data, jobs, skips)
    else:
        utts, silence = list(jobs.share(utts)), Speech(np.zeros(0, np.float32), 0, {}, 0)
        heard = ((utt, silence) for utt in utts)
    tables = {name: dict(usable_vectors(data / name, utts, reasons, training[name])) for name in system.vector_tables}
    for utt, speech in heard:
        if utt in reasons:
            skips.add(utt, reasons[utt])
        else:
            yield utt, replace(speech, imported={name: table[utt] for name, table in tables.items()})


def _speech(system: System, data: Path, jobs: JobSettings, skips: Skips) -> Iterator[tuple[str, str, Speech]]:
    """The original's id, its own id and the speech of each usable utterance, and in an enrolment of each copy."""
    for utt, speech in _with_imports(system, data, jobs, skips):
        yield utt, utt, speech
        copy = system.noisy_copies(speech)
        for kind in system.copy_kinds if data.name == ENROLL else ():
            try:
                yield utt, copy_name(utt, kind), copy(kind)
            except UnusableError as error:
                skips.add(copy_name(utt, kind), error)


def extract_vectors(
    system: System, outputs: Collection[Output], baseline: bool, data: Path, tables: Tables, jobs: JobSettings
) -> None:
    """Write one job's share of the vectors of the sets in `data`, for `gather_vectors`."""
    job = int(jobs.job.partition("/")[0])
    for name, table_name in (ENROLL, UTTERANCES), (TEST, TEST):
        utterances, skips = DataDir.read(data / name), Skips(SkipSettings(max_skipped=100))
        genders = utterances.genders if name == ENROLL else {}
        with ExitStack() as stack:
            writers = []
            for part in system.parts.values():
                for folder, extract in _extractions(part, outputs, baseline).items():
                    scp = _job_file(tables.scp(part, folder, table_name), job)
                    writers.append((part.gender, extract, stack.enter_context(open_writer(wspecifier(scp)))))
            for original, utt, speech in _speech(system, data / name, jobs, skips):
                for gender, extract, write in writers:
                    if gender in ("all", genders.get(utterances.utt2spk[original], gender)):
                        write(utt, extract(speech))
        write_table(_job_file(tables.folder / f"{name}.skipped", job), skips.reasons)


def gather_vectors(system: System, data: Path, tables: Tables, job_count: int, skip: SkipSettings) -> None:
    """Join the jobs' tables, list the copies in the enrolment set, and hold each set to its loss budget."""

    def joined(path: Path) -> dict[str, str]:
        shares = (read_table(_job_file(path, job)) for job in range(1, job_count + 1))
        return {key: value for share in shares for key, value in share.items()}

    for first in list(tables.folder.rglob("*.1.scp")):
        scp = first.with_name(first.name.replace(".1.scp", ".scp"))
        if table := joined(scp):
            write_table(scp, table)
    for name in ENROLL, TEST:
        utts = read_table(data / name / "utt2spk", 2)
        copies = {copy_name(utt, kind): utt for utt in utts for kind in system.copy_kinds if name == ENROLL}
        skipped = report_losses(data / name, utts, copies, joined(tables.folder / f"{name}.skipped"), skip)
        write_table(data / name / "skipped", skipped)


def enrolled_utterances(system: System, enroll: Path, scp: Path) -> tuple[dict[str, str], dict[str, str]]:
    """The model of each utterance and copy that the table has, and each model's speaker if they are utterances."""
    utt2model, model2spk = models_of(DataDir.read(enroll), enroll)
    utt2model |= {copy_name(utt, kind): model for utt, model in utt2model.items() for kind in system.copy_kinds}
    return {utt: utt2model[utt] for utt in read_table(scp)}, model2spk


def enroll_all(system: System, outputs: Mapping[str, Output], enroll: Path, tables: Tables) -> None:
    """Write the tables of models that the outputs take."""
    kinds = {kind for output in outputs.values() for kind in output.inputs}
    for part in system.parts.values():
        for stream in {stream.folder: stream for stream in streams_for(part, outputs.values())}.values():
            if not (scp := tables.vectors(part, stream, UTTERANCES)).exists():
                continue  # Nobody of this gender is enrolled.
            utt2model, model2spk = enrolled_utterances(system, enroll, scp)
            with open_lookup(f"scp:{tables.scp(part, f'{stream.extractor.folder}/frames', UTTERANCES)}") as counts:
                frames = {utt: int(counts[utt][0]) for utt in utt2model}
            wanted = [scp for kind, scp in tables.models(part, stream, ENROLL).items() if kind in {stream.name, *kinds}]
            enrolment = EnrolmentSet(stream, f"scp:{scp}", utt2model, len(wanted) > 1, model2spk, frames)
            enrolment.write_models(list(map(wspecifier, wanted)), JobSettings())


def score_baseline(system: System, enroll: Path, tables: Tables, trials: Trials) -> FloatArray:
    """The GMM-UBM score of every trial, or NaN, from the tables of frames."""
    options = system.description.options
    relevance, top_c = MapSettings(float(options["gmm-relevance"])), LikelihoodSettings.from_options(options)
    scores = np.full(len(trials), np.nan)
    for part in system.parts.values():
        if not (scp := tables.scp(part, BASELINE, UTTERANCES)).exists():
            continue
        ubm, utts_of = part.ubm_extractors[0].ubm, invert(enrolled_utterances(system, enroll, scp)[0])
        models = tables.scp(part, BASELINE, ENROLL)
        with open_lookup(f"scp:{scp}", 2) as frames, open_writer(wspecifier(models)) as write:
            for model, utts in utts_of.items():
                write(model, adapt_to(ubm, (frames[utt] for utt in without_copies(utts)), relevance))
        is_enrolled = np.array([model in utts_of for model in trials.models])[trials.model_index]
        listed = trials.select(is_enrolled)
        wanted = set(listed.tests)
        tests = (entry for entry in read_arrays(f"scp:{tables.scp(part, BASELINE, TEST)}") if entry[0] in wanted)
        with open_means(f"scp:{models}", ubm) as means:
            scores[is_enrolled] = baseline_scores(ubm, means, tests, listed, top_c) if len(listed) else []
    return scores
