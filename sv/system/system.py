"""A trained system, and the way from audio to the speech that its extractors take."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from sv.arrays import FloatArray
from sv.errors import InputError, UnusableError
from sv.frontend.augment import NOISE_KINDS, NoisyCopier
from sv.frontend.band import to_band
from sv.frontend.speech import SpeechStretches, find_speech
from sv.io.audio import read_audio
from sv.io.audio.lengths import check_limit, limited_to
from sv.io.audio.wav_table import read_noises
from sv.io.kaldi.objects import located
from sv.io.streams import Name
from sv.scoring.outputs import Output
from sv.system.extractors import EXTRACTORS
from sv.system.files import MANIFEST, NOISES, RUN_DESCRIPTION, Files, SealedFiles
from sv.system.part import Part, all_outputs
from sv.system.speech import AudioSettings, Listener, Speech, check_speech
from sv.system.stream import is_fused

log = logging.getLogger(__name__)

MAX_HOURS = 6  # Enrolment takes about 1 GB for each.
EARLIER_SYSTEMS = "systems"  # Beside `exp/system`, the folder that keeps those that it has replaced.


class TrainedModels:
    """The models of an exported system, or of a run that is still making one in `exp`.

    Attributes:
        parts: The models of each gender, or of `all`.
        scores: The name of the main score: `fusion`, or that of the only fitted stream.
        vector_tables: The tables of each data directory that its streams import.
        is_pretrained: Whether the main score comes from pretrained networks alone.
    """

    def __init__(self, files: Files) -> None:
        self.files, self.description = files, files.description
        self.parts = {gender: Part(files, gender) for gender in self.description.parts}
        self.scores = next(iter(self.parts.values())).main_score
        tables = [EXTRACTORS[stream.extractor].table(stream.options) for stream in self.description.streams]
        self.vector_tables, self.takes_audio = list(dict.fromkeys(filter(None, tables))), not all(tables)
        fused = filter(is_fused, self.description.streams)
        self.is_pretrained = {EXTRACTORS[stream.extractor].is_pretrained for stream in fused} == {True}

    def part(self, gender: str) -> Part:
        if gender not in self.parts:
            raise InputError(f"{self.files.folder} has no models for {gender}, only for {' and '.join(self.parts)}")
        return self.parts[gender]

    @cached_property
    def outputs(self) -> dict[str, Output]:
        """The scores that it gives. Without its calibration a stream's score stays normalised, and a fusion is lost."""
        calibrates = self.description.options.get("calibrate") != "false"
        outputs = {}
        for name, output in all_outputs(self.description.streams).items():
            if calibrates and all(output.calibration in part.calibrations for part in self.parts.values()):
                outputs[name] = output
            elif len(output.inputs) == 1 and not (output.compound and calibrates):
                outputs[name] = replace(output, calibration="")
        return {name: output for name, output in outputs.items() if name not in self.description.lacks}


