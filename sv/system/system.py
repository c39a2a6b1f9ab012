"""A system as a value, and the way from audio to the recordings that its extractors take."""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from sv.arrays import FloatArray
from sv.errors import InputError, UnusableError
from sv.frontend.augment import NOISE_KINDS, NoisyCopier
from sv.frontend.band import to_band
from sv.frontend.features import Listener
from sv.io.audio.lengths import MAX_SYSTEM_HOURS, check_limit, limited_to
from sv.io.kaldi.objects import located
from sv.recording import Audio, AudioSettings, Recording, check_speech
from sv.scoring.outputs import Output
from sv.system.digests import value_digest
from sv.system.extractors.base import BaselineOptions
from sv.system.outputs import all_outputs
from sv.system.part import Part

log = logging.getLogger(__name__)


@dataclass(eq=False)
class System:
    """Streams, then calibration, fusion and the compound LLR. `sv.system.loading` and `saving` read and write one.

    Attributes:
        parts: The models of each gender, or of `all`.
        band: The sample rate whose band the training audio filled. All audio is brought to it.
        noises: Gives the noises for each enrolment's noisy copies, if the training had such copies.
        baseline: The settings of the GMM-UBM baseline, if it has one.
        calibrates: If false, compound scores take uncalibrated ones, as in the SVM paper.
        label: `synthetic` if a demo made it; otherwise empty.
        lacks: Scores that its streams could give, but whose calibration was not kept.
        bindings: What `binding` gives, if that must stay as it was in another system.
    """

    parts: Mapping[str, Part]
    band: int
    noises: Callable[[], Mapping[str, FloatArray]] | None = None
    baseline: BaselineOptions | None = None
    calibrates: bool = True
    label: str = ""
    lacks: Collection[str] = ()
    bindings: Mapping[str, str] = field(default_factory=dict)

    @property
    def _first_part(self) -> Part:
        """The parts differ only in what they have learnt."""
        return next(iter(self.parts.values()))

    @property
    def scores(self) -> str:
        """The name of the main score: `fusion`, or that of the only fitted stream."""
        return self._first_part.main_score

    @property
    def adapted(self) -> bool:
        """Whether adapt_system.py has fitted it to the user's own audio."""
        return self._first_part.is_adapted

    @property
    def vector_tables(self) -> list[str]:
        """The tables of each data directory that its streams import."""
        return list(dict.fromkeys(stream.imports for stream in self._first_part.streams if stream.imports))

    @property
    def takes_audio(self) -> bool:
        return not all(stream.imports for stream in self._first_part.streams)

    @cached_property
    def outputs(self) -> dict[str, Output]:
        """The scores that it gives. Without its calibration a stream's score stays normalised, and a fusion is lost."""
        outputs = {}
        for name, output in all_outputs(self._first_part.descriptions).items():
            if self.calibrates and all(output.calibration in part.calibrations for part in self.parts.values()):
                outputs[name] = output
            elif len(output.inputs) == 1 and not (output.compound and self.calibrates):
                outputs[name] = replace(output, calibration="")
        return {name: output for name, output in outputs.items() if name not in self.lacks}

    @cached_property
    def id(self) -> str:
        """A digest of all that its scores depend on."""
        streams = [stream for part in self.parts.values() for stream in part.streams]
        cohorts = [(stream.options, stream.cohort and stream.cohort.scores) for stream in streams]
        return value_digest([self.binding("store"), cohorts, [part.calibrations for part in self.parts.values()]])

    @cached_property
    def _digests(self) -> dict[str, str]:
        enrolling, searched = list[object](), list[object]()
        for part in self.parts.values():
            if part.search_stream:
                searched.append(part.search_stream.extractor)
            for stream in part.fitted:
                backend, training = stream.backend, stream.backend.training
                segments = training.segments if training.utt2spk("znorm") else None
                enrolling.append([stream.extractor, stream.description.backend, backend.parameters, segments])
        return {"store": value_digest([self.band, enrolling]), "index": value_digest([self.band, searched])}

    def binding(self, kind: str) -> str:
        """A digest of only what the vectors in a `store` or an `index` depend on."""
        return (self.bindings or self._digests)[kind]

    def with_parts(self, parts: Mapping[str, Part], lacks: Collection[str]) -> "System":
        """A system that scores the same vectors and models in another way, and so takes the same stores and indexes."""
        bindings = {kind: self.binding(kind) for kind in ("store", "index")}
        return System(parts, self.band, self.noises, self.baseline, self.calibrates, self.label, lacks, bindings)

    def check_owns(self, kind: str, folder: object, binding: object) -> None:
        """Refuse a `store` or an `index` whose vectors come from other models."""
        if binding != self.binding(kind):
            raise InputError(
                f"{folder} was made with system {binding}, but this is system {self.binding(kind)}; "
                f"use that system{self.where_kept(binding)}, or go back to the audio and name a new folder"
            )

    def where_kept(self, binding: object) -> str:
        """What to add to a message about another system, which has this binding."""
        return ""

    @cached_property
    def _front_ends(self) -> list[Listener]:
        streams = [stream for stream in self._first_part.streams if not stream.imports] or self._first_part.streams
        return list(dict.fromkeys(stream.extractor.front_end for stream in streams))

    def speech_seconds(self, recording: Recording) -> float:
        """By the first front end, or 0 if any finds no speech."""
        seconds = [int(recording.features(each).voiced.sum()) * each.shift_seconds for each in self._front_ends]
        return round(seconds[0], 6) if all(seconds) else 0

    def hear(self, recording: Recording, min_speech: float = 0, speech_only: bool = True) -> Recording:
        """A recording in the band of the training data. It is refused if it has too little speech."""
        with limited_to(MAX_SYSTEM_HOURS):
            check_limit(len(recording.samples), recording.rate)
        if recording.rate != self.band or not speech_only:
            allow_upsample = all(front_end.allow_upsample for front_end in self._front_ends)
            samples = to_band(recording.samples, recording.rate, self.band, allow_upsample)
            recording = Recording(samples, self.band, recording.name, speech_only=speech_only)
        try:
            check_speech(self.speech_seconds(recording), min_speech)
        except MemoryError:
            raise MemoryError(f"Analysing {recording.name} takes more than there is") from None
        return recording

    def listen(self, audio: Audio, settings: AudioSettings = AudioSettings()) -> Recording:
        """Read audio, and `hear` it."""
        _ = self._front_ends  # A network that cannot be had is no fault of the recording.
        with limited_to(MAX_SYSTEM_HOURS):
            recording = Recording.read(audio, settings)
        with located(recording.name):
            return self.hear(recording, settings.min_speech)

    @property
    def copy_kinds(self) -> Sequence[str]:
        """The noisy copies that each enrolment recording gets, as in the run that trained the system."""
        return NOISE_KINDS if self.noises else ()

    @cached_property
    def _copier(self) -> NoisyCopier:
        return NoisyCopier(self.noises() if self.noises else {}, self.band)

    def noisy_copies(self, recording: Recording) -> Iterator[tuple[str, Recording | UnusableError]]:
        """Each kind of copy of a recording that it has heard, or why that one is unusable."""
        studied = cache(lambda: self._copier.copies(recording.samples, recording.speech))
        for kind in self.copy_kinds:
            try:
                samples, speech = studied()(kind)
                yield kind, self.hear(Recording(samples, self.band, recording.name, speech))
            except UnusableError as error:
                yield kind, error

    def for_enrolment(self, recording: Recording) -> list[Recording]:
        """A recording and its noisy copies. As in the recipe, an unusable copy is named and left out."""
        recordings = [recording]
        for kind, copy in self.noisy_copies(recording):
            if isinstance(copy, Recording):
                recordings.append(copy)
            else:
                log.warning("Leaving out the %s copy of %s: %s", kind, recording.name, copy)
        return recordings

    def likeliest_part(self, recordings: Sequence[Recording]) -> Part:
        if len(self.parts) == 1:
            return self._first_part
        return max(self.parts.values(), key=lambda part: sum(map(part.likeness, recordings)))

    def part_for(self, gender: str, recordings: Sequence[Recording]) -> Part:
        """The models of `gender`; with `auto`, those that fit the speech best."""
        if "all" in self.parts:
            return self.parts["all"]
        if gender == "auto":
            best = self.likeliest_part(recordings)
            reason = f"its {'UBM fits' if best.ubm_extractors else 'training voices fit'} the speech best"
            reason = reason if len(self.parts) > 1 else "the system has no other"
            log.info("Using gender %s, as %s; --gender overrides this", best.gender, reason)
            return best
        if gender not in self.parts:
            raise InputError(f"the system has no models for gender {gender}, as its run had no such trials")
        return self.parts[gender]
