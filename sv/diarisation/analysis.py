"""What diarisation keeps of a recording. It hears a few minutes at a time, so memory grows only with what is kept."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sv.arrays import BoolArray, FloatArray, IntArray
from sv.diarisation.segmentation import FRAME_RATE, Segmentation, Segmenter
from sv.errors import NoSpeechError
from sv.frontend.mfcc import MfccSettings, compute_mfcc
from sv.frontend.resample import resample
from sv.frontend.runs import long_runs, percentile, runs_of, sum_around, widened
from sv.frontend.speech import find_speech
from sv.progress import progress
from sv.recording import Recording
from sv.system.extractors.base import Extractor
from sv.system.extractors.network import Embedding
from sv.system.extractors.supervector import Supervector
from sv.system.system import System

_BLOCK_SECONDS, _PIECE_SECONDS = 300, 2
_WINDOW, _HOP, _LEAST_WINDOW = 150, 75, 30  # These and the next are in frames.
_NEAR_SPEECH, _PAUSE, _CLICK, _MARGIN = 100, 25, 10, 2
_OVER_NOISE, _UNDER_PEAKS = 3, (40, 12)  # In dB: speech lies over the noise, by a threshold within this range.
_SURELY = 0.85  # The segmentation network overrules the level where it is this sure.
_FINE_DIM = 4096
_MAX_DIM = 1024  # Longer vectors are folded to this length.


class Block(NamedTuple):
    """A stretch of a recording, in frames of 10 ms.

    Attributes:
        start: Its first frame in the recording.
        active: The frames in which someone speaks.
        clear: The louder of those that hold one voice.
        cepstra: (frames, coefficients).
        windows: The first frame of each window and the one after its last, (windows, 2).
        seconds: The speech that the system finds in each window.
        vectors: The system's, for each window.
    """

    start: int
    active: BoolArray
    clear: BoolArray
    cepstra: FloatArray
    segmentation: Segmentation
    windows: IntArray
    seconds: FloatArray
    vectors: FloatArray


def is_fine(extractor: Extractor) -> bool:
    """Whether it gives supervectors so long that what is said in a window hardly moves them."""
    return isinstance(extractor, Supervector) and extractor.ubm.means.size >= _FINE_DIM


def extractor_of(system: System) -> Extractor:
    """Its network, or else its fine supervectors, or else its anchors, or else the first."""
    streams = sorted(next(iter(system.parts.values())).streams, key=lambda stream: bool(stream.imports))
    return max((s.extractor for s in streams), key=lambda each: (each.is_pretrained, is_fine(each), each.is_searchable))


def _active(levels: FloatArray, speech: BoolArray, silence: FloatArray) -> BoolArray:
    """What is loud and near the system's speech, which keeps pauses within it and drops some quiet words."""
    lowest, highest = percentile(levels[speech], 95) - np.array(_UNDER_PEAKS)
    loud = levels > np.clip(percentile(levels, 5) + _OVER_NOISE, lowest, highest)
    loud &= widened(speech, _NEAR_SPEECH) & (silence < _SURELY)
    return widened(long_runs(~long_runs(~loud, _PAUSE), _CLICK), _MARGIN) | (silence < 1 - _SURELY)


def _windows(active: BoolArray) -> Iterator[tuple[int, int]]:
    """None spans a pause, since that is where most turns end."""
    for start, end in runs_of(active).tolist():
        count = 1 + round((end - start - _WINDOW) / _HOP)
        if count <= 1:
            yield start, end
        else:
            yield from ((first, first + _WINDOW) for first in np.linspace(start, end - _WINDOW, count, dtype=int))


def _folded(vectors: FloatArray) -> FloatArray:
    """Adding up a long vector's values with random signs nearly keeps its inner products."""
    if vectors.shape[1] > _MAX_DIM:
        signed = vectors * np.random.RandomState(0).choice(np.array([-1, 1], np.float32), vectors.shape[1])
        vectors = np.add.reduceat(signed, np.arange(_MAX_DIM) * vectors.shape[1] // _MAX_DIM, axis=1)
    return vectors


def _with_every_voice(heard: Recording) -> Recording:
    """`find_speech` leaves out a voice far higher or duller than the main one, so it is also given short pieces."""
    speech, size = heard.speech.mask(len(heard.samples)), _PIECE_SECONDS * heard.rate
    for start in range(0, len(speech) - size + 1, size):
        if speech[start : start + size].mean() < 0.5:
            speech[start : start + size] |= find_speech(heard.samples[start : start + size], heard.rate).mask(size)
    return Recording(heard.samples, heard.rate, speech=replace(heard.speech, bounds=runs_of(speech)))


def _block(system: System, heard: Recording, start: int, segmenter: Segmenter | None) -> Block:
    rate = 16000 if heard.rate >= 16000 else 8000
    samples, step = resample(heard.samples, heard.rate, rate), rate // FRAME_RATE
    count = len(samples) // step
    levels = 10 * np.log10(sum_around(samples[: count * step].reshape(count, step).var(axis=1), 1) / 3 + 1e-3)
    speech = heard.speech.mask(len(heard.samples))[np.arange(count) * heard.rate // FRAME_RATE]
    segmentation = segmenter.run(samples, rate) if segmenter else Segmentation.unknown(count)
    active = _active(levels, speech, segmentation.silence)

    extractor = extractor_of(system)
    features, windows = heard.features(extractor.front_end), np.array(list(_windows(active)), int).reshape(-1, 2)
    seconds = np.diff(features.times[features.voiced].searchsorted(windows / FRAME_RATE)).ravel()
    seconds = seconds * extractor.front_end.shift_seconds
    if not (usable := seconds * FRAME_RATE >= _LEAST_WINDOW).any():
        raise NoSpeechError("no speech")
    # Within one recording, a network needs nothing that makes other bands or lengths comparable.
    embed = extractor.network.plain_embedding if isinstance(extractor, Embedding) else extractor.embed
    vectors = np.stack([embed(extractor.frames(heard, span)) for span in (windows[usable] / FRAME_RATE).tolist()])

    settings = MfccSettings(float(rate), num_mel_bins=40, num_ceps=30, use_energy=False, snip_edges=False)
    cepstra = compute_mfcc(samples, settings)[:count].astype(np.float16)
    clear = active & (levels >= percentile(levels[active], 20)) & ~segmentation.is_overlap
    return Block(start, active, clear, cepstra, segmentation, windows[usable], seconds[usable], _folded(vectors))


def analyse(system: System, recording: Recording, segmenter: Segmenter | None, every_voice: bool) -> Iterator[Block]:
    """The blocks that hold speech. Without `every_voice`, only what the system itself would score is speech."""
    rate = recording.rate
    seconds = -(-len(recording.samples) // rate)
    cuts = np.linspace(0, seconds, 1 + -(-seconds // _BLOCK_SECONDS), dtype=int).tolist()
    is_long = len(cuts) > 2
    for start, end in progress(pairwise(cuts), "blocks", len(cuts) - 1) if is_long else pairwise(cuts):
        piece = Recording(recording.samples[start * rate : end * rate], rate) if is_long else recording
        try:
            heard = system.hear(piece)
            yield _block(system, _with_every_voice(heard) if every_voice else heard, start * FRAME_RATE, segmenter)
        except NoSpeechError:
            continue
