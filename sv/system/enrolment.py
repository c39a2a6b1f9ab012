"""Enrolling a whole set with one back end, from a table of vectors."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.frontend.augment import are_copies
from sv.io.jobs import JobSettings
from sv.io.kaldi.tables import stack_vectors
from sv.io.lists.datadir import invert
from sv.models.svm import MAX_VECTORS, targets_of
from sv.progress import progress
from sv.system.backends.base import NO_TRAINING, Backend, Labelled
from sv.system.backends.svm_base import SvmBackend
from sv.system.kernel_files import KernelFiles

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
    """The utterances that a back end is to enrol.

    Attributes:
        name: That of its stream.
        wants_anti: Whether anti-models are asked for.
        model2spk: The speaker of each model, where the models are single utterances.
        frames: The frames of speech behind each vector, if known.
    """

    name: str
    backend: Backend
    vectors: Mapping[str, FloatArray]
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
        if not (self.wants_anti and self.backend.has_anti_model) or self.model2spk:
            return False
        count = len(self.utt2model) + len(self.backend.training.utt2spk("background"))
        if count > MAX_VECTORS:
            log.warning(
                "No anti-models for %s: they need %d vectors in one kernel of %d", self.name, count, MAX_VECTORS
            )
        return count <= MAX_VECTORS

    def _read(self, utts: Sequence[str]) -> FloatArray:
        rows, training = stack_vectors(self.vectors, utts), self.backend.training
        if self.backend.is_fitted and training is not NO_TRAINING and rows.shape[1] != training.dim:
            raise InputError(f"{utts[0]} has dimension {rows.shape[1]}, but {self.name} was trained on {training.dim}")
        return rows

    def _kernel_files(self, backend: SvmBackend, folder: str) -> KernelFiles:
        return KernelFiles(Path(folder), backend, self._utts(list(self._utts_of)) if self.has_anti else [], self._read)

    def write_kernel(self, folder: str, jobs: JobSettings) -> None:
        """Write one job's share of the kernel, if the back end has one."""
        if isinstance(self.backend, SvmBackend):
            self._kernel_files(self.backend, folder).write(jobs)

    def _enroll(self, models: Sequence[str]) -> list[FloatArray]:
        utts = self._utts(models)
        labels, counts = [self.utt2model[utt] for utt in utts], self.frames and [self.frames[utt] for utt in utts]
        enrolment = Labelled(self._read(utts), labels, self.model2spk, counts or None, are_copies(utts))
        return self.backend.enroll(enrolment, self.has_anti)

    def _batches(self, jobs: JobSettings, kernel: str) -> Batches:
        backend, everyone = self.backend, list(self._utts_of)
        if not (models := jobs.share(everyone)):
            return
        if kernel and isinstance(backend, SvmBackend):
            files = self._kernel_files(backend, kernel)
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
            yield block, self._enroll(block)

    def enroll(
        self, writers: Sequence[Callable[[str, FloatArray], None]], jobs: JobSettings = JobSettings(), kernel: str = ""
    ) -> None:
        """Give one job's share of the models to the first writer and, if it `has_anti`, the anti-models to the second.

        Args:
            kernel: The folder that `write_kernel` has filled, if any.
        """
        for labels, kinds in self._batches(jobs, kernel):
            for write, models in zip(writers, kinds, strict=True):
                for label, model in zip(labels, models, strict=True):
                    write(label, model)
