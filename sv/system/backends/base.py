"""What every back end does: fit on labelled vectors, enrol, and score pairs. None opens a file."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from sv.arrays import FloatArray
from sv.frontend.augment import are_copies
from sv.models.cosine import on_sphere
from sv.settings import Settings

if TYPE_CHECKING:
    from sv.system.extractors.base import Extractor


@dataclass(frozen=True)
class Labelled:
    """Vectors, (utterances, dim), which a back end may overwrite, and the speaker or model of each.

    Attributes:
        speaker_of: The real speaker of each label, where the labels are not speakers.
        frames: The frames of speech behind each vector, if known.
        is_copy: Which vectors are those of noisy copies, if any may be.
    """

    vectors: FloatArray
    labels: Sequence[str]
    speaker_of: Mapping[str, str] | None = None
    frames: Sequence[int] | None = None
    is_copy: Sequence[bool] | None = None

    @classmethod
    def of_utterances(cls, vectors: FloatArray, utt2label: Mapping[str, str]) -> "Labelled":
        return cls(vectors, list(utt2label.values()), is_copy=are_copies(utt2label))

    @classmethod
    def of_recordings(cls, recordings: Sequence[FloatArray], labels: Iterable[str]) -> "Labelled":
        """Each recording has a label, and a row for itself followed by one for each of its copies."""
        repeated = [label for label, rows in zip(labels, recordings, strict=True) for _ in rows]
        is_copy = [row > 0 for rows in recordings for row in range(len(rows))]
        return cls(np.vstack(recordings), repeated, is_copy=is_copy)


@dataclass(frozen=True)
class Training:
    """The training utterances of each role: `background`, `nap`, `tnorm` and `znorm`.

    Attributes:
        utt2spk: Gives the speaker of each utterance of a role.
        vectors: Gives the vectors of some utterances, as the rows of a new matrix.
        origin: What made the vectors, if they were imported. Later ones are checked against it.
        simulated: Gives the keys, `<condition>-<utterance>`, and the vectors of some speech in simulated conditions.
    """

    utt2spk: Callable[[str], dict[str, str]]
    vectors: Callable[[Sequence[str]], FloatArray]
    origin: dict[str, str] = field(default_factory=dict)
    simulated: Callable[[], tuple[list[str], FloatArray]] | None = None

    @classmethod
    def of(cls, vectors: FloatArray, speakers: Sequence[str]) -> "Training":
        """Some vectors, (utterances, dim), each of which has every role."""
        row_of = {f"{row:08}": row for row in range(len(vectors))}
        utt2spk = dict(zip(row_of, speakers, strict=True))
        return cls(lambda _role: utt2spk, lambda utts: vectors[[row_of[utt] for utt in utts]].astype(np.float32))

    @cached_property
    def dim(self) -> int:
        return int(self.vectors([next(iter(self.utt2spk("background")))]).shape[1])

    @cached_property
    def segments(self) -> FloatArray:
        """The Z-norm segments. Streams that share an extractor share their training, and so hold these once."""
        return self.vectors(list(self.utt2spk("znorm")))

    def read(self, role: str) -> Labelled:
        utt2spk = self.utt2spk(role)
        return Labelled.of_utterances(self.vectors(list(utt2spk)), utt2spk)

    def without(self, speakers: Collection[str]) -> "Training":
        def utt2spk(role: str) -> dict[str, str]:
            return {utt: speaker for utt, speaker in self.utt2spk(role).items() if speaker not in speakers}

        return replace(self, utt2spk=utt2spk)


NO_TRAINING = Training.of(np.zeros((0, 0)), [])


class Backend(ABC):
    """A model is a vector, and a set of models is a matrix with its labels in byte order.

    Attributes:
        Options: Its settings, which become options of the recipes and of stream files.
        description: What the report calls it.
        folder_name: The folder of its models under `exp`.
        projection_folder_name: That of the parameter `projection`, which stage 5 fits, if it has one.
        parameter_names: The other matrices that it fits, in stage 6.
        is_fitted: Whether it learns from the training data. If so, it is normalised, calibrated and fused.
        has_anti_model: Whether it can also enrol each speaker against the others who enrol.
        simulates: Whether it learns from `Training.simulated`, which stage 5 then makes.
        packable_parameters: The large ones among `parameter_names`, for which 16 bits a value are enough.
        max_models: A run with more models to enrol leaves its streams out, if others remain. 0 is no limit.
    """

    Options: ClassVar[type[Settings]] = Settings
    description: ClassVar[str]
    folder_name: ClassVar[str]
    projection_folder_name: ClassVar[str] = ""
    parameter_names: ClassVar[tuple[str, ...]] = ()
    is_fitted: ClassVar[bool] = True
    has_anti_model: ClassVar[bool] = False
    simulates: ClassVar[bool] = False
    packable_parameters: ClassVar[tuple[str, ...]] = ()
    max_models: ClassVar[int] = 0

    def __init__(
        self,
        options: Settings | None = None,
        parameters: Mapping[str, FloatArray] | None = None,
        training: Training = NO_TRAINING,
    ) -> None:
        """Give the `parameters` of one that is fitted, or the `training` to fit it on. SVMs enrol against that too."""
        self.options, self.parameters, self.training = options or self.Options(), dict(parameters or {}), training

    @classmethod
    def accepts(cls, extractor: "type[Extractor]") -> bool:
        """Stage 3 makes no vectors of the training data, so its extractors go with back ends that learn nothing."""
        return cls.is_fitted == (extractor.stage > 3)

    def fit_projection(self) -> None:  # noqa: B027
        """Set `parameters["projection"]`."""

    def fit(self) -> None:  # noqa: B027
        """Set the other `parameters`, given any projection."""

    def adapt(self, vectors: FloatArray) -> None:  # noqa: B027
        """Fit some of `parameter_names` to unlabelled vectors of the user's own. No model may depend on those."""

    @abstractmethod
    def enroll(self, enrolment: Labelled, anti: bool = False) -> list[FloatArray]:
        """One model for each label, whoever else enrols; then, with `anti`, one anti-model for each."""

    def enroll_cohort(self) -> FloatArray:
        """One model for each T-norm speaker."""
        return self.enroll(self.training.read("tnorm"))[0]

    @abstractmethod
    def score(self, models: FloatArray, tests: FloatArray) -> FloatArray:
        """(models, tests), higher for more alike."""

    def comparable(self, vectors: FloatArray) -> FloatArray:
        """The vectors where their products compare voices best, without enrolment. A length is a weight near 1."""
        return on_sphere(vectors)

    def measure(self, blocks: Iterable[FloatArray]) -> FloatArray:
        """A value for each row of some blocks of tests, if one that no model affects takes most of `score`'s time."""
        return np.zeros(0, np.float32)

    def score_measured(self, model: FloatArray, tests: FloatArray, measures: FloatArray) -> FloatArray:
        """One model's scores, (tests,), given what `measure` returned for the tests."""
        return np.ravel(self.score(model[None], tests))