class System(TrainedModels):
    """The folder that stage 8 leaves as `exp/system`.

    Attributes:
        id: A digest of its content.
        label: `synthetic` if a demo made it; otherwise empty.
        adapted: Whether adapt_system.py has fitted it to the user's own audio.
    """

    files: SealedFiles

    def __init__(self, folder: Name) -> None:
        super().__init__(SealedFiles(Path(folder)))
        self.id, self.label, self.adapted = self.files.id, self.description.label, self.description.adapted
        if self.label:
            log.warning("%s was trained on %s data, so its scores say nothing about real voices", folder, self.label)

    def binding(self, kind: str) -> str:
        """What a `store` or an `index` records of the system that it was made with."""
        return self.files.bindings[kind]

    def check_owns(self, kind: str, folder: Path, binding: object) -> None:
        """Refuse a `store` or an `index` whose vectors come from other models, and say where those are kept."""
        if binding == self.binding(kind):
            return
        beside = self.files.folder.parent
        advice = f"use that system (a recipe keeps earlier ones in exp/{EARLIER_SYSTEMS})"
        for manifest in sorted([*beside.glob(f"{EARLIER_SYSTEMS}/*/{MANIFEST}"), *beside.glob(f"system/{MANIFEST}")]):
            if f'"{binding}"' in manifest.read_text(errors="replace"):
                advice = f"use that system, which is kept in {manifest.parent}"
        raise InputError(
            f"{folder} was made with system {binding}, but this is system {self.binding(kind)}; "
            f"{advice}, or go back to the audio and name a new folder"
        )

    @cached_property
    def _front_ends(self) -> list[Listener]:
        streams = next(iter(self.parts.values())).streams.values()
        return list(dict.fromkeys(filter(None, (stream.extractor.front_end for stream in streams))))

    def hear(self, samples: FloatArray, rate: int, select: bool = True) -> Speech:
        """Bring audio to the band of the training data, and take it through every front end."""
        with limited_to(MAX_HOURS):
            check_limit(len(samples), rate)
        band = self.description.band
        samples = to_band(samples, rate, band, all(front_end.allow_upsample for front_end in self._front_ends))
        return self._heard(samples, find_speech(samples, band) if select else None)

    def _heard(self, samples: FloatArray, stretches: SpeechStretches | None) -> Speech:
        band, select = self.description.band, stretches is not None
        features = {front_end: front_end.listen(samples, band, select, stretches) for front_end in self._front_ends}
        seconds = [round(int(voiced.sum()) * each.shift_seconds, 6) for each, (_, voiced) in features.items()]
        return Speech(samples, band, features, seconds[0] if all(seconds) else 0, stretches=stretches)

    def analyse(self, samples: FloatArray, rate: int, min_speech: float) -> Speech:
        """`hear` a recording of which nothing else is known, and refuse it if it has too little speech."""
        if self.vector_tables:
            raise InputError(
                f"the system {self.files.folder} was trained on imported vectors, so it cannot listen to audio; "
                "score directories of vectors with score_trials.py, or train with --preset neural"
            )
        speech = self.hear(samples, rate)
        check_speech(speech.seconds, min_speech)
        return speech

    def unselected(self, samples: FloatArray, rate: int) -> Speech:
        """All that is loud, speech or not, which is what the vectors in an index of release 0.1 were made from."""
        return self.hear(samples, rate, select=False)

    def listen(self, file: Name, settings: AudioSettings) -> Speech:
        """Read and analyse a file, whose name is never taken for a command."""
        with limited_to(MAX_HOURS):
            samples, rate = read_audio(Path(file), channel=settings.channel, track=settings.track)
        with located(file):
            return self.analyse(samples, rate, settings.min_speech)

    @property
    def copy_kinds(self) -> Sequence[str]:
        """The noisy copies that each enrolment recording gets, as in the run that trained the system."""
        return NOISE_KINDS if self.files.has(NOISES) else ()

    @cached_property
    def _copier(self) -> NoisyCopier:
        band = self.description.band
        return NoisyCopier(read_noises(f"ark:{self.files.path(NOISES)}", band), band)

    def noisy_copies(self, speech: Speech) -> Callable[[str], Speech]:
        """What makes a recording's copy of each kind. The recording is studied once, for the first of them."""
        studied = cache(lambda: self._copier.copies(speech.samples, speech.stretches))

        def of_kind(kind: str) -> Speech:
            copy = self._heard(*studied()(kind))
            check_speech(copy.seconds, 0)
            return copy

        return of_kind

    def for_enrolment(self, speech: Speech) -> list[Speech]:
        """A recording and its noisy copies. As in the recipe, an unusable copy is named and left out."""
        utterances, copy = [speech], self.noisy_copies(speech)
        for kind in self.copy_kinds:
            try:
                utterances.append(copy(kind))
            except UnusableError as error:
                log.warning(
                    "Leaving out the %s copy of a recording with %g s of speech: %s", kind, speech.seconds, error
                )
        return utterances

    def likeliest_part(self, utterances: Sequence[Speech]) -> Part:
        if len(self.parts) == 1:
            return next(iter(self.parts.values()))
        return max(self.parts.values(), key=lambda part: sum(map(part.likeness, utterances)))

    def part_for(self, gender: str, utterances: Sequence[Speech]) -> Part:
        """The models of `gender`; with `auto`, those that fit the speech best."""
        if "all" in self.parts:
            return self.parts["all"]
        if gender == "auto":
            best = self.likeliest_part(utterances)
            reason = f"its {'UBM fits' if best.ubm_extractors else 'training voices fit'} the speech best"
            reason = reason if len(self.parts) > 1 else "the system has no other"
            log.info("Using gender %s, as %s; --gender overrides this", best.gender, reason)
            return best
        if gender not in self.parts:
            raise InputError(f"the system has no models for gender {gender}, as its run had no such trials")
        return self.parts[gender]


def open_models(folder: Name) -> TrainedModels:
    """An exported system, or the `exp` of a run."""
    is_run = Path(folder, RUN_DESCRIPTION).exists() and not Path(folder, MANIFEST).exists()
    return TrainedModels(Files(Path(folder))) if is_run else System(folder)
