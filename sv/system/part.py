"""The streams and calibrations of one gender, or of everyone."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sv.arrays import FloatArray
from sv.frontend.features import WHOLE, Span
from sv.models.distances import unit_length
from sv.models.gmm import Accumulator
from sv.recording import Recording
from sv.scoring.calibration import Calibration
from sv.scoring.compound import CompoundSettings
from sv.scoring.likeness import Conditions, Voice, colour_and_dynamics
from sv.scoring.outputs import Output
from sv.system.backends.base import Labelled
from sv.system.description import StreamDescription
from sv.system.extractors.base import Extractor, UbmExtractor
from sv.system.outputs import all_outputs, is_fused, kinds_taken, main_score
from sv.system.scorer import Models
from sv.system.stream import Stream, StreamModel

Model = Sequence[StreamModel]  # One speaker, in each fitted stream.
Vectors = Sequence[FloatArray]  # For each fitted stream, (recordings or spans, dim).
_NEAREST_VOICES = 20
FORMER = "former"  # Among the calibrations: that of the main score before adaptation first replaced it.


@dataclass(frozen=True, eq=False)
class Part:
    """The models that score one gender.

    Attributes:
        calibrations: By the name of the stream, the anti-model or the fusion whose scores each maps to LLRs.
        gender: `f`, `m` or `all`.
        is_adapted: Whether the cohorts come from the user's own audio, and not from the training data.
        local_voices: Some of the people in that audio.
    """

    streams: Sequence[Stream]
    calibrations: Mapping[str, Calibration] = field(default_factory=dict)
    gender: str = "all"
    compound: CompoundSettings = CompoundSettings()
    is_adapted: bool = False
    local_voices: Sequence[Voice] = ()

    @cached_property
    def fitted(self) -> list[Stream]:
        """The streams that are trained and calibrated, which a store holds models of."""
        return [stream for stream in self.streams if stream.backend.is_fitted]

    @property
    def descriptions(self) -> list[StreamDescription]:
        return [stream.description for stream in self.streams]

    @cached_property
    def main_score(self) -> str:
        return main_score(self.descriptions)

    @property
    def is_pretrained(self) -> bool:
        """Whether the main score comes from pretrained networks alone."""
        return {stream.extractor.is_pretrained for stream in self.streams if is_fused(stream.description)} == {True}

    def streams_for(self, outputs: Collection[Output]) -> list[Stream]:
        return [stream for stream in self.streams if kinds_taken(outputs).intersection(stream.kinds)]

    def score(
        self,
        outputs: Mapping[str, Output],
        models: Mapping[str, Models],
        tests: Mapping[Extractor, FloatArray],
        genders: Sequence[str] = (),
    ) -> dict[str, FloatArray]:
        """Each of the outputs, (models, tests). Everything that scores with a system comes through here.

        Args:
            models: The same speakers' models of each kind that the outputs take.
            tests: The same tests' vectors from each extractor.
            genders: Each model's. In a compound score, a model competes only with those of its own gender.
        """
        raw, normalised = {}, {}
        for stream in self.streams:
            if kinds := [kind for kind in stream.kinds if kind in models]:
                scores = stream.scorer.score([models[kind] for kind in kinds], tests[stream.extractor])
                for kind, both in zip(kinds, scores, strict=True):
                    raw[kind], normalised[kind] = both
        return {
            name: output.combine(
                [(raw if output.raw else normalised)[kind] for kind in output.inputs],
                self.calibrations,
                self.compound,
                genders,
            )
            for name, output in outputs.items()
        }

    def main_scores(self, models: Sequence[Models], tests: Vectors) -> FloatArray:
        """The main score, (models, tests), from the models and the vectors of each fitted stream."""
        outputs = {self.main_score: all_outputs(self.descriptions)[self.main_score]}
        by_kind = {stream.name: own for stream, own in zip(self.fitted, models, strict=True)}
        by_extractor = {stream.extractor: own for stream, own in zip(self.fitted, tests, strict=True)}
        return self.score(outputs, by_kind, by_extractor)[self.main_score]

    @cached_property
    def training_speakers(self) -> set[str]:
        training = self.fitted[0].backend.training
        return {speaker for role in ("background", "znorm") for speaker in training.utt2spk(role).values()}

    @property
    def search_stream(self) -> Stream | None:
        """The stream whose vectors an index holds."""
        return next((stream for stream in self.streams if stream.extractor.is_searchable), None)

    @property
    def ubm_extractors(self) -> list[UbmExtractor]:
        """One for each UBM, starting with that of the baseline."""
        extractors: dict[bytes, UbmExtractor] = {}
        for stream in self.streams:
            if isinstance(stream.extractor, UbmExtractor):
                extractors.setdefault(stream.extractor.ubm.means.tobytes(), stream.extractor)
        return list(extractors.values())

    def likeness(self, recording: Recording) -> float:
        """The log likelihood under the UBMs or, if there are none, the cosine with the nearest training voices."""
        if not (extractors := self.ubm_extractors):
            stream = self.fitted[0]
            cosines = (
                unit_length(stream.backend.training.segments) @ unit_length(stream.extractor.vectors(recording))[0]
            )
            return float(np.sort(cosines)[-_NEAREST_VOICES:].mean())
        frame_scores = (extractor.ubm.log_likelihood(extractor.frames(recording)) for extractor in extractors)
        return sum(float(values.sum(dtype=np.float64)) for values in frame_scores)

    def conditions(self, recording: Recording) -> Conditions:
        """How a recording was made."""
        conditions = colour_and_dynamics(recording.speech.cut(recording.samples), recording.rate)
        for extractor in self.ubm_extractors:
            counts = Accumulator(extractor.ubm).add(extractor.frames(recording)).stats().occupancies
            conditions.append((counts / counts.sum() / np.sqrt(extractor.ubm.weights)).astype(np.float32))
        return conditions

    def vectors(self, recordings: Sequence[Recording], spans: Sequence[Span] = (WHOLE,)) -> Vectors:
        """A row for each span of each recording."""
        vectors = {
            extractor: np.vstack([extractor.vectors(recording, spans) for recording in recordings])
            for extractor in dict.fromkeys(stream.extractor for stream in self.fitted)
        }
        return [vectors[stream.extractor] for stream in self.fitted]

    def train(self, speaker: str, recordings: Sequence[Vectors]) -> Model:
        """Enrol one speaker from the `vectors` of each of their recordings and its noisy copies."""
        return [
            stream.enroll(Labelled.of_recordings(vectors, [speaker] * len(vectors)))
            for stream, vectors in zip(self.fitted, zip(*recordings, strict=True), strict=True)
        ]

    def moments(self, models: Mapping[str, Model]) -> dict[str, FloatArray]:
        """Each model's Z-norm moments under this system's cohorts, (fitted streams, 2)."""
        if not models:
            return {}
        moments = []
        for stream, own in zip(self.fitted, zip(*models.values(), strict=True), strict=True):
            values, scores = np.stack([m.values for m in own]), np.stack([m.segment_scores for m in own])
            known = scores if scores.size and not self.is_adapted else None
            moments.append(stream.scorer.prepare(values, list(models), known).z_moments)
        return dict(zip(models, np.stack(moments, axis=1), strict=True))

    def llrs(self, models: Mapping[str, Model], tests: Vectors, known: Mapping[str, FloatArray] = {}) -> FloatArray:
        """The main score, (models, tests). `known` has the `moments` of any models for which they are at hand."""
        moments = {**known, **self.moments({name: model for name, model in models.items() if name not in known})}
        z_moments = np.stack([moments[name] for name in models], axis=1)
        prepared = [
            Models(np.stack([model[index].values for model in models.values()]), list(models), z_moments[index])
            for index in range(len(self.fitted))
        ]
        return self.main_scores(prepared, tests)
