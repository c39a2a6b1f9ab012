"""The models of a system, each read when it is first needed. They do for one speaker what stages 3 to 7 do for many."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.daily.manifest import COHORT_SCORES, Manifest
from sv.frontend.postprocess import PostprocessSettings, postprocess
from sv.io.gmm_file import read_gmm
from sv.io.models import read_calibration, read_means, read_nap
from sv.io.objects import read_matrix
from sv.io.tables import read_vectors
from sv.io.text import read_table
from sv.models.anchors import AdaptedModels, LikelihoodSettings
from sv.models.gmm import DiagGmm, MapSettings
from sv.models.nap import project
from sv.models.supervectors import supervector
from sv.models.svm import SvmSettings, SvmTrainer, Target, svm_scores
from sv.models.whitening import apply_affine
from sv.scoring.norm import NormSettings, Scores, normalise

Features = tuple[FloatArray, BoolArray]  # Static MFCCs, and which frames hold speech.
Model = Sequence[FloatArray]  # For each stream: a speaker's SVM, and then its scores on the Z-norm segments.


@dataclass
class Stream:
    """One post-processing of the features, with its UBM, NAP, impostors and T-norm cohort."""

    manifest: Manifest
    folder: str
    settings: PostprocessSettings

    @cached_property
    def ubm(self) -> DiagGmm:
        return read_gmm(self.manifest.checked(f"{self.folder}/final.dubm"))

    @cached_property
    def _cohort(self) -> tuple[list[str], FloatArray, FloatArray]:
        speakers, svms = read_vectors(f"ark:{self.manifest.checked(f'{self.folder}/cohort.ark')}")
        return speakers, svms, read_matrix(self.manifest.checked(f"{self.folder}/{COHORT_SCORES}"))

    def frames(self, features: Features) -> FloatArray:
        return postprocess(*features, self.settings)

    def train(self, speaker: str, vectors: FloatArray, background: Mapping[str, str], znorm: list[str]) -> FloatArray:
        """This stream's share of a `Model`. Overwrites `vectors`."""
        nap = read_nap(self.manifest.checked(f"{self.folder}/nap.mat"))
        table = f"ark:{self.manifest.checked(f'{self.folder}/supervectors.ark')}"
        svm = SvmTrainer(
            project(read_vectors(table, list(background))[1], nap),
            list(background.values()),
            project(vectors, nap),
            SvmSettings.from_options(self.manifest.settings["models"]),
        ).train([Target(speaker, range(len(vectors)))])
        return np.append(svm, svm_scores(svm, read_vectors(table, znorm)[1]))

    def score(self, speakers: list[str], models: FloatArray, tests: FloatArray, znorm: list[str]) -> FloatArray:
        """Normalised scores, (models, tests). `znorm` is the speaker of each Z-norm segment."""
        svms, on_segments = np.hsplit(models, [tests.shape[1] + 1])
        cohort, cohort_svms, cohort_on_segments = self._cohort
        return normalise(
            Scores(svm_scores(svms, tests), speakers),
            Scores(on_segments, speakers, znorm),
            Scores(svm_scores(cohort_svms, tests), cohort),
            Scores(cohort_on_segments, cohort, znorm),
            NormSettings.from_options(self.manifest.settings["models"]).method,
        ).values


class Part:
    """The models of one gender, `f` or `m`, or of `all`."""

    def __init__(self, manifest: Manifest, gender: str) -> None:
        self.gender, self._manifest = gender, manifest
        self._streams = [
            Stream(manifest, f"{gender}/stream_{number}", PostprocessSettings.from_options(options))
            for number, options in enumerate(manifest.settings["streams"], 1)
        ]

    @cached_property
    def _impostors(self) -> list[dict[str, str]]:
        return [read_table(self._manifest.checked(f"{self.gender}/{role}.utt2spk")) for role in ("background", "znorm")]

    @cached_property
    def training_speakers(self) -> set[str]:
        return {speaker for utt2spk in self._impostors for speaker in utt2spk.values()}

    @cached_property
    def _anchors(self) -> tuple[AdaptedModels, FloatArray | None]:
        manifest, ubm, whitening = self._manifest, self._streams[0].ubm, f"{self.gender}/whitening.mat"
        means = read_means(f"ark:{manifest.checked(f'{self.gender}/anchors.ark')}", ubm)
        models = AdaptedModels(ubm, means, LikelihoodSettings.from_options(manifest.settings["models"]))
        return models, read_matrix(manifest.checked(whitening)) if whitening in manifest.files else None

    def log_likelihood(self, features: Features) -> float:
        """Under the UBMs, summed over frames and streams."""
        return sum(float(s.ubm.log_likelihood(s.frames(features)).sum(dtype=np.float64)) for s in self._streams)

    def anchor_vector(self, features: Features) -> FloatArray:
        models, whitening = self._anchors
        return apply_affine(whitening, models.characterise_pooled([self._streams[0].frames(features)]))

    def supervectors(self, utterances: Sequence[Features]) -> list[FloatArray]:
        """For each stream, (utterances, dim)."""
        settings = MapSettings.from_options(self._manifest.settings["models"])
        return [np.stack([supervector(s.ubm, s.frames(own), settings) for own in utterances]) for s in self._streams]

    def train(self, speaker: str, recordings: Sequence[Sequence[FloatArray]]) -> Model:
        """The classical SVMs of a speaker, from the `supervectors` of each of their recordings."""
        background, znorm = self._impostors
        return [
            stream.train(speaker, np.vstack(vectors), background, list(znorm))
            for stream, vectors in zip(self._streams, zip(*recordings, strict=True), strict=True)
        ]

    def llrs(self, models: Mapping[str, Model], tests: Sequence[FloatArray]) -> FloatArray:
        """Calibrated LLRs, (models, tests), from the `supervectors` of the tests."""
        znorm = list(self._impostors[1].values())
        normalised = [
            stream.score(list(models), np.stack(own), vectors, znorm)
            for stream, own, vectors in zip(self._streams, zip(*models.values(), strict=True), tests, strict=True)
        ]
        return read_calibration(self._manifest.checked(f"{self.gender}/calibration.json")).apply(normalised)
