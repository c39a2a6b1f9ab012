"""Enrolling a whole set with one stream, from a table of vectors into tables of models."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack

from sv.errors import InputError
from sv.frontend.augment import are_copies
from sv.io.kaldi.tables import open_lookup, open_writer, stack_vectors
from sv.io.lists.datadir import invert
from sv.io.origin import Origin
from sv.models.svm import MAX_VECTORS
from sv.progress import progress
from sv.system.backends.base import Labelled
from sv.system.stream import Stream

log = logging.getLogger(__name__)

_BLOCK_UTTERANCES = 2048


def _blocks(utts_of: Mapping[str, list[str]], size: int) -> Iterator[list[str]]:
    """The utterances of whole models, about `size` at a time."""
    block: list[str] = []
    for utts in utts_of.values():
        if block and len(block) + len(utts) > size:
            yield block
            block = []
        block += utts
    yield block


def enroll_set(
    stream: Stream,
    vectors: str,
    utt2model: Mapping[str, str],
    wspecifiers: Sequence[str],
    *,
    model2spk: Mapping[str, str] | None = None,
    frames: Mapping[str, int] | None = None,
    origin: Origin | None = None,
) -> None:
    """Write the models to the first table and, if there is a second and they can be had, the anti-models to that.

    Args:
        model2spk: The speaker of each model, where the models are single utterances.
    """
    anti = len(wspecifiers) > 1 and stream.backend.has_anti_model and not model2spk
    if anti and (count := len(utt2model) + len(stream.training.utt2spk("background"))) > MAX_VECTORS:
        log.warning("No anti-models for %s: they need %d vectors in one kernel of %d", stream.name, count, MAX_VECTORS)
        anti = False
    with ExitStack() as stack:
        table = stack.enter_context(open_lookup(vectors, 1))
        writers = [stack.enter_context(open_writer(name, origin=origin)) for name in wspecifiers[: 1 + anti]]
        blocks = list(_blocks(invert(utt2model), len(utt2model) if anti else _BLOCK_UTTERANCES))
        for utts in progress(blocks, "blocks of models", len(blocks)):
            labels = [utt2model[utt] for utt in utts]
            rows = stack_vectors(table, utts)
            if stream.backend.is_fitted and rows.shape[1] != (dim := stream.training_dim):
                raise InputError(f"{vectors} has dimension {rows.shape[1]}, but {stream.name} was trained on {dim}")
            counts = [frames[utt] for utt in utts] if frames else None
            enrolment = Labelled(rows, labels, model2spk, counts, are_copies(utts))
            for write, models in zip(writers, stream.backend.enroll(enrolment, anti), strict=True):
                for label, model in zip(sorted(set(labels)), models, strict=True):
                    write(label, model)
