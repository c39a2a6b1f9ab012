"""Enrolling a whole set with one stream, from a table of vectors into tables of models."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sv.arrays import FloatArray
from sv.errors import InputError, examples, nonempty
from sv.frontend.augment import are_copies
from sv.io.jobs import JobSettings
from sv.io.kaldi.tables import open_lookup, open_writer, stack_vectors
from sv.io.lists.datadir import invert
from sv.io.origin import Origin
from sv.io.text import read_table
from sv.models.svm import MAX_VECTORS, targets_of
from sv.progress import progress
from sv.settings import setting
from sv.system.backends.base import Labelled
from sv.system.backends.svm_base import SvmBackend
from sv.system.kernel_files import KernelFiles
from sv.system.selection import PartSettings
from sv.system.stream import Stream

log = logging.getLogger(__name__)

BLOCK_UTTERANCES = 2048
Batches = Iterator[tuple[Sequence[str], list[FloatArray]]]  # The names of some models, and each kind of them.


def _blocks(utts_of: Mapping[str, list[str]], models: Sequence[str]) -> Iterator[list[str]]:
    """Some of the models at a time, with about `BLOCK_UTTERANCES` between them."""
    block, size = list[str](), 0
    for model in models:
        if block and size + len(utts_of[model]) > BLOCK_UTTERANCES:
            yield block
            block, size = [], 0
        block.append(model)
        size += len(utts_of[model])
    if block:
        yield block


@dataclass(frozen=True)
class EnrolmentSet:
    """The utterances that a stream is to enrol.

    Attributes:
        vectors: The rspecifier of their vectors.
        wants_anti: Whether anti-models are asked for.
        model2spk: The speaker of each model, where the models are single utterances.
        frames: The frames of speech behind each vector, if known.
    """

    stream: Stream
    vectors: str
    utt2model: Mapping[str, str]
    wants_anti: bool
    model2spk: Mapping[str, str] | None = None
    frames: Mapping[str, int] | None = None

    @cached_property
    def _utts_of(self) -> dict[str, list[str]]:
        return invert(self.utt2model)

    def _utts(self, models: Sequence[str]) -> list[str]:
        return [utt for model in models for utt in self._utts_of[model]]

    @cached_property
    def has_anti(self) -> bool:
        """Whether anti-models are asked for and can be had."""
        if not (self.wants_anti and self.stream.backend.has_anti_model) or self.model2spk:
            return False
        if (count := len(self.utt2model) + len(self.stream.training.utt2spk("background"))) > MAX_VECTORS:
            name = self.stream.name
            log.warning("No anti-models for %s: they need %d vectors in one kernel of %d", name, count, MAX_VECTORS)
        return count <= MAX_VECTORS

    def _read(self, table: Mapping[str, FloatArray], utts: Sequence[str]) -> FloatArray:
        rows, stream = stack_vectors(table, utts), self.stream
        if stream.backend.is_fitted and rows.shape[1] != (dim := stream.training_dim):
            raise InputError(f"{self.vectors} has dimension {rows.shape[1]}, but {stream.name} was trained on {dim}")
        return rows

    def _kernel_files(self, backend: SvmBackend, table: Mapping[str, FloatArray], folder: str) -> KernelFiles:
        utts = self._utts(list(self._utts_of)) if self.has_anti else []
        return KernelFiles(Path(folder), backend, utts, lambda some: self._read(table, some))

    def write_kernel(self, folder: str, jobs: JobSettings) -> None:
        """Write one job's share of the kernel, if the back end has one."""
        if isinstance(backend := self.stream.backend, SvmBackend):
            with open_lookup(self.vectors, 1) as table:
                self._kernel_files(backend, table, folder).write(jobs)

    def _enroll(self, table: Mapping[str, FloatArray], models: Sequence[str]) -> list[FloatArray]:
        utts = self._utts(models)
        labels, counts = [self.utt2model[utt] for utt in utts], self.frames and [self.frames[utt] for utt in utts]
        enrolment = Labelled(self._read(table, utts), labels, self.model2spk, counts or None, are_copies(utts))
        return self.stream.backend.enroll(enrolment, self.has_anti)

    def _batches(self, table: Mapping[str, FloatArray], jobs: JobSettings, kernel: str) -> Batches:
        backend, everyone = self.stream.backend, list(self._utts_of)
        if not (models := jobs.share(everyone)):
            return
        if kernel and isinstance(backend, SvmBackend):
            files = self._kernel_files(backend, table, kernel)
            if self.has_anti:
                targets = targets_of([self.utt2model[utt] for utt in self._utts(everyone)])
                own, rivals = [targets[model] for model in models], list(targets.values())
                kinds = backend.trainer.train_on(files.open(), files.enrolment(), own, rivals)
                yield models, list(map(backend.models_of, kinds))
                return
            backend.trainer.background_kernel = files.open()
        if self.has_anti and len(models) < len(everyone):
            raise InputError("anti-models depend on every speaker, so --job needs the --kernel of compute_kernel.py")
        blocks = [models] if self.has_anti else list(_blocks(self._utts_of, models))
        for block in progress(blocks, "blocks of models", len(blocks)):
            yield block, self._enroll(table, block)

    def write_models(
        self, wspecifiers: Sequence[str], jobs: JobSettings, kernel: str = "", origin: Origin | None = None
    ) -> None:
        """Write one job's share of the models to the first table and, if it `has_anti`, the anti-models to the second.

        Args:
            kernel: The folder that `write_kernel` has filled, if any.
        """
        with ExitStack() as stack:
            table, names = stack.enter_context(open_lookup(self.vectors, 1)), wspecifiers[: 1 + self.has_anti]
            writers = [stack.enter_context(open_writer(name, origin=origin)) for name in names]
            for labels, kinds in self._batches(table, jobs, kernel):
                for write, models in zip(writers, kinds, strict=True):
                    for label, model in zip(labels, models, strict=True):
                        write(label, model)


@dataclass(frozen=True)
class EnrolmentSettings(PartSettings, JobSettings):
    model2spk: str = setting("", "Each model's real speaker, where <utt2spk> names models that are not speakers")

    def enrolment_set(self, system: str, name: str, vectors: str, utt2spk: str, *, wants_anti: bool) -> EnrolmentSet:
        stream, utt2model = self.stream(system, name), dict(nonempty(read_table(utt2spk, 2).items(), utt2spk))
        model2spk = read_table(self.model2spk, 2) if self.model2spk else None
        if model2spk is not None and (missing := set(utt2model.values()) - model2spk.keys()):
            raise InputError(f"{self.model2spk} lacks {len(missing)} models: {examples(sorted(missing))}")
        return EnrolmentSet(stream, vectors, utt2model, wants_anti, model2spk)
