"""What every extractor has: a front end, and a way from its frames to a vector."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from sv.arrays import FloatArray
from sv.errors import NoSpeechError
from sv.frontend.extract import DenoiseSettings, FrontEnd
from sv.frontend.features import WHOLE, Listener, Span
from sv.frontend.mfcc import MfccSettings
from sv.frontend.postprocess import PostprocessSettings, postprocess
from sv.frontend.vad import VadSettings
from sv.io.kaldi.gmm_file import read_gmm, write_gmm
from sv.io.origin import Origin
from sv.models.gmm import DiagGmm, MapSettings
from sv.models.ubm import InitSettings, IterationSettings
from sv.recording import Recording
from sv.settings import Settings, recipe_setting, setting
from sv.system.description import StreamDescription
from sv.system.files import Files

Place = Callable[[str], Path]  # Where to write the file that has a name in a system.
_CONTEXT_FRAMES = 1000  # The filters forget what lies so far from a span.


@dataclass(eq=False)
class Extractor(ABC):
    """Spans of a recording to vectors. One without models needs only a `front_end` and `embed`.

    Attributes:
        Options: Its settings, which become options of the recipes and of stream files.
        description: What the report calls its vectors.
        folder_name: The folder of its models and vectors under `exp`.
        stage: The stage of a recipe that trains and runs it.
        input_folder_name: If it has no UBM: where stage 1 puts the vectors of all utterances, if not `<folder>_input`.
        training_step: If it has a UBM and must be trained: the step that does so, with its options as `{name}`. It is
            given the training data's directory, the UBM's and its own.
        packages: Optional Python packages that it needs, which `extra` of this package installs.
        is_searchable: Whether the cosine of its vectors ranks speakers, so that an index can hold them.
        is_bounded: Whether no vector can lie far from the others, so that a system may store them in fewer bits.
        is_pretrained: Whether it has learnt from far more channels and languages than a run's data holds.
    """

    Options: ClassVar[type[Settings]] = Settings
    description: ClassVar[str]
    folder_name: ClassVar[str]
    stage: ClassVar[int] = 4
    input_folder_name: ClassVar[str] = ""
    training_step: ClassVar[str] = ""
    packages: ClassVar[tuple[str, ...]] = ()
    extra: ClassVar[str] = ""
    is_searchable: ClassVar[bool] = False
    is_bounded: ClassVar[bool] = False
    is_pretrained: ClassVar[bool] = False

    options: Settings

    @property
    @abstractmethod
    def front_end(self) -> Listener: ...

    @abstractmethod
    def embed(self, frames: FloatArray) -> FloatArray:
        """The float32 vector of some `frames`."""

    def embed_each(self, pieces: Iterable[FloatArray]) -> Iterator[FloatArray]:
        """`embed` for many, which may be quicker together."""
        return map(self.embed, pieces)

    def frames(self, recording: Recording, span: Span = WHOLE) -> FloatArray:
        """What it takes of the speech in a span, (frames, dimension)."""
        features = recording.features(self.front_end)
        if not (speech := features.speech_in(span)).any():
            raise NoSpeechError("no speech")
        return features.values if speech.all() else features.values[speech]

    def vectors(self, recording: Recording, spans: Sequence[Span] = (WHOLE,)) -> FloatArray:
        """(spans, dimension). The recording's features are computed once, however many spans and calls there are."""
        return np.stack(list(self.embed_each(self.frames(recording, span) for span in spans)))

    def origin(self) -> Origin:
        """What two tables of its vectors must agree on, beside their features."""
        return {}

    @classmethod
    def sample_rate(cls, options: Mapping[str, str]) -> int:
        """The rate that it works at, given the options of its front end and its own."""
        return 16000

    @classmethod
    def table(cls, options: Mapping[str, str]) -> str:
        """The table of each data directory that it reads, if it takes no audio."""
        return ""

    @classmethod  # noqa: B027
    def check(cls, options: Mapping[str, str]) -> None:
        """Refuse, before a run does any work, files that its options name and that it cannot use."""

    @classmethod  # noqa: B027
    def fetch(cls, options: Mapping[str, str], folder: Path) -> None:
        """Copy those files into a run, whose stage 1 keeps its vectors in `folder`."""

    @classmethod
    def model_files(cls, stream: StreamDescription, files: Files) -> list[str]:
        """The files that its vectors depend on.

        A name that ends in .ark is a table. One that starts with / is outside the folders of the genders.
        """
        return []

    @classmethod
    def load(cls, stream: StreamDescription, files: Files) -> "Extractor":
        return cls(cls.Options.from_options(stream.options))

    def save(self, stream: StreamDescription, place: Place) -> None:  # noqa: B027
        """Write what `load` reads."""


@dataclass(frozen=True)
class UbmOptions(Settings):
    num_gauss: int = recipe_setting(InitSettings, "num_gauss", 2, "Gaussians in the UBM, halved while data is short")
    ubm_iters: int = recipe_setting(IterationSettings, "num_iters", 2)


@dataclass(frozen=True)
class BaselineOptions(Settings):
    gmm_relevance: float = recipe_setting(MapSettings, "relevance", 2, "Relevance factor of the baseline and anchors")
    top_c: int = setting(10, "Score those on the UBM's best C Gaussians for each frame; 0 uses all", minimum=0, stage=2)


def ubm_file(stream: StreamDescription) -> str:
    return f"{stream.folders['ubm']}/final.dubm"


@dataclass(eq=False)
class UbmExtractor(Extractor):
    """An extractor that post-processes MFCCs and takes them through a UBM. A subclass adds its models as fields."""

    mfcc: FrontEnd
    postprocessing: PostprocessSettings
    ubm: DiagGmm

    @property
    def front_end(self) -> FrontEnd:
        return self.mfcc

    def frames(self, recording: Recording, span: Span = WHOLE) -> FloatArray:
        features = recording.features(self.front_end)
        speech, near = features.speech_in(span), slice(None)
        if span != WHOLE and len(places := np.flatnonzero(speech)):
            context = max(_CONTEXT_FRAMES, self.postprocessing.cmn_window)
            near = slice(max(0, places[0] - context), places[-1] + context)
        return postprocess(features.values[near], speech[near], self.postprocessing)

    @classmethod
    def sample_rate(cls, options: Mapping[str, str]) -> int:
        return MfccSettings.from_options(options).rate

    @classmethod
    def model_files(cls, stream: StreamDescription, files: Files) -> list[str]:
        return [ubm_file(stream)]

    @classmethod
    def load(cls, stream: StreamDescription, files: Files, **models: Any) -> Extractor:
        options = stream.front_end
        mfcc = FrontEnd(
            MfccSettings.from_options(options), VadSettings.from_options(options), DenoiseSettings.from_options(options)
        )
        postprocessing = PostprocessSettings.from_options(stream.postprocess)
        ubm = read_gmm(files.path(ubm_file(stream)))
        return cls(cls.Options.from_options(stream.options), mfcc, postprocessing, ubm, **models)

    def save(self, stream: StreamDescription, place: Place) -> None:
        write_gmm(place(ubm_file(stream)), self.ubm)
