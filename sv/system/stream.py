"""One stream of a system: an extractor, a back end and, if its scores are normalised, a cohort."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sv.arrays import FloatArray
from sv.system.backends import BACKENDS
from sv.system.backends.base import Backend, Labelled
from sv.system.description import StreamDescription
from sv.system.extractors import EXTRACTORS
from sv.system.extractors.base import Extractor, UbmExtractor
from sv.system.outputs import ScoreOptions, model_kinds
from sv.system.scorer import Cohort, Scorer

_BLOCK_SEGMENTS = 512


class StreamModel(NamedTuple):
    """One speaker in one stream.

    Attributes:
        values: What the back end has enrolled.
        segment_scores: Its scores on the Z-norm segments of the back end's training data, if there are any.
    """

    values: FloatArray
    segment_scores: FloatArray


def _name_in(table: Mapping[str, type], value: object) -> str:
    for name, kind in table.items():
        if kind is type(value):
            return name
    raise TypeError(f"{type(value).__name__} must be listed in EXTRACTORS or BACKENDS")


def scorer_of(backend: Backend, cohort: Cohort | None, options: ScoreOptions) -> Scorer:
    return Scorer(backend) if options.norm == "none" else Scorer(backend, cohort, options.norm)


@dataclass(frozen=True, eq=False)
class Stream:
    """Streams that are given the same extractor share its vectors.

    Attributes:
        known_measures: What `measures` gives, if that is known.
    """

    name: str
    extractor: Extractor
    backend: Backend
    cohort: Cohort | None = None
    options: ScoreOptions = ScoreOptions()
    known_measures: FloatArray | None = None

    @cached_property
    def description(self) -> StreamDescription:
        """Its kinds and settings. It names no folders."""
        extractor, front_end, postprocess = self.extractor, {}, {}
        if isinstance(extractor, UbmExtractor):
            mfcc, postprocess = extractor.front_end, extractor.postprocessing.as_options()
            front_end = mfcc.mfcc.as_options() | mfcc.vad.as_options() | mfcc.denoise.as_options()
        options = extractor.options.as_options() | self.backend.options.as_options() | self.options.as_options()
        kinds = _name_in(EXTRACTORS, extractor), _name_in(BACKENDS, self.backend)
        return StreamDescription(self.name, *kinds, {}, options, front_end, postprocess)

    @property
    def kinds(self) -> list[str]:
        return model_kinds(self.description)

    @property
    def imports(self) -> str:
        """The table of each data directory that holds its vectors, if it takes no audio."""
        return self.extractor.table(self.description.options)

    @cached_property
    def scorer(self) -> Scorer:
        return scorer_of(self.backend, self.cohort, self.options)

    @cached_property
    def measures(self) -> FloatArray:
        """The back end's measures of its training's Z-norm segments."""
        if self.known_measures is not None:
            return self.known_measures
        training = self.backend.training
        utts = list(training.utt2spk("znorm"))
        size = max(_BLOCK_SEGMENTS, len(utts) // 16)
        return self.backend.measure(training.vectors(utts[at : at + size]) for at in range(0, len(utts), size))

    def enroll(self, enrolment: Labelled) -> StreamModel:
        """The model of the one speaker whose vectors these are."""
        ((values,),) = self.backend.enroll(enrolment)
        training, scores = self.backend.training, np.zeros(0, np.float32)
        if training.utt2spk("znorm"):
            scores = self.backend.score_measured(values, training.segments, self.measures).astype(np.float32)
        return StreamModel(values.astype(np.float32), scores)
