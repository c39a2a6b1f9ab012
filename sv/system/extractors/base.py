"""What every extractor has: a front end, and a way from speech to a vector."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from sv.arrays import FloatArray
from sv.frontend.extract import DenoiseSettings, FrontEnd
from sv.frontend.mfcc import MfccSettings
from sv.frontend.postprocess import PostprocessSettings, postprocess
from sv.frontend.vad import VadSettings
from sv.io.kaldi.gmm_file import read_gmm
from sv.models.gmm import DiagGmm, MapSettings
from sv.models.ubm import InitSettings, IterationSettings
from sv.settings import Settings, recipe_setting, setting
from sv.system.description import StreamDescription
from sv.system.files import Files
from sv.system.speech import Listener, Speech


class Extractor(ABC):
    """Utterance to vector.

    Attributes:
        Options: Its settings, which become options of the recipes and of stream files.
        folder_name: The folder of its models and vectors under `exp`.
        stage: The stage of a recipe that trains and runs it.
        input_folder_name: If it learns nothing from a run's data: where stage 1 puts the vectors of all utterances.
        packages: Optional Python packages that it needs, which `extra` of this package installs.
        is_searchable: Whether the cosine of its vectors ranks speakers, so that an index can hold them.
        is_bounded: Whether no vector can lie far from the others, so that a system may store them in fewer bits.
        is_pretrained: Whether it has learnt from far more channels and languages than a run's data holds.
    """

    Options: ClassVar[type[Settings]] = Settings
    folder_name: ClassVar[str]
    stage: ClassVar[int] = 4
    input_folder_name: ClassVar[str] = ""
    packages: ClassVar[tuple[str, ...]] = ()
    extra: ClassVar[str] = ""
    is_searchable: ClassVar[bool] = False
    is_bounded: ClassVar[bool] = False
    is_pretrained: ClassVar[bool] = False

    def __init__(self, stream: StreamDescription, files: Files) -> None:
        self._stream, self._files = stream, files
        self.folder = stream.folders["extractor"]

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

    @property
    @abstractmethod
    def front_end(self) -> Listener | None: ...

    @abstractmethod
    def model_files(self) -> list[str]:
        """The files that `vector` reads, which an exported system holds.

        A name that ends in .ark is a table. One that starts with / is outside the folders of the genders.
        """

    @abstractmethod
    def vector(self, speech: Speech) -> FloatArray: ...

    def count_frames(self, speech: Speech) -> FloatArray:
        """The frames of speech behind the vector, as a vector of one value."""
        return np.array([speech.features[self.front_end][1].sum() if self.front_end else 1], np.float32)


@dataclass(frozen=True)
class UbmOptions(Settings):
    num_gauss: int = recipe_setting(InitSettings, "num_gauss", 2, "Gaussians in the UBM, halved while data is short")
    ubm_iters: int = recipe_setting(IterationSettings, "num_iters", 2)


@dataclass(frozen=True)
class BaselineOptions(Settings):
    gmm_relevance: float = recipe_setting(MapSettings, "relevance", 2, "Relevance factor of the baseline and anchors")
    top_c: int = setting(10, "Score those on the UBM's best C Gaussians for each frame; 0 uses all", minimum=0, stage=2)


class UbmExtractor(Extractor):
    """An extractor that post-processes the features and takes them through a UBM."""

    @classmethod
    def sample_rate(cls, options: Mapping[str, str]) -> int:
        return MfccSettings.from_options(options).rate

    @cached_property
    def front_end(self) -> FrontEnd:
        options = self._stream.front_end
        return FrontEnd(
            MfccSettings.from_options(options), VadSettings.from_options(options), DenoiseSettings.from_options(options)
        )

    @cached_property
    def ubm(self) -> DiagGmm:
        return read_gmm(self._files.path(self._ubm_file))

    @property
    def _ubm_file(self) -> str:
        return f"{self._stream.folders['ubm']}/final.dubm"

    def model_files(self) -> list[str]:
        return [self._ubm_file]

    def frames(self, speech: Speech) -> FloatArray:
        """What the UBM sees, (frames of speech, dim)."""
        return postprocess(*speech.features[self.front_end], PostprocessSettings.from_options(self._stream.postprocess))
