"""Features as the models take them: one job's share of a table, post-processed, and grouped by speaker if asked."""

from collections.abc import Collection, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import groupby

from sv.arrays import FloatArray
from sv.errors import InputError, UnusableError, nonempty
from sv.frontend.postprocess import PostprocessSettings, postprocess
from sv.io.jobs import JobSettings
from sv.io.kaldi.gmm_file import read_gmm, ubm_digest
from sv.io.kaldi.objects import located
from sv.io.kaldi.tables import open_lookup, read_arrays, table_keys
from sv.io.origin import Origin, agree, origin_of, postprocessed_origin
from sv.io.text import read_table
from sv.models.gmm import DiagGmm
from sv.options import read_settings
from sv.progress import Skips, SkipSettings, progress
from sv.settings import setting

_UNCHANGED = PostprocessSettings(rasta=False, delta_order=0, norm_means=False, norm_vars=False)


@dataclass(frozen=True)
class FeatureSettings(JobSettings, SkipSettings):
    vad: str = setting("", "Rspecifier of VAD decisions; only voiced frames are then used")
    postprocess: str = setting("", "Config file of postprocess_feats.py, to apply it while reading")


@dataclass(frozen=True)
class PoolSettings(FeatureSettings):
    spk2utt: str = setting("", "Pool each listed speaker's utterances, and write one entry a speaker")


class FeatureReader:
    """A table of feature matrices, to be read once.

    Args:
        ubm: The file of the model that they are for. Its dimension and origin must be theirs.
        steps: The post-processing, if `settings` names no file of it.
    """

    ubm: DiagGmm

    def __init__(
        self,
        rspecifier: str,
        settings: FeatureSettings,
        ubm: str | None = None,
        *,
        steps: PostprocessSettings | None = None,
    ) -> None:
        self._rspecifier, self._settings, self._ubm_name = rspecifier, settings, ubm
        steps = read_settings(settings.postprocess, PostprocessSettings) if settings.postprocess else steps
        self._postprocess = steps or _UNCHANGED
        self._skips = Skips(settings)
        self.origin: Origin = origin_of(rspecifier)
        if steps:
            self.origin = postprocessed_origin(self.origin, steps.origin())
        if ubm is not None:
            self.ubm = read_gmm(ubm)
            self.origin = agree((ubm, origin_of(ubm)), (rspecifier, self.origin)) | {"ubm": ubm_digest(self.ubm)}

    def _prepare(self, key: str, feats: FloatArray, voiced: FloatArray | None) -> FloatArray | None:
        try:
            with located(f"{self._rspecifier}: {key}"):
                frames = postprocess(feats, voiced, self._postprocess)
        except UnusableError:
            self._skips.add(key, "no speech")
            return None
        if self._ubm_name and frames.shape[1] != self.ubm.dim:
            raise InputError(
                f"{self._ubm_name} has dimension {self.ubm.dim}, but {key} in {self._rspecifier} has "
                f"{frames.shape[1]}; use the features and post-processing that it was trained on"
            )
        return frames

    def _read(self, entries: Iterator[tuple[str, FloatArray]], total: int | None) -> Iterator[tuple[str, FloatArray]]:
        done = 0
        with open_lookup(self._settings.vad, 1) if self._settings.vad else nullcontext() as vad:
            for key, feats in progress(entries, "utterances", total):
                if (frames := self._prepare(key, feats, None if vad is None else vad[key])) is not None:
                    done += 1
                    yield key, frames
        if not done and self._settings.job == "1/1":
            raise InputError(f"{self._rspecifier}: found no frames of speech; the table is empty, or silent")
        self._skips.close(done)

    def utterances(self, keys: Collection[str] | None = None) -> Iterator[tuple[str, FloatArray]]:
        """The frames of each utterance in this job's share of the table, or of `keys`."""
        listed = table_keys(self._rspecifier) if keys is None else sorted(keys)
        if listed is None and self._settings.job != "1/1":
            raise InputError(f"--job needs an scp file, not {self._rspecifier}")
        if listed == []:
            raise InputError(f"{self._rspecifier}: found no frames of speech")
        share = None if listed is None else self._settings.share(listed)
        return self._read(read_arrays(self._rspecifier, ndim=2, keys=share), None if share is None else len(share))

    def pools(self, spk2utt: str) -> Iterator[tuple[str, Iterator[FloatArray]]]:
        """Each speaker in this job's share of `spk2utt`, with their utterances' frames. Without it, each utterance."""
        if not spk2utt:
            yield from ((key, iter([frames])) for key, frames in self.utterances())
            return
        table = read_table(spk2utt)
        speaker_of: dict[str, str] = {}
        for speaker in self._settings.share(list(nonempty(table, spk2utt))):
            for utt in table[speaker].split():
                if utt in speaker_of:
                    raise InputError(f"{spk2utt}: {utt} is listed twice")
                speaker_of[utt] = speaker
        with open_lookup(self._rspecifier, 2) as feats:
            utterances = self._read(((utt, feats[utt]) for utt in speaker_of), len(speaker_of))
            for speaker, own in groupby(utterances, lambda entry: speaker_of[entry[0]]):
                yield speaker, (frames for _, frames in own)
