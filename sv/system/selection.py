"""The options with which a tool picks a part, a stream or some scores of a system or of a run."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sv.errors import InputError, examples, nonempty
from sv.io.jobs import JobSettings
from sv.io.kaldi.tables import open_lookup
from sv.io.text import read_table
from sv.scoring.outputs import Output
from sv.settings import Settings, setting
from sv.system.baseline import BASELINE
from sv.system.description import part_folder
from sv.system.enrolment import EnrolmentSet
from sv.system.files import Files, SealedFiles, open_files
from sv.system.loading import StoredSystem, StreamFiles, load_system
from sv.system.outputs import all_outputs, kinds_taken, main_score, model_kinds
from sv.system.system import System


@dataclass(frozen=True)
class SelectionSettings(Settings):
    scores: str = setting("", "Another score than the main one, such as svm_raw; several, with commas; or all")

    @property
    def names(self) -> list[str]:
        return re.findall(r"[^\s,]+", self.scores)

    @property
    def is_several(self) -> bool:
        return self.names == ["all"] or "," in self.scores or len(self.names) > 1

    def open(self, folder: str) -> tuple[System, Files]:
        """An exported system or, of a run, the streams that these scores take. Its others may not be trained yet."""
        if isinstance(files := open_files(Path(folder)), SealedFiles):
            return StoredSystem(folder), files
        streams = files.description.streams
        offered, names = all_outputs(streams), self.names or [main_score(streams)]
        if offered.keys() >= set(names):
            kinds = kinds_taken([offered[name] for name in names])
            streams = [stream for stream in streams if kinds.intersection(model_kinds(stream))]
        return load_system(files, streams), files

    def select(self, system: System) -> tuple[dict[str, Output], bool]:
        """The outputs that are asked for, and whether the GMM-UBM baseline is too. A run has scored that in stage 2."""
        offered = list(system.outputs)
        if isinstance(system, StoredSystem) and system.baseline:
            offered.insert(0, BASELINE)
        names = offered if self.names == ["all"] else self.names or [system.scores]
        if unknown := [name for name in names if name not in offered]:
            raise InputError(f"the system gives no score '{unknown[0]}'; it has {', '.join(offered)}")
        return {name: system.outputs[name] for name in names if name != BASELINE}, BASELINE in names


@dataclass(frozen=True)
class PartSettings(Settings):
    gender: str = setting("all", "Whose models to use, if they are gender-dependent", choices=("all", "f", "m"))

    def streams(self, folder: str, check_gender: bool = True) -> dict[str, StreamFiles]:
        """Those of an exported system, or of a run's `exp`."""
        files = open_files(Path(folder))
        if check_gender and self.gender not in (parts := files.description.parts):
            raise InputError(f"{folder} has no models for {self.gender}, only for {' and '.join(parts)}")
        files = files.inside(part_folder(self.gender))
        return {stream.name: StreamFiles(stream, files) for stream in files.description.streams}

    def stream(self, folder: str, name: str, check_gender: bool = True) -> StreamFiles:
        if name not in (streams := self.streams(folder, check_gender)):
            raise InputError(f"{folder} has no stream '{name}'; it has {', '.join(streams)}")
        return streams[name]


@dataclass(frozen=True)
class EnrolmentSettings(PartSettings, JobSettings):
    model2spk: str = setting("", "Each model's real speaker, where <utt2spk> names models that are not speakers")

    @contextmanager
    def open_set(self, stream: StreamFiles, vectors: str, utt2spk: str, *, wants_anti: bool) -> Iterator[EnrolmentSet]:
        utt2model = dict(nonempty(read_table(utt2spk, 2).items(), utt2spk))
        model2spk = read_table(self.model2spk, 2) if self.model2spk else None
        if model2spk is not None and (missing := set(utt2model.values()) - model2spk.keys()):
            raise InputError(f"{self.model2spk} lacks {len(missing)} models: {examples(sorted(missing))}")
        with open_lookup(vectors, 1) as table:
            yield EnrolmentSet(stream.name, stream.backend(), table, utt2model, wants_anti, model2spk)
