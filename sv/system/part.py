"""The streams and calibrations of one gender, or of everyone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from sv.arrays import FloatArray
from sv.io.kaldi.models import read_calibration
from sv.models.distances import unit_length
from sv.scoring.calibration import Calibration
from sv.scoring.compound import CompoundSettings
from sv.scoring.outputs import Output, fusion_outputs, stream_outputs
from sv.system.backends import BACKENDS
from sv.system.backends.base import Labelled
from sv.system.description import StreamDescription, part_folder
from sv.system.extractors.base import UbmExtractor
from sv.system.files import Files
from sv.system.scorer import Models
from sv.system.speech import Speech
from sv.system.stream import ScoreOptions, Stream, is_fused, model_kinds

# One speaker in a store. For each fitted stream: the model, then its scores on the training's Z-norm segments.
Model = Sequence[FloatArray]
_NEAREST_VOICES = 20


def all_outputs(streams: Sequence[StreamDescription]) -> dict[str, Output]:
    """Every score that these streams can give, once they are calibrated."""
    outputs: dict[str, Output] = {}
    for stream in streams:
        extra = ScoreOptions.from_options(stream.options).extra_scores
        outputs |= stream_outputs(model_kinds(stream), BACKENDS[stream.backend].is_fitted, extra)
    return outputs | fusion_outputs([model_kinds(stream) for stream in streams if is_fused(stream)])


def calibration_inputs(streams: Sequence[StreamDescription]) -> dict[str, tuple[str, ...]]:
    """The kinds of model whose scores each calibration takes."""
    return {output.calibration: output.inputs for output in all_outputs(streams).values() if output.calibration}


class Part:
    """The models that score one gender.

    Attributes:
        gender: `f`, `m` or `all`.
        fitted: The streams that are trained and calibrated, which a store holds models of.
        main_score: The name of their fusion, or of the only one that would be in it.
    """

    def __init__(self, files: Files, gender: str) -> None:
        self.gender, self.files, self._description = gender, files.inside(part_folder(gender)), files.description
        self.streams: dict[str, Stream] = {}
        for description in files.description.streams:
            self.streams[description.name] = Stream(description, self.files, self.streams.values())
        self.fitted = [stream for stream in self.streams.values() if stream.backend.is_fitted]
        fused = [stream for stream in self.fitted if is_fused(stream.description)]
        self.main_score = "fusion" if len(fused) > 1 else [*fused, *self.fitted, *self.streams.values()][0].name

    @cached_property
    def calibrations(self) -> dict[str, Calibration]:
        """Those that were fitted, and that give some stream a weight."""
        files = {name: f"calibration/{name}.json" for name in calibration_inputs(self._description.streams)}
        found = {name: read_calibration(self.files.path(file)) for name, file in files.items() if self.files.has(file)}
        return {name: calibration for name, calibration in found.items() if any(calibration.weights)}

    def score(
        self,
        outputs: Mapping[str, Output],
        models: Mapping[str, Models],
        tests: Mapping[str, FloatArray],
        genders: Sequence[str] = (),
    ) -> dict[str, FloatArray]:
        """Each of the outputs, (models, tests). Everything that scores with a system comes through here.

        Args:
            models: The same speakers' models of each kind that the outputs take.
            tests: The same tests' vectors, under the folder of each extractor.
            genders: Each model's. In a compound score, a model competes only with those of its own gender.
        """
        raw, normalised = {}, {}
        for stream in self.streams.values():
            if kinds := [kind for kind in stream.kinds if kind in models]:
                scores = stream.scorer.score([models[kind] for kind in kinds], tests[stream.extractor.folder])
                for kind, both in zip(kinds, scores, strict=True):
                    raw[kind], normalised[kind] = both
        settings = CompoundSettings.from_options(self._description.options)
        return {
            name: output.combine(
                [(raw if output.raw else normalised)[kind] for kind in output.inputs],
                self.calibrations,
                settings,
                genders,
            )
            for name, output in outputs.items()
        }

    def main_scores(self, models: Mapping[str, Models], tests: Mapping[str, FloatArray]) -> FloatArray:
        output = all_outputs(self._description.streams)[self.main_score]
        return self.score({self.main_score: output}, models, tests)[self.main_score]

    @cached_property
    def training_speakers(self) -> set[str]:
        return {
            speaker for role in ("background", "znorm") for speaker in self.fitted[0].training.utt2spk(role).values()
        }

    @property
    def search_stream(self) -> Stream | None:
        """The stream whose vectors an index holds."""
        return next((stream for stream in self.streams.values() if stream.extractor.is_searchable), None)

    @property
    def ubm_extractors(self) -> list[UbmExtractor]:
        """One for each UBM, starting with that of the baseline."""
        extractors: dict[str, UbmExtractor] = {}
        for stream in self.streams.values():
            if isinstance(stream.extractor, UbmExtractor):
                extractors.setdefault(stream.description.folders["ubm"], stream.extractor)
        return list(extractors.values())

    def likeness(self, speech: Speech) -> float:
        """The log likelihood under the UBMs or, if there are none, the cosine with the nearest training voices."""
        if not self.ubm_extractors:
            stream = self.fitted[0]
            cosines = unit_length(stream.training_segments) @ unit_length(stream.extractor.vector(speech)[None])[0]
            return float(np.sort(cosines)[-_NEAREST_VOICES:].mean())
        per_frame = (extractor.ubm.log_likelihood(extractor.frames(speech)) for extractor in self.ubm_extractors)
        return sum(float(values.sum(dtype=np.float64)) for values in per_frame)

    def vectors(self, utterances: Sequence[Speech]) -> list[FloatArray]:
        """For each fitted stream, (utterances, dim)."""
        extractors = {stream.extractor.folder: stream.extractor for stream in self.fitted}
        vectors = {
            folder: np.stack(list(map(extractor.vector, utterances))) for folder, extractor in extractors.items()
        }
        return [vectors[stream.extractor.folder] for stream in self.fitted]

    def train(self, speaker: str, recordings: Sequence[Sequence[FloatArray]]) -> Model:
        """Enrol one speaker from the `vectors` of each of their recordings."""
        arrays = []
        for stream, vectors in zip(self.fitted, zip(*recordings, strict=True), strict=True):
            (model,) = stream.backend.enroll(Labelled.of_recordings(vectors, [speaker] * len(vectors)))
            arrays.append(np.append(model, stream.on_training_segments(model[0])).astype(np.float32))
        return arrays

    def _stacked(self, models: Iterable[Model], piece: slice) -> Iterator[FloatArray]:
        """For each fitted stream, the same piece of every model as the rows of a matrix."""
        return (np.stack([array[piece] for array in arrays]) for arrays in zip(*models, strict=True))

    @cached_property
    def _segment_count(self) -> int:
        return len(self.fitted[0].training.utt2spk("znorm"))

    def moments(self, models: Mapping[str, Model]) -> dict[str, FloatArray]:
        """Each model's Z-norm moments under this system's cohorts, (fitted streams, 2)."""
        if not models:
            return {}
        values = self._stacked(models.values(), slice(-self._segment_count))
        on_segments = self._stacked(models.values(), slice(-self._segment_count, None))
        moments = [
            stream.scorer.prepare(rows, list(models), None if self._description.adapted else scores).z_moments
            for stream, rows, scores in zip(self.fitted, values, on_segments, strict=True)
        ]
        return dict(zip(models, np.stack(moments, axis=1), strict=True))

    def llrs(
        self, models: Mapping[str, Model], tests: Sequence[FloatArray], known: Mapping[str, FloatArray] = {}
    ) -> FloatArray:
        """The main score, (models, tests), from the `vectors` of the tests and any `moments` that are `known`."""
        computed = self.moments({name: model for name, model in models.items() if name not in known})
        moments = np.stack([known[name] if name in known else computed[name] for name in models], axis=1)
        values = self._stacked(models.values(), slice(-self._segment_count))
        prepared = {
            stream.name: Models(rows, list(models), z_moments)
            for stream, rows, z_moments in zip(self.fitted, values, moments, strict=True)
        }
        vectors = {stream.extractor.folder: vectors for stream, vectors in zip(self.fitted, tests, strict=True)}
        return self.main_scores(prepared, vectors)
